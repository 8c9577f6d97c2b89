"""What stands between visitors and Gradio, which by itself would

- file uploads by content, so that two visitors share one file, and limit each file but not the request;
- download any URL that is given in place of an upload, and relay any URL that is asked for as a file;
- run FFmpeg on whatever is posted to its screen recorder, and save a session's inputs as a link.

Only the routes named here reach it, so one that a later Gradio adds or renames is closed.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from msbench import InputError
from msbench_space.storage import MEGABYTE, REPORT, Storage, megabytes

_MAX_CALL_BYTES = 5 * MEGABYTE
_PAGES = re.compile(
    r"/?|/(config/?|theme\.css|favicon\.ico|manifest\.json|robots\.txt|(assets|static|svelte)/.+)"
    r"|/gradio_api/((info|app_id)/?|openapi\.json|startup-events|queue/data|(heartbeat|call)/.+)"
)
_CALLS = re.compile(r"/gradio_api/(queue/join|cancel|reset/?|call/.+)")
_FILE = re.compile(r"/gradio_api/file=(.*)", re.DOTALL)
_REPORT = re.compile(r"/report/([0-9a-f]{32})")


class Gate:
    def __init__(self, app: ASGIApp, storage: Storage) -> None:
        self._app, self._storage = app, storage

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        if scope["type"] == "websocket":
            return await send({"type": "websocket.close"})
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
            if _PAGES.fullmatch(path) or ((file := _FILE.fullmatch(path)) and self._storage.holds(file[1])):
                return self._app, receive
        elif path == "/gradio_api/upload":
            return await self._upload(_limited(scope, receive, self._storage.max_upload)), receive
        elif _CALLS.fullmatch(path):
            body = await _limited(scope, receive, _MAX_CALL_BYTES).body()
            self._check_files(body)
            return self._app, _replaying(body, receive)
        raise HTTPException(403, "That is not served here.")

    async def _upload(self, request: Request) -> Response:
        size = int(request.headers.get("content-length", self._storage.max_upload))
        try:
            self._storage.check_room(2 * size)  # it is spooled first
            async with request.form() as form:
                files = [(own.filename, own.file) for own in form.getlist("files") if isinstance(own, UploadFile)]
                return JSONResponse([str(path) for path in await run_in_threadpool(self._storage.keep, files)])
        except InputError as error:
            raise HTTPException(400, str(error)) from error

    def _report(self, token: str) -> Response:
        """No upload can stand in for it: those lie a level deeper."""
        file = self._storage.root / token / REPORT
        if not file.is_file():
            raise HTTPException(404, "This report has been deleted.")
        return FileResponse(file, media_type="text/html", headers={"Content-Security-Policy": "sandbox"})

    def _check_files(self, body: bytes) -> None:
        try:
            paths = list(_paths(json.loads(body or b"null")))
        except ValueError, RecursionError:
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
