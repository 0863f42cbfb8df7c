"""A grid of results, and for the chosen one, its files and the command that redraws it."""

import random
import shlex
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import gradio as gr

from diptych.pipeline import Fix
from diptych.places import Place
from diptych.studio.desk import Desk
from diptych.studio.tab import Tab, Updates, redrawing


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
    size: float = 0.4
    """Of the next place."""

    saved_at: int = 0
    """Which of a training run's models drew it."""

    chosen: int = 0

    def single(self) -> Order:
        """The order for the chosen picture alone."""
        seed = self.seed + self.chosen * ("content" not in self.locked)
        style_seed = self.style_seed + self.chosen * ("style" not in self.locked)
        return replace(self, seed=seed, style_seed=style_seed, count=1, chosen=0)

    def choosing(self, index: int) -> Order:
        return replace(self, chosen=min(index, self.count - 1))

    def rolled(self) -> Order:
        """With new seeds for the codes that are not locked."""
        seed = self.seed if "content" in self.locked else random.randrange(1_000_000)
        style_seed = self.style_seed if "style" in self.locked else random.randrange(1_000_000)
        return replace(self, seed=seed, style_seed=style_seed)


class GridTab(Tab[Order]):
    """A tab with a grid of results."""

    def __init__(self, desk: Desk, app: gr.Blocks) -> None:
        self._drawn = lru_cache(256)(self._draw)
        super().__init__(desk, app)
        self.on(self.grid.select, lambda order, click: order.choosing(click.index))

    def add_grid(self) -> None:
        self.grid = gr.Gallery(
            show_label=False,
            columns=4,
            allow_preview=False,
            interactive=False,
            buttons=[],
            elem_classes="results",
        )

    def add_details(self) -> list[Any]:
        """Returns all that `show` sets."""
        self.command, self.files = redrawing("the chosen picture")
        return [self.grid, self.command, self.files]

    def after(self, before: Order, changed: Order) -> Order:
        """Choosing a picture leaves the grid as it is. All else draws with the latest model."""
        chose = changed.chosen != before.chosen and changed == before.choosing(changed.chosen)
        return changed if chose else replace(changed, saved_at=self.desk.saved_at)

    def chosen(self, order: Order) -> Path:
        return self._pictures(order)[order.chosen]

    def show(self, state: Order) -> Updates:
        inputs = [picture for picture in (state.style, state.content) if picture]
        return {
            self.grid: gr.update(value=self._pictures(state), selected_index=state.chosen),
            self.command: self._command(state.single()),
            self.files: list(map(str, [self.chosen(state), *inputs])),
        }

    def _pictures(self, order: Order) -> list[Path]:
        return self._drawn(replace(order, chosen=0))

    def _draw(self, order: Order) -> list[Path]:
        pictures = self.desk.model.generate(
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
