"""A grid of results, and for the chosen one, its files and the command that redraws it."""

import random
import shlex
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import gradio as gr

from diptych.pipeline import Fix, Model
from diptych.places import Place
from diptych.studio.desk import Desk
from diptych.studio.tab import Updates


@dataclass(frozen=True)
class Order:
    """One call of `generate`, and which of its pictures is chosen."""

    prompt: str
    count: int
    style: Path | None = None
    content: Path | None = None
    seed: int = 0
    style_seed: int = 0
    locked: frozenset[Fix] = frozenset()
    variety: float = 1.0
    places: tuple[Place, ...] = ()
    chosen: int = 0

    def single(self) -> "Order":
        """The order for the chosen picture alone."""
        seed = self.seed + self.chosen * ("content" not in self.locked)
        style_seed = self.style_seed + self.chosen * ("style" not in self.locked)
        return replace(self, seed=seed, style_seed=style_seed, count=1, chosen=0)

    def choosing(self, index: int) -> "Order":
        return replace(self, chosen=min(index, self.count - 1))

    def rolled(self) -> "Order":
        """With new seeds for the codes that are not locked."""
        seed = self.seed if "content" in self.locked else random.randrange(1_000_000)
        style_seed = self.style_seed if "style" in self.locked else random.randrange(1_000_000)
        return replace(self, seed=seed, style_seed=style_seed)


class Results:
    """Making it lays out the grid. `add_details` lays out the rest."""

    def __init__(self, desk: Desk) -> None:
        self.desk, self._drawn = desk, lru_cache(64)(self._draw)
        self.grid = gr.Gallery(
            show_label=False,
            columns=4,
            allow_preview=False,
            interactive=False,
            buttons=[],
            elem_classes="results",
        )

    def add_details(self) -> list[gr.components.Component]:
        """Returns all that `show` sets."""
        self.command = gr.Textbox(
            label="Redraw the chosen picture", interactive=False, buttons=["copy"], max_lines=4
        )
        self.files = gr.File(
            label="Download it, and any pictures that the command reads",
            file_count="multiple",
            interactive=False,
        )
        return [self.grid, self.command, self.files]

    def chosen(self, order: Order) -> Path:
        return self._pictures(order)[order.chosen]

    def show(self, order: Order) -> Updates:
        inputs = [picture for picture in (order.style, order.content) if picture]
        return {
            self.grid: gr.update(value=self._pictures(order), selected_index=order.chosen),
            self.command: self._command(order.single()),
            self.files: list(map(str, [self.chosen(order), *inputs])),
        }

    def _pictures(self, order: Order) -> list[Path]:
        return self._drawn(self.desk.model, replace(order, chosen=0))

    def _draw(self, model: Model, order: Order) -> list[Path]:
        pictures = model.generate(
            () if order.content else order.prompt,
            style=order.style,
            content=order.content,
            n=order.count,
            seed=order.seed,
            style_seed=order.style_seed,
            fix=min(order.locked, default=None),
            variety=order.variety,
            place=order.places,
        )
        for picture in pictures:  # a download should not tell where this machine keeps its files
            named = {role for role in ("style", "content") if role in picture.info}
            picture.info.update({role: Path(picture.info[role]).name for role in named})
        return [self.desk.keep(picture, "picture") for picture in pictures]

    def _command(self, order: Order) -> str:
        style = ("--style", order.style.name) if order.style else ("--style-seed", order.style_seed)
        words = self.desk.command("generate", "--seed", order.seed, *style)
        words += ["--variety", str(order.variety)] * (order.variety != 1)
        words += [word for place in order.places for word in ("--place", str(place))]
        words += ["--out", "redrawn"]
        if order.content:
            return shlex.join([*words, "--content", order.content.name])
        return shlex.join([*words, *["--"] * order.prompt.startswith("-"), order.prompt])
