"""Meta's MMS (Pratap et al., 2023): one CTC model with an adapter for each of over a thousand languages."""

import re
from dataclasses import replace

from msbench.errors import ModelError
from msbench.models.interfaces import Recogniser, Request
from msbench.models.recognisers.ctc import Ctc

_DEFAULT_CHECKPOINT = "facebook/mms-1b-all"
# As in the Nepali benchmark: a loanword in Latin letters would count as wrong, however well it was said.
_FORBIDDEN = {"npi": re.compile("[A-Za-z]")}


def make(request: Request) -> Recogniser:
    source = request.checkpoint or _DEFAULT_CHECKPOINT
    recogniser = Ctc(replace(request, checkpoint=source), name="mms")
    if recogniser.adapter is None:
        raise ModelError(f"{source} has no language adapters, so it is not MMS. Name it as ctc:{source}.")
    if letters := _FORBIDDEN.get(recogniser.adapter):
        recogniser.forbid(letters.search)
    return recogniser
