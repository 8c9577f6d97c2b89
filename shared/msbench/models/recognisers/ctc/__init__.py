"""Any transformers CTC checkpoint: the likeliest token of each frame, without a language model."""

import re
from collections.abc import Callable, Sequence

import torch
from transformers import AutoConfig, AutoModelForCTC, AutoTokenizer
from transformers.models.auto.modeling_auto import MODEL_FOR_CTC_MAPPING_NAMES

from msbench.audio import RATE
from msbench.audio.preparation import WINDOW_SECONDS
from msbench.audio.samples import Samples
from msbench.errors import ModelError
from msbench.models.interfaces import Maker, Recogniser, Request
from msbench.models.recognisers.ctc.adapters import pick_adapter
from msbench.models.weights import Checkpoint, explained


class Ctc:
    precision = "float32"

    def __init__(self, request: Request, name: str = "ctc") -> None:
        if request.checkpoint is None:
            raise ModelError("ctc needs a checkpoint, as in ctc:facebook/wav2vec2-base-960h.")
        self._device = request.device
        self.window_seconds = request.decoding.window_seconds or WINDOW_SECONDS
        self._checkpoint = Checkpoint.find(request.checkpoint)
        config = self._checkpoint.read(AutoConfig)
        if config.model_type not in MODEL_FOR_CTC_MAPPING_NAMES:
            raise ModelError(f"{request.checkpoint} is a {config.model_type} model, which has no CTC head.")
        self._features = self._checkpoint.read_features()
        self._tokenizer = self._checkpoint.read(AutoTokenizer)
        self._forbidden: list[int] = []
        self.adapter = None
        if getattr(config, "adapter_attn_dim", None):  # as in MMS, which would otherwise hear everything as English
            # A model tuned to one language has a plain vocabulary, and its adapter among its weights.
            adapters = [key for key, entry in self._tokenizer.vocab.items() if isinstance(entry, dict)]
            if adapters:
                self.adapter = pick_adapter(request.language, adapters, request.checkpoint)
                self._tokenizer.set_target_lang(self.adapter)
        self.id = f"{name}:{self._checkpoint.id}"
        if request.decoding.spelt:  # the vocabularies of MMS have digits
            self.forbid(re.compile(r"[\d$€£%°&@+]").search)

    def forbid(self, unwanted: Callable[[str], object]) -> None:
        """Never write these tokens: the next likeliest takes their frames. The blank and its kind always stay."""
        vocabulary, specials = self._tokenizer.get_vocab(), self._tokenizer.all_special_tokens
        self._forbidden += [index for token, index in vocabulary.items() if token not in specials and unwanted(token)]

    def load(self) -> None:
        self._network = self._checkpoint.read_network(AutoModelForCTC, self._device, self.precision)
        if self.adapter:
            with explained(
                f"Cannot load the {self.adapter} adapter of {self._checkpoint.source}", self._checkpoint.cure
            ):
                self._network.load_adapter(self.adapter, **self._checkpoint.pin)
            self._network.to(self._device).eval()  # the adapter brings a new head

    def transcribe(self, clips: Sequence[Samples], drafts: Sequence[str]) -> list[str]:
        # One clip a pass: models with group norm take no mask, so padding would change what they hear.
        return [self._transcribe(clip) for clip in clips]

    def _transcribe(self, clip: Samples) -> str:
        inputs = self._features(clip, sampling_rate=RATE, return_tensors="pt").to(self._device)
        logits = self._network(**inputs).logits[0]
        logits[:, self._forbidden] = -torch.inf
        # skip_special_tokens would drop the blanks first, and so merge doubled letters.
        text: str = self._tokenizer.decode(logits.argmax(dim=-1).tolist())
        for special in self._tokenizer.all_special_tokens:
            text = text.replace(special, "")
        return " ".join(text.split())


make: Maker[Recogniser] = Ctc
