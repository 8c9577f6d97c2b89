"""The dataset card. Its header tells `load_dataset` where each config's files are."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq
import yaml

from msbench.formats.pack_layout import CARD, METRICS_CONFIGS, item_tables, readable
from msbench.languages import get_language
from msbench.report.markup import markdown, plain
from msbench_builder.overview import Overview
from msbench_builder.rules import DENOISING_DB
from msbench_builder.schema import card_features
from msbench_builder.settings import DECOUPLED, SAME_SPEAKER
from msbench_builder.writing.reports import anchor_sections, composition
from msbench_builder.writing.tables import write_text

_KEEP = "<!-- msbench build rewrites everything above this line, and keeps what you write below it. -->"
_RECIPES = {
    DECOUPLED: "each voice says texts that its speaker never read, chosen to cover the language's sounds. "
    "`gt_audio` is someone else reading the text, and `sim_ref_audio` the prompt's speaker reading another.",
    SAME_SPEAKER: "each voice says sentences that its speaker did record, as `gt_audio`. The raw track clones "
    f"`prompt_audio`; the clean one `prompt_audio_clean`, denoised by DeepFilterNet3 by {DENOISING_DB} dB at most.",
}
_SPLITS = """

The `hard` split (numbers, abbreviations, tongue twisters and so on, each with its accepted `readings`) and the `long`
one (passages of 30 s to 3 minutes) borrow the voices of `main`. Their texts come with msbench and are model-written.
No person has recorded them, so they have no WER anchor. Score them with `--split hard` and `--split long`."""
_BODY = """\
# Voice-cloning benchmark: {names}

Each item asks a TTS system to say `text` in the voice of `prompt_audio`, and comes with what real people score on it.

## Fit to measure with?

{verdicts}

## Use

With PACK for this dataset's folder or Hub id:

```python
from datasets import load_dataset

items = load_dataset("PACK", "{first}", split="main")
```

Save each synthesis as `outputs/<utt>.wav`, and score it with msbench:

```sh
msbench score outputs --benchmark PACK --lang {first}
```

## Contents

{composition}

{recipes}{splits}

Audio is mono, 16 kHz, cut to the speech and levelled; `prompt_audio_orig` is the same cut at the original rate. The
`metrics-*` configs hold each measurement row by row. See also [what each filter left](reports/summary.md), and the
coverage of {coverage}.

## What people score

{anchors}

The corpus WER is the sum of `anchor_subs`, `anchor_dels` and `anchor_ins` over that of `anchor_n_ref_words`.

## Credits and care

{credits}

The recordings are real people's voices, and biometric data. Do not use them to identify or impersonate anyone.

"""


def write_card(pack: Path, languages: Sequence[Overview]) -> None:
    card = pack / CARD
    kept = _users_part(card) if card.exists() else ""
    used = {language.build["recipe"] for language in languages}
    body = _BODY.format(
        names=", ".join(language.config for language in languages),
        first=languages[0].config,
        verdicts="\n\n".join(map(_verdict, languages)),
        composition=markdown(composition(languages)),
        recipes="\n".join(f"- **{recipe}**: {text}" for recipe, text in _RECIPES.items() if recipe in used),
        splits=_SPLITS * any("hard" in splits for splits in item_tables(pack).values()),
        coverage=", ".join(f"[{own.config}](reports/coverage_{own.config}.md)" for own in languages),
        anchors=anchor_sections(languages, "###"),
        credits=markdown([_credit(language) for language in languages]),
    )
    header = yaml.safe_dump(_header(pack, languages), sort_keys=False, allow_unicode=True)
    write_text(card, f"---\n{header}---\n\n{body}{_KEEP}{kept or chr(10)}")


def _users_part(card: Path) -> str:
    """Where the line that marks it is gone, any of the text may be the user's, so all stays."""
    with readable(card):
        text = card.read_text(encoding="utf-8-sig")
    _, marked, below = text.partition(_KEEP)
    return below if marked else "\n\n" + re.sub(r"(?s)\A---\n.*?\n---\n+", "", text)


def _verdict(language: Overview) -> str:
    faults = language.faults
    lines = [f"- {plain(line)}" for line in (*faults, *(f"Note: {remark}" for remark in language.remarks))]
    return "\n".join([f"**{language.config}: {'no' if faults else 'yes'}.**", "", *lines]).strip()


def _credit(language: Overview) -> dict[str, str]:
    return {
        "config": language.config,
        "speech and texts": language.build["credit"] or "not stated",
        "licence": language.build["licence"] or "not stated",
    }


def _header(pack: Path, languages: Sequence[Overview]) -> dict[str, Any]:
    configs = dict(_configs(pack))
    return {
        "license": sorted({language.build["licence"] or "unknown" for language in languages}),
        "language": sorted({get_language(language.config).base for language in languages}),
        "task_categories": ["text-to-speech"],
        "tags": ["voice-cloning", "benchmark", "msbench"],
        "configs": [
            {"config_name": name, "data_files": [{"split": split, "path": path} for split, path in splits.items()]}
            for name, splits in configs.items()
        ],
        "dataset_info": [{"config_name": name, **_info(pack, splits)} for name, splits in configs.items()],
    }


def _configs(pack: Path) -> Iterator[tuple[str, dict[str, str]]]:
    for config, splits in item_tables(pack).items():
        yield config, {split: f"{config}/{split}-*" for split in splits}
    for config, pattern in METRICS_CONFIGS.items():
        if any(pack.glob(pattern)):
            yield config, {"train": pattern}


def _info(pack: Path, patterns: dict[str, str]) -> dict[str, Any]:
    files = {split: sorted(pack.glob(pattern)) for split, pattern in patterns.items()}
    splits = [
        {
            "name": split,
            "num_bytes": sum(file.stat().st_size for file in own),
            "num_examples": sum(pq.read_metadata(file).num_rows for file in own),
        }
        for split, own in files.items()
    ]
    every = [file for own in files.values() for file in own]
    size = sum(file.stat().st_size for file in every)
    return {
        "features": card_features(pq.read_schema(every[0])),
        "splits": splits,
        "download_size": size,
        "dataset_size": size,
    }
