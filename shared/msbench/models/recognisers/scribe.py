"""ElevenLabs' Scribe: hosted, paid for, and not deterministic. The audio leaves the machine."""

import hashlib
import io
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Event, Lock
from urllib.parse import urlsplit

import langcodes
import requests
import soundfile
from requests.adapters import HTTPAdapter
from urllib3.util import Retry

from msbench.audio import RATE
from msbench.audio.preparation import WINDOW_SECONDS
from msbench.audio.samples import Samples
from msbench.cache import Cache
from msbench.errors import ModelError
from msbench.items import short_digest
from msbench.models.interfaces import Maker, Recogniser, Request

_KEY_VARIABLE, _URL_VARIABLE = "ELEVENLABS_API_KEY", "ELEVENLABS_BASE_URL"
_DEFAULT_URL, _DEFAULT_MODEL = "https://api.elevenlabs.io", "scribe_v2"
_SETTINGS = {
    "tag_audio_events": "false",
    "diarize": "false",
    "timestamps_granularity": "none",
    "temperature": "0",
    "no_verbatim": "false",
}
_LISTED_AS = {"nob": "nor"}  # where Scribe's list of languages has the broader code
_AT_ONCE = 12  # 24 draws 429s
_TIMEOUT_SECONDS = 300
_RETRY = Retry(
    total=5,
    read=1,  # a request whose answer was lost may have been billed
    allowed_methods=["POST"],
    status_forcelist=[408, 409, 429, *range(500, 600)],  # as in the vendor's SDK, and so is the longest wait
    backoff_factor=1,
    backoff_jitter=0.5,
    retry_after_max=60,
    raise_on_status=False,
)
_CURES = {
    401: f"Check {_KEY_VARIABLE}, its permissions and the account's credit.",
    403: f"Check {_KEY_VARIABLE}, its permissions and the account's credit.",
    400: "Check that Scribe has this model and this language.",
    422: "Check that Scribe has this model and this language.",
}


class Scribe:
    window_seconds = WINDOW_SECONDS
    precision = "hosted"

    def __init__(self, request: Request) -> None:
        _api_key()
        base = _base_url()
        if request.decoding.spelt:
            raise ModelError(
                "Scribe cannot be kept from writing digits, which hide how these texts' numbers were said."
            )
        self._url = f"{base}/v1/speech-to-text"
        model = request.checkpoint or _DEFAULT_MODEL
        code = langcodes.Language.get(request.language.base).to_alpha3()
        self._fields = {"model_id": model, "language_code": _LISTED_AS.get(code, code), **_SETTINGS}
        self._fields["seed"] = str(request.decoding.seed or 0)
        self._workers, self._timeout = (
            request.hosted.get("workers", _AT_ONCE),
            request.hosted.get("timeout", _TIMEOUT_SECONDS),
        )
        if not (self._workers > 0 and self._timeout > 0):
            raise ModelError("Scribe's workers and timeout must be above 0.")
        # What another server answers must not pass for Scribe's.
        is_vendors = str(urlsplit(base).hostname).endswith(".elevenlabs.io")
        self.id = f"scribe:{model}" if is_vendors else f"scribe:{model}@{short_digest([base])}"
        self._paid = Cache(on_disk=True)
        self._storing = Lock()

    def load(self) -> None:
        """Nothing is sent until there is a clip."""

    def transcribe(self, clips: Sequence[Samples], drafts: Sequence[str]) -> list[str]:
        files = [_as_wav(clip) for clip in clips]
        keys = [f"{self.id}|{self._fields}|{hashlib.sha256(file).hexdigest()}" for file in files]
        self._paid.recall(keys)
        unpaid = {key: file for key, file in zip(keys, files, strict=True) if key not in self._paid.values}
        failed = Event()

        def buy(key: str) -> None:
            if failed.is_set():
                return
            try:
                transcript = self._ask(unpaid[key])
            except ModelError:
                failed.set()
                raise
            with self._storing:  # at once, so that a later failure or an interrupt cannot lose it
                self._paid.store({key: transcript})

        with ThreadPoolExecutor(self._workers) as pool:
            list(pool.map(buy, unpaid))
        return [str(self._paid.values[key]) for key in keys]

    def _ask(self, file: bytes) -> str:
        try:
            with requests.Session() as session:
                session.mount(self._url, HTTPAdapter(max_retries=_RETRY))
                reply = session.post(
                    self._url,
                    headers={"xi-api-key": _api_key()},
                    data=self._fields,
                    files={"file": ("clip.wav", file, "audio/wav")},
                    timeout=self._timeout,
                    allow_redirects=False,  # the key would go along
                )
            transcript = reply.json() if reply.status_code == 200 else None
        except requests.RequestException as error:
            cause, cure = f"gave no usable answer ({error})", "Check the connection."
        else:
            if isinstance(transcript, dict) and isinstance(text := transcript.get("text"), str):
                return text.strip()
            cause = f"answered {reply.status_code} without a transcript ({reply.text})"
            cure = _CURES.get(reply.status_code, "Try again later.")
        # Raised out here, so that it is not chained to an exception that holds the request and its key.
        cause = " ".join(cause.replace(_api_key(), "[key]").split())[:400]
        raise ModelError(f"Scribe {cause}. {cure} The transcripts so far are cached and will not be bought again.")


def _api_key() -> str:
    """Read at each use, so that no object holds it."""
    key = os.environ.get(_KEY_VARIABLE, "").strip()
    if not key:
        raise ModelError(f"scribe needs an ElevenLabs API key in the environment variable {_KEY_VARIABLE}.")
    if not (key.isascii() and key.isprintable()):  # the HTTP library's own complaint would quote it
        raise ModelError(f"{_KEY_VARIABLE} holds characters that no API key has. Set it to the key alone.")
    return key


def _base_url() -> str:
    base = (os.environ.get(_URL_VARIABLE) or _DEFAULT_URL).strip().rstrip("/")
    try:
        parts = urlsplit(base)
    except ValueError:
        parts = urlsplit("")
    is_local = parts.scheme == "http" and parts.hostname in ("localhost", "127.0.0.1", "::1")
    if not (is_local or (parts.scheme == "https" and parts.hostname)):
        raise ModelError(f"{_URL_VARIABLE} must be an https address, such as {_DEFAULT_URL}: the key is sent there.")
    return base


def _as_wav(clip: Samples) -> bytes:
    file = io.BytesIO()
    soundfile.write(file, clip, RATE, subtype="PCM_16", format="WAV")
    return file.getvalue()


make: Maker[Recogniser] = Scribe
