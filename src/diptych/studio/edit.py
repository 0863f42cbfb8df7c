"""The Edit tab: a photo, its mask, and its subject in new colours or cut out."""

import math
import shlex
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import gradio as gr
from PIL import Image

from diptych.data.frames import Frame
from diptych.editing.matting import Matte
from diptych.editing.points import Point
from diptych.editing.selecting import Selection
from diptych.inference.outputs import save_png
from diptych.io.files import atomic
from diptych.runtime import limits
from diptych.runtime.errors import DataError, DiptychError, UsageError
from diptych.studio import markup
from diptych.studio.tab import Control, Drawing, State, Tab, Updates, command_box

Points = tuple[Point, ...]

_PREVIEW = (800, 800)
_ON, _OFF = "On the subject", "Not on it"
_NEAR = 0.025  # of the picture's side
_SHADE = "#140a3c"


@dataclass(frozen=True)
class Edit(State):
    """A photo is too large to keep in the page, so this has only the path of the upload."""

    prompt: str
    photo: str | None = None
    name: str = ""
    at: Points = ()
    not_at: Points = ()
    adding: bool = True
    """Whether the next click is on the subject."""

    strength: float = 1.0
    cutout: bool = False
    full: bool = False
    """Whether the result is wanted at the photo's own size too, which takes longer."""

    def to_draw(self) -> Edit:
        return replace(self, adding=True)


class EditTab(Tab[Edit]):
    title, state_type = "Edit", Edit

    def lay_out(self) -> list[Control]:
        self._opened, self._masked = lru_cache(1)(self._open), lru_cache(32)(self._mask)
        self._matted = lru_cache(1)(self._matte)
        with gr.Column(elem_classes="left"):
            prompt = gr.Textbox(self.start().prompt, label="New colours", max_lines=1)
            self.warning = self.panel()
            self.refusal.render()
            self.drop = self.panel(self._take)
        with gr.Column(elem_classes="right"), gr.Row():
            self.canvas = self.panel(clicked, min_width=140)
            self.result = self.panel(min_width=140)
        with gr.Column(elem_classes="left"):
            label = "A click on the photo marks a point"
            mode = gr.Radio([_ON, _OFF], value=_ON, label=label)
            clear = gr.Button("Clear the points")
            strength = gr.Slider(0, 1, 1, step=0.05, label="Strength of the colours")
            cutout = gr.Checkbox(label="Cut the subject out")
        with gr.Column(elem_classes="right"):
            self.stale.render()
            full = gr.Button("Make it at full size", variant="primary")
            self.files = gr.File(label="Download it", file_count="multiple", interactive=False)
            self.command = command_box("it at full size")
        self.on(clear.click, lambda edit, _: replace(edit, at=(), not_at=(), full=False))
        self.on(full.click, lambda edit, _: replace(edit, full=True))
        return [prompt, mode, strength, cutout]

    def start(self) -> Edit:
        return Edit("blue")

    def read(self, state: Edit, values: list[Any]) -> Edit:
        prompt, mode, strength, cutout = values
        typed = replace(state, prompt=prompt, strength=strength, cutout=cutout)
        return replace(typed, full=typed == state and state.full, adding=mode != _OFF)

    def draw(self, state: Edit) -> Drawing:
        if not state.photo:
            return Drawing()
        editor = self.workspace.model.editor
        selection, preview = self._opened(state.photo, state.saved_at)
        prompt = None if state.cutout else state.prompt
        request = editor.request(prompt, state.at, state.not_at, None, state.strength)
        matte = self._matted(state.photo, state.saved_at, state.at, state.not_at)
        render = partial(editor.render, selection.photo, matte, request)
        if state.full:
            drawing = self.drawing(replace(state, full=False))
            file = self.workspace.name_for("edited", repr(state).encode(), ".png")
            save_png(render(selection.photo.image.copy()), file, durable=False)
            return replace(drawing, files=(*drawing.files, file))
        result = render(preview.copy())
        files = (self._shown(result, repr(state)),)
        return Drawing(files, result.info.get("remark"), hint=" ".join(request.remarks))

    def show(self, state: Edit, drawing: Drawing) -> Updates:
        notes = markup.note(drawing.warning) + markup.note(drawing.hint, "hint")
        updates: Updates = {self.warning: notes, self.command: "", self.files: None}
        updates |= {self.drop: markup.drop("Photo", state.name), self.canvas: ""}
        if not (state.photo and Path(state.photo).exists()):
            return updates | {self.result: markup.note("Drop a photo to edit.", "waiting")}
        try:
            before, frame = self._masked(state.photo, state.saved_at, state.at, state.not_at)
        except (DiptychError, OSError) as error:
            return updates | {self.result: markup.note(str(error), "failure")}
        updates[self.canvas] = markup.pointed(before, state.at, state.not_at, frame)
        if drawing.files:
            updates[self.result] = markup.after(drawing.files[0], frame)
            updates[self.command] = self._command(state)
            updates[self.files] = list(map(str, drawing.files[1:])) or None
        return updates

    def _take(self, edit: Edit, given: dict[str, Any]) -> Edit:
        photo = str(self.uploaded(given))
        self._opened(photo, self.workspace.saved_at)  # one that is refused must not be kept
        return replace(edit, photo=photo, name=given["name"], at=(), not_at=(), full=False)

    def _open(self, photo: str, saved_at: int) -> tuple[Selection, Image.Image]:
        if not Path(photo).exists():
            raise DataError("The studio has restarted, and no longer has the photo. Drop it again.")
        image = self.workspace.whole(photo)
        preview = image.copy()
        preview.thumbnail(_PREVIEW)
        return self.workspace.model.editor.select(image), preview

    def _matte(self, photo: str, saved_at: int, at: Points, not_at: Points) -> Matte | None:
        return self._opened(photo, saved_at)[0].matte(at, not_at)

    def _mask(self, photo: str, saved_at: int, at: Points, not_at: Points) -> tuple[Path, Frame]:
        """The photo, with all but its subject dimmed."""
        preview = self._opened(photo, saved_at)[1]
        shown = preview.copy()
        if matte := self._matted(photo, saved_at, at, not_at):
            ground = Image.fromarray((140 * (1 - matte.mask)).byte().numpy())
            shown.paste(_SHADE, mask=ground.resize(shown.size, Image.Resampling.BILINEAR))
        file = self._shown(shown, repr((photo, saved_at, at, not_at)))
        return file, Frame(*preview.size, alpha=True)

    def _shown(self, picture: Image.Image, identity: str) -> Path:
        """A file that is quick to write."""
        kind = "png" if picture.mode == "RGBA" else "jpeg"
        path = self.workspace.name_for("preview", identity.encode(), f".{kind}")
        with atomic(path, durable=False) as file:
            picture.save(file, kind, quality=92, subsampling=0, compress_level=1)
        return path

    def _command(self, edit: Edit) -> str:
        name = f"./{edit.name}" if edit.name.startswith("-") else edit.name
        words = self.workspace.command("cutout" if edit.cutout else "edit", name)
        if not edit.cutout:
            words += [f"--prompt={edit.prompt}"]
            words += ["--strength", str(edit.strength)] * (edit.strength != 1)
        for option, points in (("--at", edit.at), ("--not-at", edit.not_at)):
            words += [word for point in points for word in (option, str(point))]
        return shlex.join([*words, "--out", "redrawn"])


def clicked(edit: Edit, click: dict[str, float]) -> Edit:
    """A click on a point takes it away, and any other adds one."""
    point = Point(*(round(min(max(click[axis], 0.0), 1.0), 3) for axis in "xy"))
    at, not_at = (
        tuple(other for other in points if math.dist(other, point) > _NEAR)
        for points in (edit.at, edit.not_at)
    )
    if (at, not_at) == (edit.at, edit.not_at):
        at, not_at = ((*at, point), not_at) if edit.adding else (at, (*not_at, point))
    if max(len(at), len(not_at)) > limits.PLACES:
        raise UsageError(f"The limit is {limits.PLACES} points of each kind. Take some away.")
    return replace(edit, at=at, not_at=not_at, full=False)
