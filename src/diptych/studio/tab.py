"""How a tab works: an action turns one state into the next, and the page shows the state."""

import html
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import gradio as gr

from diptych.errors import DiptychError
from diptych.studio.desk import Desk

Updates = dict[Any, Any]
"""New values, by component."""

QUIETLY: dict[str, Any] = {"show_progress": "hidden", "api_visibility": "private"}


def sentence(text: str | None) -> str:
    """`text` as HTML that shows it as it is."""
    return f'<p class="note" role="alert">{html.escape(text)}</p>' if text else ""


def picture_slot(label: str) -> gr.Image:
    """Where a picture is dropped."""
    return gr.Image(
        label=label,
        type="filepath",
        sources=["upload"],
        buttons=[],
        height=190,
        min_width=140,
        interactive=True,
        elem_classes=["filled", "slot"],
    )


def redrawing(what: str) -> tuple[gr.Textbox, gr.File]:
    """Where a result's command is shown, and where its files are."""
    command = gr.Textbox(label=f"Redraw {what}", interactive=False, buttons=["copy"], max_lines=4)
    label = "Download it, and any pictures that the command reads"
    return command, gr.File(label=label, file_count="multiple", interactive=False)


class Tab[State](ABC):
    """Each page in the browser has a state of its own. An action that fails leaves it as it was."""

    title: str

    def __init__(self, desk: Desk, app: gr.Blocks) -> None:
        self.desk, self.note = desk, gr.HTML(padding=False)
        self.outputs = self.lay_out()
        self.state = gr.State()
        self.connect()
        self.on(app.load, lambda *_: self.start())
        with suppress(DiptychError):
            self.show(self.start())  # so that the first visit finds its examples drawn

    @abstractmethod
    def lay_out(self) -> list[Any]:
        """Make the components, and return those that `show` sets."""

    @abstractmethod
    def connect(self) -> None:
        """Say what each control does, with `on`."""

    @abstractmethod
    def start(self) -> State: ...

    @abstractmethod
    def show(self, state: State) -> Updates: ...

    def after(self, before: State, changed: State) -> State:
        """The state to keep once an action has `changed` it."""
        return changed

    def on(self, trigger: Any, action: Callable[[State, Any], State], control: Any = None) -> None:
        """At `trigger`, call `action` with the value of `control`, or else with the event.

        Of the values that pile up meanwhile only the last counts, but every click does.
        """

        def handle(event: gr.EventData, state: State | None, value: Any = None) -> Updates:
            try:
                before = state or self.start()
                state = self.after(before, action(before, event if control is None else value))
                return {self.state: state, self.note: ""} | self.show(state)
            except DiptychError as error:
                return {self.note: sentence(str(error))}

        trigger(
            handle,
            [self.state] if control is None else [self.state, control],
            [self.state, self.note, *self.outputs],
            preprocess=not isinstance(control, gr.Image),  # only the library opens pictures
            concurrency_id="drawing",  # one at a time, so each action sees the last one's state
            trigger_mode="multiple" if control is None else "always_last",
            **QUIETLY,
        )
