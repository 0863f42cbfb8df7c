"""Serving the studio, to this machine's own browser and to nothing else."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import gradio as gr
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from diptych.bundled import BUNDLED, EXAMPLES
from diptych.config.versions import read_document
from diptych.inference.model_names import CONFIG, find_model
from diptych.runtime import limits
from diptych.runtime.errors import DiptychError, UsageError
from diptych.studio.blend import BlendTab
from diptych.studio.create import CreateTab
from diptych.studio.edit import EditTab
from diptych.studio.place import PlaceTab
from diptych.studio.runs import add_runs_tab
from diptych.studio.tab import Tab
from diptych.studio.workspace import Workspace

_HOST = "127.0.0.1"


@contextmanager
def serving(model: str, port: int, device: str | None = None) -> Iterator[str]:
    """Serve the studio within this block, and yield its address. Its files go when it ends."""
    with tempfile.TemporaryDirectory(prefix="diptych-studio-") as folder, _confined(folder):
        given = Workspace(model, device, Path(folder))
        app = _build(given, _others(given, device))
        guards = [
            Middleware(TrustedHostMiddleware, allowed_hosts=[_HOST, "localhost"]),
            Middleware(_OwnPagesOnly),
        ]
        try:
            _, address, _ = app.launch(
                server_name=_HOST,
                server_port=port,
                share=False,
                prevent_thread_lock=True,
                quiet=True,
                max_file_size=limits.UPLOAD_BYTES,
                app_kwargs={"middleware": guards},
                enable_monitoring=False,
                run_history=False,
                footer_links=[],
                theme=gr.themes.Default(primary_hue="violet"),
                css_paths=Path(__file__).with_name("page.css"),
            )
        except OSError:
            raise UsageError(
                f"Port {port} is taken, or not allowed. Give another --port."
            ) from None
        try:
            yield address
        finally:
            app.close(verbose=False)


def _others(given: Workspace, device: str | None) -> dict[str, Workspace]:
    """The bundled models, each loaded when its page is first opened. One that is damaged must not
    keep the user from `given`."""
    found = {}
    for name in BUNDLED:
        with suppress(DiptychError, KeyError, TypeError):
            if (folder := find_model(name)).resolve() != given.model_folder:
                data = read_document(folder / CONFIG, "model")["training"]["data"]
                found[name] = Workspace(name, device, given.folder, EXAMPLES.get(data, ()))
    return found


def _build(given: Workspace, others: dict[str, Workspace]) -> gr.Blocks:
    """A page for each model."""
    with gr.Blocks(title="Diptych", analytics_enabled=False) as app:
        tabs = _add_page(given, app, given.title)
    for name, workspace in others.items():
        with app.route(name):
            _add_page(workspace, app, given.title)
    tabs[0].warm_up()  # the one that shows. The others draw while the user looks at it
    return app


def _add_page(workspace: Workspace, app: gr.Blocks, first_page: str) -> list[Tab]:
    gr.Navbar(main_page_name=first_page)
    gr.Markdown(
        "# Diptych\nA sentence decides what is drawn, and a picture how it is laid out.",
        elem_classes="heading",
    )
    tabs: list[Tab] = []
    for kind in (CreateTab, EditTab, PlaceTab, BlendTab):
        with gr.Tab(kind.title), gr.Column(elem_classes="sides"):
            tabs.append(kind(workspace, app))
    with gr.Tab("Runs") as runs:
        add_runs_tab(workspace, runs)
    return tabs


@contextmanager
def _confined(folder: str) -> Iterator[None]:
    """Gradio serves all of its temporary folder, which by default other apps share, and it obeys
    variables that would open more. Within this it has `folder`, and none of those. It also calls
    its own address once, which must not go through a proxy."""
    before = dict(os.environ)
    for name in (name for name in before if name.startswith("GRADIO_")):
        del os.environ[name]
    direct = ",".join(filter(None, [_HOST, before.get("no_proxy") or before.get("NO_PROXY")]))
    os.environ.update(GRADIO_TEMP_DIR=folder, GRADIO_ANALYTICS_ENABLED="False", no_proxy=direct)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


class _OwnPagesOnly:
    """Refuses what a page of another site asks for, other than to follow a link here."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(raw=scope.get("headers", []))
        own = f"http://{headers.get('host')}"
        embedded = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        foreign = headers.get("origin", own) != own or (
            embedded and headers.get("sec-fetch-dest") != "document"
        )
        refusal = PlainTextResponse("The studio answers only its own pages.", 403)
        await (refusal if foreign else self.app)(scope, receive, send)
