"""Whisper, any transformers checkpoint: greedy, language forced, no timestamps."""

from collections.abc import Sequence
from dataclasses import replace

import regex
from transformers import AutoConfig, WhisperForConditionalGeneration, WhisperProcessor

from msbench.audio import RATE
from msbench.audio.preparation import WINDOW_SECONDS
from msbench.audio.samples import Samples
from msbench.errors import ModelError
from msbench.models import whisper_code
from msbench.models.devices import gains_from_batches
from msbench.models.interfaces import Maker, Recogniser, Request
from msbench.models.recognisers.whisper.decoder import CachedDecoder, prepare_decoder
from msbench.models.recognisers.whisper.drafting import Rules, decode_greedily
from msbench.models.recognisers.whisper.encoder import encode
from msbench.models.weights import Checkpoint

_DEFAULT_CHECKPOINT = "openai/whisper-large-v3"
_MAX_NEW_TOKENS = 200
_MULTILINGUAL_VOCABULARY = 51_865  # the English-only models have one token fewer
_MOST_WORDS_A_SECOND = 8  # twice as many as fast speech has
_UNSTICKING = 1.5
# Digits, currency and other signs. U+FFFD is what a part of a letter's bytes decodes to, and must stay.
_UNSPOKEN = regex.compile(r"[[\p{N}\p{S}%‰&@#/\\]--\ufffd]", regex.VERSION1)


class Whisper:
    window_seconds = WINDOW_SECONDS

    def __init__(self, request: Request) -> None:
        self._device, self._decoding = request.device, request.decoding
        code = whisper_code(request.language)
        self._checkpoint = Checkpoint.find(request.checkpoint or _DEFAULT_CHECKPOINT)
        source = self._checkpoint.source
        config = self._checkpoint.read(AutoConfig)
        if config.model_type != "whisper":
            raise ModelError(f"{source} is a {config.model_type} model, not Whisper.")
        if config.activation_function != "gelu":
            raise ModelError(f"{source} uses {config.activation_function} where Whisper uses GELU.")
        self._processor = self._checkpoint.read(WhisperProcessor)
        multilingual = config.vocab_size >= _MULTILINGUAL_VOCABULARY
        task = [f"<|{code}|>", "<|transcribe|>"] if multilingual else []
        prefix = ["<|startoftranscript|>", *task, "<|notimestamps|>"]
        vocabulary = self._processor.tokenizer.get_vocab()
        if not (multilingual or code == "en") or not all(token in vocabulary for token in prefix):
            raise ModelError(f"{source} does not know {request.language.code}.")
        self._prefix = [vocabulary[token] for token in prefix]
        self.id = f"whisper:{self._checkpoint.id}"
        self.precision = "float32" if request.device == "cpu" or request.decoding.float32 else "float16"

    def load(self) -> None:
        self._network = self._checkpoint.read_network(WhisperForConditionalGeneration, self._device, self.precision)
        prepare_decoder(self._network)
        settings = self._network.generation_config
        self._rules = Rules(
            prefix=self._prefix,
            end=self._processor.tokenizer.eos_token_id,
            never=[*(settings.suppress_tokens or []), *(self._unspoken() if self._decoding.spelt else [])],
            never_first=list(settings.begin_suppress_tokens or []),
            max_new_tokens=min(
                self._decoding.max_tokens or _MAX_NEW_TOKENS,
                self._network.config.max_target_positions - len(self._prefix),
            ),
            repetition_penalty=self._decoding.repetition_penalty,
        )

    def transcribe(self, clips: Sequence[Samples], drafts: Sequence[str]) -> list[str]:
        texts = self._decode(clips, drafts, self._rules)
        # Denied the symbol that it wants, Whisper can repeat one word to the end. That is our doing, not the clip's.
        for index, clip in enumerate(clips if self._decoding.spelt else []):
            if len(texts[index].split()) > _MOST_WORDS_A_SECOND * (1 + len(clip) / RATE):
                (texts[index],) = self._decode([clip], [""], replace(self._rules, repetition_penalty=_UNSTICKING))
        return texts

    def _decode(self, clips: Sequence[Samples], drafts: Sequence[str], rules: Rules) -> list[str]:
        encoder, features = self._network.model.encoder, self._processor.feature_extractor
        bundles = [clips] if gains_from_batches(self._device) else [[clip] for clip in clips]
        heard = [encode(encoder, features, bundle, self._decoding.fast) for bundle in bundles]
        rows = decode_greedily(CachedDecoder(self._network, heard), list(map(self._tokenise, drafts)), rules)
        texts = self._processor.batch_decode(rows, skip_special_tokens=True, clean_up_tokenization_spaces=False)
        return [text.strip() for text in texts]

    def _unspoken(self) -> list[int]:
        """The tokens that stand for words without spelling them."""
        tokenizer = self._processor.tokenizer
        texts = tokenizer.batch_decode(
            [[token] for token in range(tokenizer.eos_token_id)], clean_up_tokenization_spaces=False
        )
        return [token for token, text in enumerate(texts) if _UNSPOKEN.search(text)]

    def _tokenise(self, draft: str) -> list[int]:
        """The text as Whisper would write it: after a space, and not in capitals."""
        text = " ".join(draft.replace("’", "'").split())
        if text.isupper():
            text = text.capitalize().replace(" i ", " I ")
        tokens: list[int] = self._processor.tokenizer.encode(f" {text}", add_special_tokens=False, verbose=False)
        return [token for token in tokens if token < self._rules.end] if text else []


make: Maker[Recogniser] = Whisper
