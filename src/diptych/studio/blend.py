"""The Blend tab: between two pictures, with a slider for each code."""

import shlex
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import gradio as gr
import numpy as np

from diptych.outputs import BLEND_FRAME_SECONDS, save_animation
from diptych.studio.tab import Tab, Updates, picture_slot, redrawing

_FRAMES = 16


@dataclass(frozen=True)
class Blend:
    source: Path
    target: Path
    content: float = 0.5
    style: float = 0.5


class BlendTab(Tab[Blend]):
    title = "Blend"

    def lay_out(self) -> list[Any]:
        shown: Any = {"interactive": False, "height": 280, "elem_classes": "filled"}
        with gr.Row():
            with gr.Column(scale=2):
                with gr.Row():
                    self.slots = {"source": picture_slot("From"), "target": picture_slot("To")}
                self.sliders = {
                    code: gr.Slider(0, 1, 0.5, step=0.01, label=code.title())
                    for code in ("content", "style")
                }
            with gr.Column(scale=3):
                with gr.Row():
                    self.result = gr.Image(label="Blend", buttons=["download"], **shown)
                    self.animation = gr.Image(label="All the way", buttons=[], **shown)
                self.command, self.files = redrawing("the GIF")
        return [*self.slots.values(), self.result, self.animation, self.command, self.files]

    def connect(self) -> None:
        def setting(name: str, read: Any) -> Any:
            return lambda blend, value: replace(blend, **{name: read(value)})

        for end, slot in self.slots.items():
            square = setting(end, lambda upload: self.desk.square(upload["path"], "blend"))
            self.on(slot.upload, square, slot)
        for code, slider in self.sliders.items():
            self.on(slider.change, setting(code, float), slider)

    def start(self) -> Blend:
        return self._example

    def show(self, state: Blend) -> Updates:
        model, ends = self.desk.model, (state.source, state.target)
        blended = model.blend(*ends, content=state.content, style=state.style)
        blended.info.update(source=state.source.name, target=state.target.name)
        gif = self.desk.name_for("blend", repr((ends, self.desk.saved_at)).encode(), ".gif")
        if not gif.exists():
            frames = model.interpolate(*ends, steps=_FRAMES, grid=False)
            save_animation(frames, gif, BLEND_FRAME_SECONDS)
        words = [*(end.name for end in ends), "--steps", _FRAMES, "--out", "redrawn.gif"]
        return dict(zip(self.slots.values(), ends, strict=True)) | {
            self.result: self.desk.keep(blended, "picture"),
            self.animation: gif,
            self.command: shlex.join(self.desk.command("interpolate", *words)),
            self.files: list(map(str, [gif, *ends])),
        }

    @cached_property
    def _example(self) -> Blend:
        model = self.desk.model
        if model.config.text.encoder == "precomputed":
            ends = model.generate(list(np.eye(2, model.networks.text.width)), n=2)[::3]
        else:
            ends = model.generate(self.desk.examples, n=2)[::3]
        return Blend(self.desk.keep(ends[0], "blend"), self.desk.keep(ends[1], "blend"))
