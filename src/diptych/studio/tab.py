"""How a tab works: an action turns one state into the next, and the page shows the state."""

import html
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Generic, TypeVar

import gradio as gr

from diptych.errors import DiptychError
from diptych.studio.desk import Desk

State = TypeVar("State")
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


class Tab(ABC, Generic[State]):
    """Each page in the browser has a state of its own. An action that fails leaves it as it was."""

    title: str

    def __init__(self, desk: Desk) -> None:
        self.desk, self.note = desk, gr.HTML(padding=False)
        self.outputs = self.lay_out()
        self.state = gr.State()
        self.connect()
        self.on(gr.context.Context.root_block.load, lambda *_: self.start())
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

    def on(self, trigger: Any, action: Callable[[State, Any], State], control: Any = None) -> None:
        """At `trigger`, call `action` with the value of `control`, or else with the event."""

        def handle(event: gr.EventData, state: State | None, value: Any = None) -> Updates:
            try:
                state = action(state or self.start(), event if control is None else value)
                return {self.state: state, self.note: ""} | self.show(state)
            except DiptychError as error:
                return {self.note: sentence(str(error))}

        trigger(
            handle,
            [self.state] if control is None else [self.state, control],
            [self.state, self.note, *self.outputs],
            preprocess=not isinstance(control, gr.Image),  # only the library opens pictures
            concurrency_id="drawing",  # one at a time, so each action sees the last one's state
            trigger_mode="always_last",
            **QUIETLY,
        )
