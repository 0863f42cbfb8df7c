"""The Create tab: a grid from a prompt and a style, or of variations of a picture."""

from dataclasses import replace
from functools import partial
from typing import Any

import gradio as gr

from diptych.inference.generation import Fix
from diptych.inference.prompts import STRENGTH
from diptych.runtime import limits
from diptych.runtime.errors import ModelError
from diptych.studio import markup
from diptych.studio.results import CODES, SLOTS, GridTab, Request, Slot
from diptych.studio.tab import Control, Drawing, Updates

_COUNT = 8
_UNUSED = "The prompt is not used: the {} stands in for it until you type again."
_LABELS = {"style": "Style picture", "content": "Content picture", "like": "Picture to vary"}
_USES = {"style": "Use as style", "content": "Use as content", "like": "Vary it"}


class CreateTab(GridTab):
    """A code that comes from a picture is locked, and unlocking it lets the picture go.

    A picture to vary takes the place of the other two, and a style picture takes its place.
    """

    title = "Create"

    def lay_out(self) -> list[Control]:
        self.slots: dict[Slot, gr.HTML] = {}
        self.locks = {}
        with gr.Column(elem_classes="left"):
            self.add_prompt("Prompt")
            self.roll = gr.Button("Roll", variant="primary")
        with gr.Column(elem_classes="right"):
            self.add_grid()
            with gr.Row():
                for slot in SLOTS:
                    use = gr.Button(_USES[slot], min_width=80)
                    self.on(use.click, partial(self._use, slot))
        with gr.Column(elem_classes="left"):
            self.refusal.render()
            with gr.Row():
                for code in CODES:
                    with gr.Column(min_width=140):
                        self.slots[code] = self.slot(partial(self._take, code))
                        lock = self.locks[code] = gr.Checkbox(label=f"Lock {code}")
                        self.on(lock.input, partial(self._lock, code), lock)
            variety = gr.Slider(0, limits.VARIETY, 1, step=0.05, label="Variety")
            with gr.Row():
                self.slots["like"] = self.slot(partial(self._take, "like"))
                meaning = "How far the variations go"
                strength = gr.Slider(
                    0, 1, STRENGTH, step=0.05, label="Strength", info=meaning, min_width=140
                )
        details = self.add_details()
        self.on(self.roll.click, lambda request, _: request.rolled())
        self.on(self.prompt.submit, lambda request, _: _prompted(request))
        return [self.prompt, variety, strength, *details]

    def start(self) -> Request:
        return Request(self.workspace.examples[0], _COUNT)

    def read(self, state: Request, values: list[Any]) -> Request:
        prompt, variety, strength, scale, atlas = values
        state = state if prompt == state.prompt else _prompted(state)
        state = replace(state, prompt=prompt, variety=variety, strength=strength)
        return replace(state, scale=round(scale), atlas=atlas)

    def show(self, state: Request, drawing: Drawing) -> Updates:
        inputs, updates = self.workspace.files(state, SLOTS), super().show(state, drawing)
        for slot, panel in self.slots.items():
            updates[panel] = markup.slot(_LABELS[slot], inputs.get(slot), self.workspace.frame)
        updates |= {lock: code in state.locked for code, lock in self.locks.items()}
        if not state.prompts:
            stand_in = _LABELS["content" if state.content else "like"].lower()
            updates[self.warning] = markup.note(_UNUSED.format(stand_in), "remark")
        knob = "strength" if state.like and not state.strength else "variety"
        cure = "unlock a code" if len(state.locked) > 1 else f"raise the {knob}"
        label = f"Nothing to roll: {cure}" if drawing.alike else "Roll"
        return updates | {self.roll: gr.update(value=label, interactive=not drawing.alike)}

    def _lock(self, code: Fix, request: Request, on: bool) -> Request:
        """A sampled style that suits its content must stay as it is when that content changes."""
        suited = code == "style" and on and self.workspace.model.networks.suits_styles
        if not suited:
            return _locking(code, request, on)
        if not request.prompts and not request.like:
            return self._use("style", request, None)
        self.drawing(request)  # a prompt that is refused must not be kept
        return replace(_locking(code, request, on), style_prompt=next(iter(request.prompts), None))

    def _use(self, slot: Slot, request: Request, _: None) -> Request:
        chosen = self.drawing(request).files[request.chosen]
        return self._take(slot, request, self.workspace.framed(chosen))

    def _take(self, slot: Slot, request: Request, picture: bytes | None) -> Request:
        model = self.workspace.model if picture else None
        if model and (obstacle := model.lacks("style" if slot == "like" else slot)):
            raise ModelError(obstacle)
        if slot != "like":
            request = _varying(request, None) if picture and slot == "style" else request
            return _locking(slot, request, bool(picture), picture)
        if not model:
            return _varying(request, None)
        for code in CODES:
            request = _locking(code, request, False)
        return _varying(request, picture, alone=not model.lacks("content"))


def _prompted(request: Request) -> Request:
    request = replace(request, like_alone=False)
    return _locking("content", request, False) if request.content else request


def _varying(request: Request, picture: bytes | None, alone: bool = False) -> Request:
    return replace(request, like=picture, like_alone=alone)


def _locking(code: Fix, request: Request, on: bool, picture: bytes | None = None) -> Request:
    """The grid starts anew from the chosen picture. With both codes locked, that is all of it."""
    locked = request.locked | {code} if on else request.locked - {code}
    pictures: Any = {code: picture} | ({"style_prompt": None} if code == "style" else {})
    return replace(
        request.single(), locked=locked, count=1 if len(locked) > 1 else _COUNT, **pictures
    )
