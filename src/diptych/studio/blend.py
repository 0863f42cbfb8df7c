"""The Blend tab: between two pictures, with a slider for each code."""

import shlex
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import gradio as gr

from diptych.outputs import BLEND_FRAME_SECONDS, save_animation
from diptych.studio.tab import Tab, Updates, picture_slot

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
                self.command = gr.Textbox(
                    label="Redraw the GIF", interactive=False, buttons=["copy"], max_lines=4
                )
                self.files = gr.File(
                    label="Download the GIF, and the pictures that the command reads",
                    file_count="multiple",
                    interactive=False,
                )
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
        gif = self.desk.folder / f"{ends[0].stem}-{ends[1].stem}-{self.desk.saved_at}.gif"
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
        ends = (self.desk.model.generate(p, seed=k)[0] for k, p in enumerate(self.desk.examples))
        return Blend(*(self.desk.keep(picture, "blend") for picture in ends))
