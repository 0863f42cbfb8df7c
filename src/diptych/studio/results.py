"""A grid of results, and for the chosen one, its files and the command that redraws it."""

import random
import shlex
from dataclasses import dataclass, replace

import gradio as gr

from diptych.inference.model import Fix
from diptych.inference.positions import Place
from diptych.studio import markup
from diptych.studio.tab import Drawing, State, Tab, Updates, command_box, downloads

CODES: tuple[Fix, Fix] = ("style", "content")


@dataclass(frozen=True)
class Request(State):
    """One call of `generate`, and which of its pictures is chosen."""

    prompt: str
    count: int
    style: bytes | None = None
    content: bytes | None = None
    seed: int = 0
    style_seed: int = 0
    locked: frozenset[Fix] = frozenset()
    variety: float = 1.0
    places: tuple[Place, ...] = ()
    size: float = 0.4
    """The size of the next place."""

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
        self.warning = self.panel()

    def add_grid(self) -> None:
        self.result = self.panel(lambda request, click: request.choosing(click["index"]))

    def add_details(self) -> None:
        with gr.Column(elem_classes="right"):
            self.stale.render()
            self.command, self.files = command_box("the chosen picture"), downloads()

    def draw(self, state: Request) -> Drawing:
        model, inputs = self.workspace.model, self.workspace.files(state, CODES)
        prompt = () if state.content else state.prompt
        pictures = model.generate(
            prompt,
            style=inputs.get("style"),
            content=inputs.get("content"),
            n=state.count,
            seed=state.seed,
            style_seed=state.style_seed,
            fix=min(state.locked, default=None),
            variety=state.variety,
            place=state.places,
        )
        alike = len({picture.tobytes() for picture in pictures}) == 1
        return Drawing(tuple(map(self.workspace.keep, pictures)), model.unread(prompt), alike)

    def show(self, state: Request, drawing: Drawing) -> Updates:
        if not drawing.files:
            return {self.warning: "", self.command: "", self.files: None}
        files = [drawing.files[state.chosen], *self.workspace.files(state, CODES).values()]
        return {
            self.warning: markup.note(drawing.warning),
            self.result: markup.grid(drawing.files, state.chosen),
            self.command: self._command(state.single()),
            self.files: list(map(str, files)),
        }

    def _command(self, request: Request) -> str:
        names = {code: file.name for code, file in self.workspace.files(request, CODES).items()}
        style = (
            ("--style", names["style"]) if request.style else ("--style-seed", request.style_seed)
        )
        words = self.workspace.command("generate", "--seed", request.seed, *style)
        words += ["--variety", str(request.variety)] * (request.variety != 1)
        words += [word for place in request.places for word in ("--place", str(place))]
        words += ["--out", "redrawn"]
        if request.content:
            return shlex.join([*words, "--content", names["content"]])
        return shlex.join([*words, *["--"] * request.prompt.startswith("-"), request.prompt])
