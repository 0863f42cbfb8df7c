"""A grid of results, and for the chosen one, its files and the command that redraws it."""

import random
import shlex
from dataclasses import dataclass, replace
from typing import Literal

import gradio as gr

from diptych.inference.generation import Fix
from diptych.inference.positions import Place
from diptych.inference.prompts import STRENGTH
from diptych.runtime.progress import hushed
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

Slot = Fix | Literal["like"]
CODES: tuple[Fix, Fix] = ("style", "content")
SLOTS: tuple[Slot, ...] = (*CODES, "like")


@dataclass(frozen=True)
class Request(State):
    """One call of `generate`, and which of its pictures is chosen."""

    prompt: str
    count: int
    style: bytes | None = None
    content: bytes | None = None
    like: bytes | None = None
    strength: float = STRENGTH
    like_alone: bool = False
    """Whether the picture to vary gives the content too."""

    seed: int = 0
    style_seed: int = 0
    style_prompt: str | None = None
    """The prompt under which a sampled style was locked."""

    locked: frozenset[Fix] = frozenset()
    variety: float = 1.0
    places: tuple[Place, ...] = ()
    size: float = 0.4
    """The size of the next place."""

    scale: int = 1
    atlas: bool = False
    """Whether the download is of the whole grid."""

    @property
    def prompts(self) -> list[str]:
        """The prompt, unless a picture stands in for it."""
        return [] if self.content or self.like_alone else [self.prompt]

    @property
    def fix(self) -> Fix | None:
        return min(self.locked, default=None)

    @property
    def suited(self) -> str | None:
        """The `style_prompt`, unless a picture gives the style."""
        return None if self.style or self.like else self.style_prompt

    def to_draw(self) -> Request:
        return replace(self, chosen=0, scale=1, atlas=False)

    def single(self) -> Request:
        """The request for the chosen picture alone."""
        seed = self.seed + self.chosen * ("content" not in self.locked)
        style_seed = self.style_seed + self.chosen * ("style" not in self.locked)
        return replace(self, seed=seed, style_seed=style_seed, count=1, chosen=0)

    def choosing(self, index: int) -> Request:
        return replace(self, chosen=min(index, self.count - 1))

    def rolled(self) -> Request:
        """With new seeds for the codes that are not locked."""
        seed = self.seed if "content" in self.locked else random.randrange(1_000_000)
        style_seed = self.style_seed if "style" in self.locked else random.randrange(1_000_000)
        return replace(self, seed=seed, style_seed=style_seed)


class GridTab(Tab[Request]):
    """A tab with a prompt, and a grid of results."""

    state_type = Request

    def add_prompt(self, label: str) -> None:
        example = self.workspace.examples[0]
        self.prompt = gr.Textbox(example, label=label, max_lines=1, elem_classes="prompt")
        self.words, self.warning = self.panel(), self.panel()

    def add_grid(self) -> None:
        self.result = self.panel(lambda request, click: request.choosing(click["index"]))

    def add_details(self) -> list[Control]:
        """The command and the downloads, with the controls for `scale` and `atlas`."""
        with gr.Column(elem_classes="right"):
            self.stale.render()
            with gr.Row():
                scale = scale_slider()
                atlas = gr.Checkbox(label="Atlas", info="Download the whole grid, with its JSON")
            self.command, self.files = command_box("the chosen picture"), downloads()
        return [scale, atlas]

    def draw(self, state: Request) -> Drawing:
        model, inputs = self.workspace.model, self.workspace.files(state, SLOTS)
        with hushed():  # the page has the remarks
            pictures = model.generate(
                state.prompts,
                style=inputs.get("style"),
                content=inputs.get("content"),
                like=inputs.get("like"),
                strength=state.strength if state.like else None,
                n=state.count,
                seed=state.seed,
                style_seed=state.style_seed,
                style_prompt=state.suited,
                fix=state.fix,
                variety=state.variety,
                place=state.places,
            )
        alike = len({picture.tobytes() for picture in pictures}) == 1
        files = tuple(map(self.workspace.keep, pictures))
        reading = model.read_words(state.prompts)
        return Drawing(files, model.unread(reading.prompts), alike, " ".join(reading.remarks))

    def show(self, state: Request, drawing: Drawing) -> Updates:
        words = {self.words: markup.words(self.workspace.offered)}
        if not drawing.files:
            return words | {self.warning: "", self.command: "", self.files: None}
        results = drawing.files if state.atlas else [drawing.files[state.chosen]]
        files = self.workspace.plain(results, state.scale)
        command = self._command(state if state.atlas else state.single())
        label = f"Redraw the {'atlas' if state.atlas else 'chosen picture'}"
        return words | {
            self.warning: markup.note(drawing.warning) + markup.note(drawing.hint, "hint"),
            self.result: markup.grid(drawing.files, state.chosen, self.workspace.frame),
            self.command: gr.update(value=command, label=label),
            self.files: list(map(str, [*files, *self.workspace.files(state, SLOTS).values()])),
        }

    def _command(self, request: Request) -> str:
        words = self.workspace.command("generate", "--seed", request.seed)
        words += ["--style-seed", str(request.style_seed)] * (not request.style)
        words += [f"--style-prompt={request.suited}"] * bool(request.suited)
        for slot, file in self.workspace.files(request, SLOTS).items():
            words += [f"--{slot}", file.name]
        words += ["--strength", str(request.strength)] * bool(request.like)
        words += ["--variety", str(request.variety)] * (request.variety != 1)
        words += [word for place in request.places for word in ("--place", str(place))]
        words += ["--scale", str(request.scale)] * (request.scale != 1)
        if request.fix and (request.atlas or not (request.style or request.suited)):
            words += ["--fix", request.fix]
        words += ["-n", str(request.count), "--plain"] * request.atlas
        words += ["--out", "redrawn.png" if request.atlas else "redrawn"]
        words += ["--" for prompt in request.prompts if prompt.startswith("-")]
        return shlex.join([*words, *request.prompts])
