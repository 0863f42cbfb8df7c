"""The Blend tab: between two pictures, with a slider for each code."""

import shlex
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import gradio as gr
import numpy as np

from diptych.inference.animations import BLEND_FRAME_SECONDS, save_animation
from diptych.runtime.errors import UsageError
from diptych.studio import markup
from diptych.studio.tab import (
    Control,
    Drawing,
    State,
    Tab,
    Updates,
    command_box,
    downloads,
    scale_slider,
)

_FRAMES = 16
_ENDS = {"source": "From", "target": "To"}


@dataclass(frozen=True)
class Blend(State):
    source: bytes | None
    target: bytes | None
    content: float = 0.5
    style: float = 0.5
    scale: int = 1


class BlendTab(Tab[Blend]):
    title, state_type = "Blend", Blend

    def lay_out(self) -> list[Control]:
        with gr.Column(elem_classes="left"):
            self.refusal.render()
            with gr.Row():
                self.slots = {end: self.slot(partial(_taking, end)) for end in _ENDS}
        with gr.Column(elem_classes="right"):
            self.result = self.panel()
        with gr.Column(elem_classes="left"):
            sliders = [gr.Slider(0, 1, 0.5, step=0.01, label=c) for c in ("Content", "Style")]
        with gr.Column(elem_classes="right"):
            self.stale.render()
            sliders.append(scale_slider())
            self.command, self.gif_command = command_box("the blend"), command_box("the GIF")
            self.files = downloads()
        return list(sliders)

    def start(self) -> Blend:
        return self._example

    def read(self, state: Blend, values: list[Any]) -> Blend:
        content, style, scale = values
        return replace(state, content=content, style=style, scale=round(scale))

    def draw(self, state: Blend) -> Drawing:
        if not (state.source and state.target):
            raise UsageError("A blend needs two pictures. Drop one into From, and one into To.")
        model, ends = self.workspace.model, self.workspace.files(state, _ENDS).values()
        blended = model.blend(*ends, content=state.content, style=state.style, scale=state.scale)
        identity = repr((*ends, state.saved_at, state.scale)).encode()
        gif = self.workspace.name_for("blend", identity, ".gif")
        if not gif.exists():
            frames = model.interpolate(*ends, steps=_FRAMES, grid=False, scale=state.scale)
            save_animation(frames, gif, BLEND_FRAME_SECONDS, model.frame.pixel_art)
        return Drawing((self.workspace.keep(blended), gif))

    def show(self, state: Blend, drawing: Drawing) -> Updates:
        ends, frame = self.workspace.files(state, _ENDS), self.workspace.frame
        slots = {
            self.slots[end]: markup.slot(label, ends.get(end), frame)
            for end, label in _ENDS.items()
        }
        if not drawing.files:
            return slots | {self.command: "", self.gif_command: "", self.files: None}

        def command(verb: str, *options: object) -> str:
            names, scale = [end.name for end in ends.values()], ("--scale", state.scale)
            return shlex.join(
                self.workspace.command(verb, *names, *scale * (state.scale > 1), *options)
            )

        (still, gif), shares = drawing.files, ("--content", state.content, "--style", state.style)
        return slots | {
            self.result: markup.figures({"Blend": still, "All the way": gif}, frame),
            self.command: command("blend", *shares, "--out", "redrawn"),
            self.gif_command: command("interpolate", "--steps", _FRAMES, "--out", "redrawn.gif"),
            self.files: list(map(str, [still, gif, *ends.values()])),
        }

    @cached_property
    def _example(self) -> Blend:
        model = self.workspace.model
        if model.config.text.encoder == "precomputed":
            ends = model.generate(list(np.eye(2, model.networks.text.width)), n=2)[::3]
        else:
            ends = model.without_words().generate(self.workspace.examples, n=2)[::3]
        source, target = (self.workspace.framed(self.workspace.keep(end)) for end in ends)
        return Blend(source, target)


def _taking(end: str, blend: Blend, picture: bytes | None) -> Blend:
    return replace(blend, source=picture) if end == "source" else replace(blend, target=picture)
