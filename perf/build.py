"""Time the dataset builder on generated corpora of real size, each job in a process of its own.

Usage: python perf/build.py

Needs Linux, the `dev` extra, the tests' corpora and 8 GB of temporary space. Sentences are halves of real ones joined
at random, and every path leads to one of a few real clips.
"""

import hashlib
import io
import os
import subprocess
import sys
import tarfile
import tempfile
import time
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

HEADER = (
    "client_id path sentence_id sentence sentence_domain up_votes down_votes age gender accents variant locale segment"
)
ACCENTS = ["United States English", "", "England English", "India and South Asia (India, Pakistan, Sri Lanka)"]


def write_corpus(folder: Path, n_rows: int) -> None:
    """As in Common Voice, a few speakers read thousands of sentences and most read a handful."""
    import material

    generator = np.random.default_rng(0)
    real = [text.split() for _, text in material.common_voice("common-voice-text/13.0-delta/en")]
    starts, ends = [" ".join(w[: len(w) // 2]) for w in real], [" ".join(w[len(w) // 2 :]) for w in real]
    weights = generator.lognormal(0, 2, n_rows // 25)
    ids = [hashlib.sha512(b"%d" % number).hexdigest() for number in range(len(weights))]
    speakers = generator.choice(len(weights), n_rows, p=weights / weights.sum())
    halves, down = generator.integers(len(real), size=(n_rows, 2)), generator.random(n_rows) < 0.15
    (folder / "en").mkdir(parents=True)
    with (folder / "en" / "validated.tsv").open("w", encoding="utf-8") as table:
        table.write(HEADER.replace(" ", "\t") + "\n")
        for number, (speaker, (start, end), against) in enumerate(zip(speakers, halves, down, strict=True)):
            gender = ["male_masculine", "male_masculine", "female_feminine", "", ""][speaker % 5]
            text, accent = f"{starts[start]} {ends[end]}", ACCENTS[speaker % 4]
            row = [
                ids[speaker],
                f"common_voice_en_{number}.mp3",
                ids[0][:64],
                text,
                "",
                2,
                int(against),
                "",
                gender,
                accent,
                "",
                "en",
                "",
            ]
            table.write("\t".join(map(str, row)) + "\n")


def real_clips() -> list[bytes]:
    import material

    return [path.read_bytes() for path, _ in material.common_voice("common-voice-13/en")]


def select(corpus: str, lang: str) -> str:
    """Everything up to the audio: the table, the slice, phonemes, texts, and voices that never read them."""
    from msbench_builder import assignment, corpora, funnel, phonemes, selection, settings, slicing, texts
    from msbench_builder.recipes.decoupled import texts_read
    from msbench_builder.recipes.plan import speakers_of

    asked, steps = settings.Settings.of(lang), funnel.Funnel()
    source = corpora.load_corpus(Path(corpus), asked.language)
    clips = slicing.slice_corpus(source, asked, steps)
    pool = selection.Pool(
        texts.gather_pool(clips, asked, phonemes.Phonemiser(asked, []), steps, False), asked.length_shares
    )
    speakers = [speaker.takes[0].speaker for speaker in speakers_of(clips, asked.seed)[: asked.examples]]
    read, chosen = texts_read(source.clips, speakers, asked.language), pool.select(asked.examples)
    order = assignment.turns(speakers, (), len(chosen), 2, 0)
    said_by, _ = assignment.assign(chosen, order, lambda speaker, index: pool.texts[index].normalised in read[speaker])
    pairs = pool.coverage(chosen, (), 0)["diphones"]
    return f"{len(said_by):,} items, {pairs.covered:,} of {pairs.in_pool:,} diphones ({pairs.at_random:,.0f} at random)"


def plan(corpus: str, lang: str) -> str:
    """The same with the QC of every candidate's audio. Equal clips share an embedding, so the encoder does little."""
    from msbench_builder import corpora, judges, planning, recordings, settings

    clips, opened = real_clips(), set()

    def read(path: str) -> bytes:
        opened.add(path)
        return clips[zlib.crc32(path.encode()) % len(clips)]

    asked = settings.Settings.of(lang)
    source = replace(corpora.load_corpus(Path(corpus), asked.language), read=read)
    jury = judges.Jury(asked.language, {}, device="cpu")
    made, _ = planning.make_plan(source, asked, None, jury, recordings.Recordings(read, False, False))
    return f"{len(made.pairings):,} items, {len(opened):,} clips read"


def read_archive(archive: str) -> str:
    from msbench.languages import get_language
    from msbench_builder.corpora import load_corpus

    start = time.perf_counter()
    corpus = load_corpus(Path(archive), get_language("en"))
    indexed = time.perf_counter()
    for path in corpus.clips["path"].sample(1000, random_state=0):
        corpus.read(path)
    return f"index {indexed - start:.1f} s, then {time.perf_counter() - indexed:.1f} ms a clip"


def write_archive(folder: Path, n_rows: int) -> Path:
    write_corpus(folder / "small", n_rows)
    clips, file = real_clips(), folder / "en.tar.gz"
    with tarfile.open(file, "w:gz", compresslevel=1) as archive:
        for number in range(n_rows):
            member = tarfile.TarInfo(f"en/clips/common_voice_en_{number}.mp3")
            member.size = len(clips[number % len(clips)])
            archive.addfile(member, io.BytesIO(clips[number % len(clips)]))
        archive.add(folder / "small" / "en" / "validated.tsv", "en/validated.tsv")
    return file


def write_pack(folder: Path, n_items: int) -> Path:
    """Clips of noise, as long as the published pack's."""
    import soundfile

    from msbench_builder.writing.tables import write_items

    generator, rows = np.random.default_rng(0), []
    for number in range(n_items):
        row = {"utt": f"en-US_{number:04}", "text": "Some words to say.", "speaker_id": str(number)}
        for name, rate in (("prompt_audio", 16000), ("prompt_audio_orig", 48000), ("gt_audio", 16000)):
            row[name] = folder / f"{number}-{name}.wav"
            soundfile.write(row[name], generator.normal(0, 0.1, 4 * rate), rate)
        rows.append(row)
    (folder / "pack").mkdir()
    write_items(folder / "pack", "en-US", rows)
    return folder / "pack"


def open_pack(pack: str) -> str:
    from msbench.formats import load_benchmark

    os.environ["MSBENCH_CACHE"] = f"{pack}-cache"
    return f"{len(load_benchmark(pack).items):,} items"


def load_dataset(pack: str) -> str:
    import datasets

    datasets.disable_progress_bars()
    return f"{len(datasets.load_dataset(f'{pack}/en-US', split='train', cache_dir=f'{pack}-datasets')):,} items"


def run(name: str, *arguments: object) -> None:
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, __file__, *map(str, arguments)], stdout=subprocess.PIPE, text=True, check=True
    )
    result, status = done.stdout.split("\n", 1)
    megabytes = int(status.split("VmHWM:")[1].split()[0]) // 1024
    print(f"| {name} | {time.perf_counter() - start:.3g} s | {megabytes:,} MB | {result} |", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for n_rows in (200_000, 2_000_000):
            write_corpus(folder / str(n_rows), n_rows)
            for lang in ("en-US", "en"):
                run(f"slice and select, {n_rows:,} rows, {lang}", "select", folder / str(n_rows), lang)
        run("the same with the candidates' QC, 2,000,000 rows, en-US", "plan", folder / "2000000", "en-US")
        archive = write_archive(folder, 50_000)
        run(f"open a .tar.gz of {archive.stat().st_size / 1e9:.1f} GB and read 1,000 clips", "read_archive", archive)
        start = time.perf_counter()
        subprocess.run(["tar", "xzf", archive, "-C", folder / "small"], check=True)
        print(f"| `tar xzf` on the same | {time.perf_counter() - start:.3g} s | | |")
        pack = write_pack(folder, 1500)
        for when in ("first", "again"):
            run(f"open a pack of 1 GB as a benchmark, {when}", "open_pack", pack)
            run(f"`load_dataset` on the same, {when}", "load_dataset", pack)


if __name__ == "__main__":
    if sys.argv[1:]:
        print(
            {job.__name__: job for job in (select, plan, read_archive, open_pack, load_dataset)}[sys.argv[1]](
                *sys.argv[2:]
            )
        )
        print(Path("/proc/self/status").read_text())
    else:
        main()
