"""The Create tab: a grid from a prompt and a style."""

from dataclasses import replace
from functools import partial
from typing import Any

import gradio as gr

from diptych.inference.model import Fix
from diptych.runtime import limits
from diptych.runtime.errors import ModelError
from diptych.studio import markup
from diptych.studio.results import CODES, GridTab, Request
from diptych.studio.tab import Control, Drawing, Updates

_COUNT = 8
_UNUSED = "The prompt is not used: the content picture stands in for it until you type again."


class CreateTab(GridTab):
    """A code that comes from a picture is locked, and unlocking it lets the picture go."""

    title = "Create"

    def lay_out(self) -> list[Control]:
        self.slots, self.locks = {}, {}
        with gr.Column(elem_classes="left"):
            self.add_prompt("Prompt")
            self.roll = gr.Button("Roll", variant="primary")
        with gr.Column(elem_classes="right"):
            self.add_grid()
            with gr.Row():
                for code in CODES:
                    use = gr.Button(f"Use as {code}", min_width=140)
                    self.on(use.click, partial(self._use, code))
        with gr.Column(elem_classes="left"):
            self.refusal.render()
            with gr.Row():
                for code in CODES:
                    with gr.Column(min_width=140):
                        self.slots[code] = self.slot(partial(self._take, code))
                        lock = self.locks[code] = gr.Checkbox(label=f"Lock {code}")
                        self.on(lock.input, partial(_locking, code), lock)
            variety = gr.Slider(0, limits.VARIETY, 1, step=0.05, label="Variety")
        self.add_details()
        self.on(self.roll.click, lambda request, _: request.rolled())
        self.on(self.prompt.submit, lambda request, _: _prompted(request))
        return [self.prompt, variety]

    def start(self) -> Request:
        return Request(self.workspace.examples[0], _COUNT)

    def read(self, state: Request, values: list[Any]) -> Request:
        prompt, variety = values
        state = state if prompt == state.prompt else _prompted(state)
        return replace(state, prompt=prompt, variety=variety)

    def show(self, state: Request, drawing: Drawing) -> Updates:
        inputs, updates = self.workspace.files(state, CODES), super().show(state, drawing)
        for code in CODES:
            updates[self.slots[code]] = markup.slot(f"{code.title()} picture", inputs.get(code))
            updates[self.locks[code]] = code in state.locked
        if state.content:
            updates[self.warning] = markup.note(_UNUSED, "remark")
        cure = "unlock a code" if len(state.locked) > 1 else "raise the variety"
        label = f"Nothing to roll: {cure}" if drawing.alike else "Roll"
        return updates | {self.roll: gr.update(value=label, interactive=not drawing.alike)}

    def _use(self, code: Fix, request: Request, _: None) -> Request:
        return self._take(
            code, request, self.workspace.square(self.drawing(request).files[request.chosen])
        )

    def _take(self, code: Fix, request: Request, picture: bytes | None) -> Request:
        if picture and (obstacle := self.workspace.model.lacks(code)):
            raise ModelError(obstacle)
        return _locking(code, request, bool(picture), picture)


def _prompted(request: Request) -> Request:
    return _locking("content", request, False) if request.content else request


def _locking(code: Fix, request: Request, on: bool, picture: bytes | None = None) -> Request:
    """The grid starts anew from the chosen picture. With both codes locked, that is all of it."""
    locked = request.locked | {code} if on else request.locked - {code}
    pictures: Any = {code: picture}
    return replace(
        request.single(), locked=locked, count=1 if len(locked) > 1 else _COUNT, **pictures
    )
