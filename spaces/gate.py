"""What stands between visitors and Gradio, which by itself would

- file uploads by content, so that two visitors share one file, and limit each file but not the request;
- download any URL that is given in place of an upload, and relay any URL that is asked for as a file;
- run FFmpeg on whatever is posted to its screen recorder, and save a session's inputs as a link.
"""

import json
import re
import shutil
from collections.abc import Iterator
from typing import Any

from gradio.route_utils import upload_fn
from gradio.routes import file_upload_statuses
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from msbench import InputError
from msbench_space.storage import MEGABYTE, REPORT, Storage, megabytes

_MAX_CALL_BYTES = 5 * MEGABYTE
_CALLS = re.compile(r"/gradio_api/(queue/join|cancel|reset/?|call/.+)")
_CLOSED = re.compile(r"/gradio_api/(proxy=|deep_link|run-history).*", re.DOTALL)
_FILE = re.compile(r"/gradio_api/file[=/](.*)", re.DOTALL)
_REPORT = re.compile(r"/report/([0-9a-f]{32})")


class Gate:
    def __init__(self, app: ASGIApp, storage: Storage) -> None:
        self._app, self._storage = app, storage

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        try:
            answer, receive = await self._route(scope, receive)
        except HTTPException as refusal:
            answer = PlainTextResponse(refusal.detail, refusal.status_code)
        except ClientDisconnect:
            return None
        return await answer(scope, receive, send)

    async def _route(self, scope: Scope, receive: Receive) -> tuple[ASGIApp, Receive]:
        path = scope["path"].removeprefix(scope.get("root_path", ""))
        if scope["method"] in ("GET", "HEAD"):
            if report := _REPORT.fullmatch(path):
                return self._report(report[1]), receive
            file = _FILE.fullmatch(path)
            if not _CLOSED.fullmatch(path) and (not file or self._storage.holds(file[1])):
                return self._app, receive
        elif path == "/gradio_api/upload":
            return await self._upload(_limited(scope, receive, self._storage.max_upload)), receive
        elif _CALLS.fullmatch(path):
            body = await _limited(scope, receive, _MAX_CALL_BYTES).body()
            self._check_files(body)
            return self._app, _replaying(body, receive)
        raise HTTPException(403, "That is not served here.")

    async def _upload(self, request: Request) -> Response:
        folder, limit = self._storage.new_folder(), self._storage.max_upload
        watched = request.query_params.get("upload_id")
        try:
            self._storage.check_room(int(request.headers.get("content-length", limit)))
            progress = file_upload_statuses if watched else None
            files, _, _ = await upload_fn(request, str(folder), limit, watched, upload_progress=progress)
        except BaseException as error:
            shutil.rmtree(folder)
            if isinstance(error, InputError | MultiPartException):
                raise HTTPException(400, str(error)) from error
            raise
        return JSONResponse(files)

    def _report(self, token: str) -> Response:
        """No upload can stand in for it: those lie a level deeper."""
        file = self._storage.root / token / REPORT
        if not file.is_file():
            raise HTTPException(404, "This report has been deleted.")
        return FileResponse(file, media_type="text/html", headers={"Content-Security-Policy": "sandbox"})

    def _check_files(self, body: bytes) -> None:
        try:
            paths = list(_paths(json.loads(body or b"null")))
        except (ValueError, RecursionError):
            raise HTTPException(400, "The request is not JSON.") from None
        if not all(isinstance(path, str) and self._storage.holds(path) for path in paths):
            raise HTTPException(403, "Upload the file. A URL or a path on the server is not taken.")


def _paths(value: Any) -> Iterator[Any]:
    if isinstance(value, dict) and "path" in value:
        yield value["path"]
    for part in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _paths(part)


def _limited(scope: Scope, receive: Receive, limit: int) -> Request:
    """A request is refused by the length that it declares, or else once it has passed the limit."""
    seen = 0

    def check(size: int) -> None:
        if size > limit:
            raise HTTPException(413, f"That is more than {megabytes(limit)}, the most that is taken at once.")

    async def counting() -> Message:
        nonlocal seen
        message = await receive()
        seen += len(message.get("body", b""))
        check(seen)
        return message

    request = Request(scope, counting)
    check(int(request.headers.get("content-length", 0)))
    return request


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def again() -> Message:
        return unread.pop() if unread else await receive()

    return again
