"""The Place tab: subjects are drawn where the user clicks."""

import math
from dataclasses import replace
from typing import Any

import gradio as gr

from diptych.data.frames import Frame
from diptych.inference.generation import Fix
from diptych.inference.positions import SMALLEST, Place
from diptych.studio import markup
from diptych.studio.results import GridTab, Request
from diptych.studio.tab import Control, Drawing, Updates

_COUNT = 4
_CONTENT: frozenset[Fix] = frozenset({"content"})


class PlaceTab(GridTab):
    """The grid holds the content and varies the style, so a key costs one subject and no ground."""

    title = "Place"

    def lay_out(self) -> list[Control]:
        with gr.Column(elem_classes="left"):
            self.canvas = self.panel(lambda state, at: clicked(state, at, self.workspace.frame))
        with gr.Column(elem_classes="right"):
            self.add_prompt("Subject")
            self.add_grid()
            with gr.Row():
                roll = gr.Button("Roll the ground", variant="primary", min_width=140)
                another = gr.Button("Roll the subject", min_width=140)
                clear = gr.Button("Clear the places", min_width=140)
        with gr.Column(elem_classes="left"):
            gr.Markdown("Click to put a subject there. Click a ring's middle to take it away.")
            label = "Size of the latest subject, and the next"
            size = gr.Slider(SMALLEST, 1, Request.size, step=0.01, label=label)
            self.refusal.render()
        details = self.add_details()
        self.on(roll.click, lambda request, _: request.rolled())
        self.on(another.click, lambda request, _: self._another_subject(request))
        self.on(clear.click, lambda request, _: replace(request, places=()))
        return [self.prompt, size, *details]

    def start(self) -> Request:
        places = (Place(0.28, 0.3, Request.size), Place(0.7, 0.68, Request.size))
        return Request(self.workspace.examples[0], _COUNT, locked=_CONTENT, places=places)

    def read(self, state: Request, values: list[Any]) -> Request:
        prompt, size, scale, atlas = values
        state = state if size == state.size else _resized(state, size)
        return replace(state, prompt=prompt, scale=round(scale), atlas=atlas)

    def show(self, state: Request, drawing: Drawing) -> Updates:
        chosen = drawing.files[state.chosen] if drawing.files else None
        canvas = markup.canvas(chosen, state.places, self.workspace.frame)
        return super().show(state, drawing) | {self.canvas: canvas}

    def _another_subject(self, request: Request) -> Request:
        """The ground stays. A transparent model has none, and its styles are the subjects."""
        rolled = replace(request, locked=frozenset()).rolled()
        style_seed = (rolled if self.workspace.frame.alpha else request).style_seed
        return replace(request, seed=rolled.seed, style_seed=style_seed)


def clicked(request: Request, click: dict[str, float], frame: Frame) -> Request:
    """A click near the middle of a place takes it away, and any other adds one."""
    x, y = (round(min(max(click[axis], 0.0), 1.0), 2) for axis in "xy")
    width, height = frame.shape
    apart = tuple(
        p
        for p in request.places
        if math.hypot((x - p.x) * width, (y - p.y) * height) > p.size * min(width, height) / 4
    )
    places = (*apart, Place(x, y, request.size)) if apart == request.places else apart
    return replace(request, places=places)


def _resized(request: Request, size: float) -> Request:
    latest = [place._replace(size=size) for place in request.places[-1:]]
    return replace(request, size=size, places=(*request.places[:-1], *latest))
