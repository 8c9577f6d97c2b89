"""Speech for the hard and long splits: Piper's readings, and passages joined from real clips, whole or damaged."""

import numpy as np
import soundfile
from huggingface_hub import hf_hub_download

from material import librispeech, write_list

_VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
_RATE = 16_000

# Each takes a speaker's (path, text) pairs and another speaker's.
FAULTS = {
    "intact": lambda own, other: own,
    "dropped": lambda own, other: own[: len(own) // 2] + own[len(own) // 2 + 1 :],
    "repeated": lambda own, other: own[: len(own) // 2 + 1] + own[len(own) // 2 :],
    "changed": lambda own, other: own[: len(own) // 2] + other[len(own) // 2 :],
}


def piper_voice():
    from piper_tts import PiperVoice

    return PiperVoice.load(*(hf_hub_download("rhasspy/piper-voices", name) for name in (_VOICE, f"{_VOICE}.json")))


def speak(voice, text):
    """Without Piper's noise, so that a text always sounds the same."""
    from piper_tts import SynthesisConfig

    chunks = voice.synthesize(text, SynthesisConfig(noise_scale=0, noise_w_scale=0))
    return 0.9 * np.concatenate([chunk.audio_float_array for chunk in chunks]), voice.config.sample_rate


def readers():
    return list(librispeech().values())


def joined(clips):
    pause = np.zeros(_RATE * 3 // 10, np.float32)
    parts = [part for path, _ in clips for part in (soundfile.read(path, dtype="float32")[0], pause)]
    return np.concatenate(parts[:-1]), _RATE


def passage_list(path, passages, prompts=None):
    entries = [
        {"utt": utt, "text": " ".join(text for _, text in clips), "prompt_audio": (prompts or {}).get(utt)}
        for utt, clips in passages.items()
    ]
    return write_list(path, entries)
