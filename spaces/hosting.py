"""Serving a page to strangers: the Space, or a metric module's widget."""

import html
import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import gradio
from starlette.middleware import Middleware

from msbench import InputError, MsbenchError
from msbench_space.gate import Gate
from msbench_space.storage import Storage

_SWEEP_SECONDS = 30
_SESSIONS = 100  # Gradio keeps a copy of the page for each. Nothing is lost with one.


def serve(
    build: Callable[[Storage], gradio.Blocks],
    host: str | None = None,
    port: int | None = None,
    max_upload_mb: int = 50,
) -> None:
    """Until the process is told to stop. Then every visitor's file is deleted."""
    if max_upload_mb < 1:
        raise InputError(f"--max-upload-mb must be 1 or more; got {max_upload_mb}.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with TemporaryDirectory(prefix="msbench-space-", ignore_cleanup_errors=True) as root, suppress(KeyboardInterrupt):
        storage = Storage(Path(root), max_upload_mb)
        # Components read the first when they are made.
        os.environ.update(GRADIO_TEMP_DIR=str(storage.root), GRADIO_ANALYTICS_ENABLED="False")
        page = build(storage)
        print(f"Serving on {_launch(page, storage, host, port)} (Ctrl+C stops it)", flush=True)
        while True:
            time.sleep(_SWEEP_SECONDS)
            storage.sweep()
            for names in page.temp_file_sets:  # Gradio's own list of every file, which would only grow
                names.clear()


@contextmanager
def friendly_errors() -> Iterator[None]:
    try:
        yield
    except MsbenchError as error:
        # Gradio shows the message as HTML.
        raise gradio.Error(html.escape(str(error), quote=False), print_exception=False) from None


def _launch(page: gradio.Blocks, storage: Storage, host: str | None, port: int | None) -> str:
    def leave(request: gradio.Request) -> None:
        storage.forget(str(request.session_hash))

    with page:
        page.unload(leave)
    font = ["system-ui", "sans-serif"]  # the visitor's own, so that none is fetched
    try:
        _, url, _ = page.queue(max_size=64, api_open=False).launch(
            server_name=host,
            server_port=port,
            share=False,
            quiet=True,
            prevent_thread_lock=True,
            app_kwargs={"middleware": [Middleware(Gate, storage)]},
            max_file_size=storage.max_upload,
            state_session_capacity=_SESSIONS,
            ssr_mode=False,  # with either of these, other processes would take uploads past the gate
            num_workers=0,
            run_history=False,
            enable_monitoring=False,
            mcp_server=False,
            footer_links=["api"],
            theme=gradio.themes.Default(primary_hue="blue", neutral_hue="slate", font=font, font_mono=["monospace"]),
            css_paths=Path(__file__).with_name("style.css"),
        )
    except (OSError, OverflowError) as error:
        where = f"{host or 'this machine'}, port {port or '7860 and up'}"
        raise InputError(f"Cannot listen on {where}. Choose another --port or --host.") from error
    return str(url)
