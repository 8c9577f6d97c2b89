"""The clips and stand-in weights on which the papers' scorers were run, made again from the demo's real speech."""

import csv
import json
import re
import shutil
from pathlib import Path

import numpy as np
import soundfile
import soxr
import torch
import transformers
from huggingface_hub import hf_hub_download

from material import PIPER, common_voice
from msbench.demo import SAMPLE

WHISPER = "openai/whisper-base"

with (SAMPLE / "corpus.csv").open(encoding="utf-8") as table:
    PEOPLE = [(SAMPLE / row["audio"], row["text"]) for row in csv.DictReader(table)]

# The people's clips that make the output, its rate, and a text where theirs is not used.
_ENGLISH = {
    "long": ([6, 8, 11, 18, 26, 31, 34, 35], 24_000, None),
    "curly": ([16], 22_050, "Presently, it is used as a kindergarten—and old people’s home."),
    "apostrophe": ([19], 44_100, None),
    "hyphen": ([21], 16_000, "Immigration became a big issue in hip-hop albums at this point."),
    "quoted": ([5], 48_000, None),
    "colon": ([10], 8_000, None),
    "number": ([24], 24_000, "During World War 1, he commanded a balloon observation company."),
    "names": ([2], 24_000, None),
    "comma": ([29], 32_000, None),
    "short": ([27], 22_050, None),
    "other_text": ([33], 24_000, "'Twas the boys' coach who left."),
}
_PIPER = {"piper_1": (1, 1), "piper_2": (2, 4), "piper_3": (4, 10)}


def _write(file, sources, rate):
    file.parent.mkdir(parents=True, exist_ok=True)
    wave = np.concatenate([soxr.resample(*soundfile.read(source, dtype="float32"), rate) for source in sources])
    soundfile.write(file, wave.clip(-1, 1), rate, "PCM_16")


def _write_set(folder, entries):
    """A meta.lst, and `outputs`. The third prompt has another voice in a second channel; one output is missing."""
    lines = []
    for index, (utt, sources, rate, text, prompt) in enumerate(entries):
        _write(folder / "outputs" / f"{utt}.wav", sources, rate)
        _write(file := folder / "prompts" / f"{utt}.wav", [prompt], (24_000, 16_000, 44_100)[index % 3])
        if index == 2:
            wave, own = soundfile.read(file)
            soundfile.write(file, np.stack([wave, np.resize(soundfile.read(PEOPLE[0][0])[0], len(wave))], 1), own)
        lines.append(f"{utt}|A prompt.|prompts/{utt}.wav|{text}\n")
    lines.append(f"missing|A prompt.|prompts/{entries[0][0]}.wav|{entries[-1][3]}\n")
    (folder / "meta.lst").write_text("".join(lines), encoding="utf-8")
    return folder


def english(folder):
    entries = [
        (utt, [PEOPLE[i][0] for i in own], rate, text or " ".join(PEOPLE[i][1] for i in own), PEOPLE[own[0] ^ 1][0])
        for utt, (own, rate, text) in _ENGLISH.items()
    ]
    texts = [json.loads(line)["text"] for line in (SAMPLE / "items.jsonl").read_text(encoding="utf-8").splitlines()]
    entries += [
        (utt, [PIPER / f"demo_{number:02}.ogg"], 22_050, texts[number - 1], PEOPLE[voice][0])
        for utt, (number, voice) in _PIPER.items()
    ]
    return _write_set(folder, entries)


def mandarin(folder):
    """This one needs the corpora."""
    clips = common_voice("common-voice-6.1/zh-CN")
    rates = (24_000, 16_000, 22_050, 48_000)
    entries = [(f"zh_{i}", [clips[i][0]], rates[i % 4], clips[i][1], clips[i + 1][0]) for i in range(8)]
    entries.append(
        ("zh_long", [path for path, _ in clips[8:15]], 24_000, "".join(t for _, t in clips[8:15]), clips[0][0])
    )
    return _write_set(folder, entries)


def for_faster_whisper(folder, source=WHISPER):
    from ctranslate2.converters import TransformersConverter

    TransformersConverter(source).convert(str(folder), force=True)
    for name in ("tokenizer.json", "preprocessor_config.json"):
        shutil.copy(hf_hub_download(source, name), folder)
    return folder


_OPENAI_NAMES = {
    r"layers": "blocks",
    r"self_attn_layer_norm": "attn_ln",
    r"encoder_attn_layer_norm": "cross_attn_ln",
    r"final_layer_norm": "mlp_ln",
    r"self_attn": "attn",
    r"encoder_attn": "cross_attn",
    r"q_proj": "query",
    r"k_proj": "key",
    r"v_proj": "value",
    r"out_proj": "out",
    r"fc1": "mlp.0",
    r"fc2": "mlp.2",
    r"embed_tokens": "token_embedding",
    r"embed_positions\.weight": "positional_embedding",
    r"encoder\.layer_norm": "encoder.ln_post",
    r"decoder\.layer_norm": "decoder.ln",
}


def for_openai_whisper(file: Path, source=WHISPER):
    network = transformers.WhisperModel.from_pretrained(source)
    config, weights = network.config, network.state_dict()
    for pattern, name in _OPENAI_NAMES.items():
        weights = {re.sub(pattern, name, key): tensor for key, tensor in weights.items()}
    sizes = {"n_mels": config.num_mel_bins, "n_vocab": config.vocab_size, "n_audio_ctx": 1500, "n_text_ctx": 448}
    for side in ("audio", "text"):
        sizes |= {f"n_{side}_state": config.d_model, f"n_{side}_head": config.encoder_attention_heads}
        sizes[f"n_{side}_layer"] = config.encoder_layers
    torch.save({"dims": sizes, "model_state_dict": weights}, file)
    return file
