"""Scribe against a stand-in on this machine, which takes and answers requests as the vendor's SDK describes them."""

import email
import io
import json
import threading
import time
import traceback
import types
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import soundfile

import msbench
from material import piper
from msbench.audio import prepare
from msbench.models import Choice

KEY = "sk_not_a_real_key_0123456789"


class StandIn(ThreadingHTTPServer):
    """Transcribes a clip as its number of samples. `trouble(request)` may give another status, headers and body."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.requests = []
        self.trouble = lambda request: None

    def answer(self, request):
        self.requests.append(request)
        if request.key != KEY:
            return 401, {}, {"detail": {"status": "invalid_api_key", "message": f"Invalid API key: {request.key}"}}
        if request.path != "/v1/speech-to-text" or "model_id" not in request.fields or len(request.wave) < 1600:
            return 422, {}, {"detail": [{"loc": ["body"], "msg": "Invalid request", "type": "value_error"}]}
        transcript = {"language_code": "eng", "language_probability": 1.0, "text": f"n{len(request.wave)}", "words": []}
        return self.trouble(request) or (200, {}, transcript)

    def handle_error(self, request, client_address):
        """A client that timed out has hung up."""


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        form = email.message_from_bytes(f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode() + body)
        parts = {
            p.get_param("name", header="content-disposition"): p.get_payload(decode=True) for p in form.get_payload()
        }
        wave, rate = soundfile.read(io.BytesIO(parts.pop("file")))
        fields = {name: value.decode() for name, value in parts.items()}
        request = types.SimpleNamespace(
            path=self.path, key=self.headers["xi-api-key"], fields=fields, wave=wave, rate=rate, at=time.monotonic()
        )
        status, headers, reply = self.server.answer(request)
        content = reply.encode() if isinstance(reply, str) else json.dumps(reply).encode()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    with StandIn() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("ELEVENLABS_BASE_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("ELEVENLABS_API_KEY", KEY)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("MSBENCH_CACHE", str(tmp_path))
        yield server
        server.shutdown()


@pytest.fixture
def waits(monkeypatch):
    """The pauses between tries, noted and skipped."""
    noted = []
    monkeypatch.setattr("urllib3.util.retry.time", types.SimpleNamespace(sleep=noted.append, time=time.time))
    return noted


def scribe(lang="en", asr="scribe"):
    return msbench.Scorer(lang, asr=asr, encoder=None, mos=None)


def hear(*lengths, **options):
    """Noise holds no speech, so it is sent whole."""
    clips = [np.random.default_rng(0).normal(0, 0.1, length) for length in lengths]
    return scribe(**options).measure(clips, ["x"] * len(clips), sampling_rate=16000)["hyp_raw"].tolist()


def test_the_request_holds_the_protocols_settings_and_the_audio_but_not_the_text(server):
    wave, rate, text = piper()
    scribe("pt-BR").measure([wave], [text], sampling_rate=rate)
    (request,) = server.requests
    assert request.fields == {
        "model_id": "scribe_v2",
        "language_code": "por",
        "tag_audio_events": "false",
        "diarize": "false",
        "timestamps_granularity": "none",
        "seed": "0",
        "temperature": "0",
        "no_verbatim": "false",
    }
    assert request.rate == 16000
    np.testing.assert_allclose(request.wave, prepare(wave, rate), atol=2**-15)


def test_another_language_or_model_is_another_request(server):
    for lang in ("ne", "ky", "zh", "nb", "ne"):
        hear(2000, lang=lang)
    hear(2000, lang="ne", asr="elevenlabs:scribe_v1")
    assert [request.fields["language_code"] for request in server.requests] == ["nep", "kir", "zho", "nor", "nep"]
    assert server.requests[-1].fields["model_id"] == "scribe_v1"
    assert Choice.parse("asr", "elevenlabs").name == "scribe"


def test_twelve_requests_run_at_once_and_the_answers_keep_their_order(server):
    all_here = threading.Event()
    seen_before_any_answer = []

    def hold(request):
        if len(server.requests) >= 12 and not all_here.is_set():
            time.sleep(0.3)  # time for a thirteenth to come
            seen_before_any_answer.append(len(server.requests))
            all_here.set()
        all_here.wait(10)

    server.trouble = hold
    lengths = range(2000, 2020)
    assert hear(*lengths) == [f"n{length}" for length in lengths]
    assert seen_before_any_answer[0] == 12


def test_a_tenth_of_a_second_and_a_minute_are_heard_whole_alone_or_together(tmp_path, monkeypatch):
    short, long = hear(1760, 960_000)
    assert short == "n1760"
    assert sum(int(word[1:]) for word in long.split()) == 960_000
    monkeypatch.setenv("MSBENCH_CACHE", str(tmp_path / "empty"))
    assert hear(1760) + hear(960_000) == [short, long]


def test_a_429_is_retried_when_the_server_says(server):
    busy = iter([(429, {"retry-after": 1}, {"detail": {"status": "too_many_concurrent_requests"}})])
    server.trouble = lambda request: next(busy, None)
    assert hear(2000) == ["n2000"]
    first, second = server.requests
    assert second.at - first.at >= 1


def test_passing_trouble_is_retried_with_growing_pauses(server, waits):
    trouble = iter([(500, {}, ""), (502, {}, "<html>"), (408, {}, ""), (503, {"retry-after": 3600}, "")])
    server.trouble = lambda request: next(trouble, None)
    assert hear(2000) == ["n2000"]
    assert [int(wait) for wait in waits] == [2, 4, 60]


@pytest.mark.parametrize(
    ("reply", "tries", "message"),
    [
        ((503, {}, "<html>\nOverloaded"), 6, "answered 503.*Overloaded.*Try again later"),
        ((429, {"retry-after": 2}, {"detail": {"status": "system_busy"}}), 6, "answered 429.*system_busy"),
        ((422, {}, {"detail": [{"msg": "Unknown language"}]}), 1, "Unknown language.*has this model and this language"),
        ((307, {"Location": "/elsewhere"}, ""), 1, "answered 307"),
        ((200, {}, "<html>"), 1, "no usable answer"),
        ((200, {}, {"text": None}), 1, "answered 200 without a transcript"),
    ],
)
def test_a_request_that_still_fails_is_an_error_and_not_a_failed_output(server, waits, reply, tries, message):
    server.trouble = lambda request: reply
    with pytest.raises(msbench.ModelError, match=message):
        hear(2000)
    assert len(server.requests) == tries


def test_a_time_out_is_retried_once(server, waits, monkeypatch):
    monkeypatch.setattr("msbench.models.recognisers.scribe._TIMEOUT_SECONDS", 0.5)
    server.trouble = lambda request: time.sleep(1.5)
    with pytest.raises(msbench.ModelError, match="timed out"):
        hear(2000)
    assert len(server.requests) == 2
    server.trouble = lambda request: time.sleep(1.5 if len(server.requests) == 3 else 0)
    assert hear(2000) == ["n2000"]


def test_a_wrong_key_is_not_retried_and_not_shown(server, monkeypatch):
    monkeypatch.setenv("ELEVENLABS_API_KEY", wrong := "sk_wrong_9876543210")
    with pytest.raises(msbench.ModelError, match=r"answered 401.*invalid_api_key.*ELEVENLABS_API_KEY") as caught:
        hear(*range(2000, 2040))
    assert wrong not in "".join(traceback.format_exception(caught.value))
    assert len({len(request.wave) for request in server.requests}) == len(server.requests) <= 12


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("ELEVENLABS_API_KEY", "", "needs an ElevenLabs API key"),
        ("ELEVENLABS_API_KEY", f"{KEY}\nmore", "characters that no API key has"),
        ("ELEVENLABS_BASE_URL", "127.0.0.1", "must be an https address"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_sent(monkeypatch, variable, value, message):
    monkeypatch.setenv(variable, value)
    with pytest.raises(msbench.ModelError, match=message) as caught:
        scribe()
    assert KEY not in "".join(traceback.format_exception(caught.value))


def test_what_was_paid_for_survives_a_failed_run(server, waits, tmp_path):
    lengths = range(2000, 2020)
    server.trouble = lambda request: (500, {}, "") if len(request.wave) == 2017 else None
    with pytest.raises(msbench.ModelError, match="answered 500"):
        hear(*lengths)
    paid = {len(request.wave) for request in server.requests} - {2017}
    assert len(paid) >= 17
    server.requests.clear()
    server.trouble = lambda request: None
    assert hear(*lengths) == [f"n{length}" for length in lengths]
    assert sorted(len(request.wave) for request in server.requests) == sorted(set(lengths) - paid)
    assert KEY.encode() not in b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())


def test_equal_clips_and_empty_transcripts_are_paid_for_once(server):
    server.trouble = lambda request: (200, {}, {"text": ""})
    assert hear(2000, 2000) + hear(2000) == ["", "", ""]
    assert len(server.requests) == 1


def test_another_servers_answers_do_not_pass_for_scribes(monkeypatch):
    assert scribe().signature.asr.startswith("scribe:scribe_v2@")
    monkeypatch.delenv("ELEVENLABS_BASE_URL")
    assert scribe().signature.asr == "scribe:scribe_v2"


def test_a_seed_and_a_time_out_can_be_given(server, waits):
    protocol = replace(msbench.protocols.DEFAULT, decoding=msbench.protocols.Decoding(seed=7))
    hosted = {"workers": 1, "timeout": 0.05}
    scorer = msbench.Scorer("en", protocol=protocol, asr="scribe", encoder=None, mos=None, hosted=hosted)
    server.trouble = lambda request: time.sleep(0.3)
    with pytest.raises(msbench.ModelError, match="timed out"):
        scorer.measure([piper(0)[0], piper(1)[0]], ["x", "y"], sampling_rate=22050)
    assert [request.fields["seed"] for request in server.requests] == ["7", "7"]  # one clip, tried twice
