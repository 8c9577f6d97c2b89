"""Meta's Omnilingual ASR (2025): its CTC models, which know over 1,600 languages and are told none."""

from dataclasses import replace

from msbench.models.interfaces import Request
from msbench.models.recognisers.ctc import Ctc
from msbench.models.weights import optional_package

_DEFAULT_CHECKPOINT = "hf-audio/omniasr-ctc-300m-v2"


def omnilingual(request: Request) -> Ctc:
    optional_package("transformers.models.omniasr_ctc", extra="omnilingual")
    return Ctc(replace(request, checkpoint=request.checkpoint or _DEFAULT_CHECKPOINT), name="omnilingual")
