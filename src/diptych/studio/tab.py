"""How a tab works: actions turn one state into the next, and the page shows the state.

The state is kept in the page, so it outlasts the server. A tab has one request under way at a time.
Each brings the state, the controls as they stand, and the actions that were queued meanwhile.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import gradio as gr
from pydantic import ConfigDict, TypeAdapter, with_config

from diptych.runtime import limits
from diptych.runtime.errors import DataError, DiptychError, UnknownWordsError
from diptych.studio import markup
from diptych.studio.workspace import Workspace

Control = gr.Textbox | gr.Slider | gr.Checkbox
Updates = dict[Any, Any]
"""New values, by component."""

QUIETLY: dict[str, Any] = {
    "show_progress": "hidden",
    "api_visibility": "private",
    "trigger_mode": "always_last",
    "preprocess": False,  # Gradio would raise an error at a number that is half typed
}
POLL_SECONDS = 3

_MOST_SCALE = 8  # as every action writes its downloads anew
_PANEL_SCRIPT = Path(__file__).with_name("panel.js").read_text(encoding="utf-8")
_EXPLAINED = (DiptychError, OSError)  # a disk may fill, or a run be deleted while it is read
_STALE = "The model has changed or gone since this was drawn, so the command no longer redraws it."


@with_config(ConfigDict(ser_json_bytes="base64", val_json_bytes="base64"))
@dataclass(frozen=True, kw_only=True)
class State:
    """A picture in a slot is held as a PNG's bytes."""

    chosen: int = 0
    saved_at: int = 0
    """Which of a training run's models it asks for."""

    latest: int = field(default=0, compare=False)
    """The latest model that the page has heard of."""

    def to_draw(self) -> Self:
        """Without whatever leaves the drawing as it is."""
        return replace(self, chosen=0)


@dataclass(frozen=True)
class Drawing:
    """What a state gives. It has no files if the state is refused."""

    files: tuple[Path, ...] = ()
    warning: str | None = None
    alike: bool = False
    """Whether its pictures are all the same."""

    hint: str | None = None
    """What the model made of the prompt's words."""

    saved_at: int = 0


class Tab[S: State](ABC):
    """An action that fails is explained in `refusal`, and leaves the state as it was. A state that
    cannot be drawn is explained in `result`, in place of the pictures."""

    title: str
    state_type: type[S]
    result: gr.HTML

    def __init__(self, workspace: Workspace, app: gr.Blocks) -> None:
        self.workspace, self._json = workspace, TypeAdapter(self.state_type)
        self._queue = f"actionsOf{self.title}"
        self._actions: list[Callable[[S, Any], S]] = []
        self._triggers: list[Any] = [app.load]
        self._drawn = lru_cache(256)(self._draw)
        self._memory = gr.Textbox(visible=False)
        self.refusal = self.panel(render=False)
        self.stale = self.panel(lambda state, _: replace(state, saved_at=0), render=False)
        known = set(app.blocks)
        self._controls = self.lay_out()
        made = [block for key, block in app.blocks.items() if key not in known]
        self._triggers += [control.change for control in self._controls]
        self._triggers += [gr.Timer(POLL_SECONDS).tick] if workspace.local else []
        gr.on(
            self._triggers,
            self._answer,
            [self._memory, *self._controls],
            [self._memory, *(block for block in made if isinstance(block, gr.Component))],
            js=f"(state, ...rest) => [[state, window.{self._queue}?.splice(0) ?? []], ...rest]",
            concurrency_id="drawing",
            **QUIETLY,
        )

    def warm_up(self) -> None:
        """Draw the examples, so that the first visit does not wait for them."""
        with suppress(DiptychError):
            self.drawing(replace(self.start(), saved_at=self.workspace.saved_at))

    @abstractmethod
    def lay_out(self) -> list[Control]:
        """Make the components, and return the boxes and sliders whose values `read` takes."""

    @abstractmethod
    def start(self) -> S: ...

    @abstractmethod
    def read(self, state: S, values: list[Any]) -> S:
        """`state`, with what the controls show."""

    @abstractmethod
    def draw(self, state: S) -> Drawing: ...

    @abstractmethod
    def show(self, state: S, drawing: Drawing) -> Updates: ...

    def on(self, trigger: Any, action: Callable[[S, Any], S], control: Any = None) -> None:
        """At `trigger`, queue `action`, which gets the value that `control` then has."""
        queued = f"[{len(self._actions)}, value]"
        trigger(None, control, js=f"value => {{ (window.{self._queue} ??= []).push({queued}) }}")
        self._actions.append(action)
        self._triggers.append(trigger)

    def panel(self, action: Callable[[S, Any], S] | None = None, **options: Any) -> gr.HTML:
        """A place for `markup`. `action` gets what `panel.js` says of a click or a file."""
        panel = gr.HTML(
            js_on_load=_PANEL_SCRIPT,
            apply_default_css=False,
            elem_classes="pane",
            queue=self._queue,
            action=len(self._actions),
            limit=limits.UPLOAD_BYTES,
            **options,
        )
        if action:
            self._actions.append(action)
            self._triggers.append(panel.input)
        return panel

    def slot(self, action: Callable[[S, bytes | None], S]) -> gr.HTML:
        """A panel whose `action` gets each picture that is dropped, or None when it is emptied."""
        return self.panel(lambda state, given: action(state, self._received(given)), min_width=140)

    def drawing(self, state: S) -> Drawing:
        return self._drawn(state.to_draw())

    def _draw(self, state: S) -> Drawing:
        saved_at = self.workspace.saved_at
        return replace(self.draw(replace(state, saved_at=saved_at)), saved_at=saved_at)

    def _received(self, given: dict[str, Any]) -> bytes | None:
        if "name" not in given:
            return None
        if given["size"] > limits.UPLOAD_BYTES:
            limit = f"{limits.UPLOAD_BYTES >> 20} MiB"
            raise DataError(f"{given['name']} is over the limit of {limit}. Scale it down.")
        if "file" not in given:
            raise DataError(f"{given['name']} could not be uploaded. Drop a picture file in again.")
        return self.workspace.framed(given["file"])

    def _answer(self, page: tuple[str | None, list], *values: Any) -> Updates:
        (memory, actions), latest, refusal = page, self.workspace.saved_at, None
        try:
            before = self._json.validate_json(memory) if memory else self.start()
        except _EXPLAINED as error:
            return {self.result: markup.note(str(error), "failure")}
        state = self.read(before, list(map(_shown, self._controls, values, strict=True)))
        if memory and not actions and (state, latest) == (before, before.latest):
            return gr.skip()
        for index, detail in actions:
            try:
                state = self._actions[index](state, detail)
            except _EXPLAINED as error:
                refusal = str(error)
        # Choosing a picture leaves the grid as it is. All else draws with the latest model.
        kept = state.to_draw() == before.to_draw() and state.saved_at
        state = replace(state, saved_at=kept or latest, latest=latest)
        try:
            shown = self.show(state, drawing := self.drawing(state))
        except _EXPLAINED as error:
            # Every prompt lacks a learned word while its first is being typed.
            kind = "waiting" if isinstance(error, UnknownWordsError) else "failure"
            failure = {self.result: markup.note(str(error), kind)}
            shown = self.show(state, drawing := Drawing()) | failure
        stale = drawing.files and drawing.saved_at != self.workspace.saved_at
        notes = {
            self._memory: self._json.dump_json(state).decode(),
            self.refusal: markup.note(refusal, "refusal"),
            self.stale: markup.note(_STALE if stale else None, button="Draw it anew"),
        }
        return shown | notes


def _shown(control: Control, value: Any) -> float | str | bool:
    """A slider's box may be empty or out of range. It counts as what it becomes once it is left."""
    if isinstance(control, gr.Slider):
        return float(min(max(value or 0, control.minimum), control.maximum))
    if isinstance(control, gr.Checkbox):
        return bool(value)
    # A box shows half of a surrogate pair as U+FFFD.
    return (value or "").encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def command_box(what: str) -> gr.Textbox:
    """Where a result's command is shown."""
    return gr.Textbox(label=f"Redraw {what}", interactive=False, buttons=["copy"], max_lines=4)


def scale_slider() -> gr.Slider:
    return gr.Slider(1, _MOST_SCALE, 1, step=1, label="Scale")


def downloads() -> gr.File:
    label = "Download it, and any pictures that the command reads"
    return gr.File(label=label, file_count="multiple", interactive=False)
