"""Meta's Omnilingual ASR (2025): its CTC models, which know over 1,600 languages and are told none."""

from dataclasses import replace

from msbench.models.interfaces import Recogniser, Request
from msbench.models.recognisers.ctc import Ctc

_DEFAULT_CHECKPOINT = "hf-audio/omniasr-ctc-300m-v2"


def make(request: Request) -> Recogniser:
    return Ctc(replace(request, checkpoint=request.checkpoint or _DEFAULT_CHECKPOINT), name="omnilingual")
