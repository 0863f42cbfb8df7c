"""One call of `generate`: its arguments checked, its seeds, and what each picture is told of."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, Literal

from PIL import Image

from diptych.data.dataset import Text
from diptych.inference.arguments import check_whole, check_within
from diptych.inference.positions import Place
from diptych.inference.prompts import STRENGTH, check_request
from diptych.io.images import PictureLike
from diptych.runtime import limits
from diptych.runtime.errors import UsageError

Fix = Literal["style", "content"]


@dataclass
class Generation:
    prompts: list[Text]
    contents: Sequence[PictureLike]
    styles: Sequence[PictureLike]
    likes: Sequence[PictureLike]
    given_strength: float | None
    n: int
    seed: int
    fix: Fix | None
    style_seed: int | None
    style_prompt: Text | None
    variety: float
    places: list[Place]

    def __post_init__(self) -> None:
        if self.fix not in (None, "style", "content"):
            raise UsageError(f"fix is {self.fix!r}. Use style or content.")
        if self.style_prompt is not None and (self.styles or self.likes):
            raise UsageError("A style prompt is for sampled styles. Leave it or the picture out.")
        if self.places and self.own_contents and not self.likes:  # then the places say what to draw
            if bare := [place for place in self.places if not place.prompt]:
                raise UsageError(
                    f"Nothing says what to draw at {bare[0]}. Give it, or all, a prompt."
                )
            self.prompts = [self.places[0].prompt]
        first_style = self.seed if self.style_seed is None else self.style_seed
        self.strength = STRENGTH if self.given_strength is None else self.given_strength
        check_whole("n", self.n, 1)
        check_whole("seed", self.seed, 0)
        check_whole("style_seed", first_style, 0)
        check_within("strength", self.strength, 1)
        check_within("variety", self.variety, limits.VARIETY)
        counts = len(self.contents), len(self.styles), self.n, len(self.likes)
        self.count = check_request(self.prompts, *counts, self.given_strength)
        self.content_seeds = [self.seed + i * (self.fix != "content") for i in range(self.n)]
        self.style_seeds = [first_style + i * (self.fix != "style") for i in range(self.n)]

    @property
    def own_contents(self) -> bool:
        """Whether the pictures to vary give the content too."""
        return not (self.prompts or self.contents)

    @property
    def picks_styles(self) -> bool:
        """Whether styles are sampled, and nothing says what they should suit."""
        return not (self.styles or self.likes) and self.style_prompt is None

    @property
    def place_prompts(self) -> list[Text]:
        return list(dict.fromkeys(place.prompt for place in self.places if place.prompt))

    def sameness(self, transparent: bool) -> str | None:
        """A sentence if the samples of a pair are sure to be one picture, or else None."""
        styleless = transparent and self.places and all(place.prompt for place in self.places)
        unmoved = bool(self.likes) and self.strength == 0
        style = self.styles or unmoved or styleless or self.fix == "style"
        content = self.contents or (unmoved and self.own_contents) or self.fix == "content"
        outlines = self.places and self.fix != "content"  # which follow the content's seed
        if self.n == 1 or outlines or not (style and content):
            return None
        cure = "For variations of a picture, use --like PICTURE"
        return (
            f"Neither code changes with the seed here, so the {self.n:,} samples are one and the "
            f"same picture. {'Raise --strength' if unmoved else cure}."
        )

    def misfit(self, suits_styles: bool) -> str | None:
        """A sentence if a held style is not the one that its seed gives when it is not held."""
        if not (suits_styles and self.picks_styles and self.fix == "style"):
            return None
        return (
            "This style is picked with no regard to the prompt. To hold the one that a seed gave "
            "for a prompt, add --style-prompt with that prompt."
        )

    def cells(self, styles_by_row: bool) -> Iterator[tuple[tuple[int, int], dict[str, Any]]]:
        """For each picture, the rows of its style and its content, and what it was drawn from.
        Each input has `n` rows of codes."""
        rows = [{"prompt": p} if isinstance(p, str) else {} for p in self.prompts]
        rows += [named("content", picture) for picture in self.contents]
        columns = [named("style", picture) for picture in self.styles]
        columns += [named("like", picture) | {"strength": self.strength} for picture in self.likes]
        notes: dict[str, Any] = {"fix": self.fix, "fixed_seed": self.seed} if self.fix else {}
        notes |= {"style_prompt": self.style_prompt} if isinstance(self.style_prompt, str) else {}
        notes |= {"variety": self.variety} if self.variety != 1 else {}
        notes |= {"place": " ".join(map(str, self.places))} if self.places else {}
        samples = [
            {"seed": self.seed + i} | ({} if self.style_seed is None else {"style_seed": own})
            for i, own in enumerate(self.style_seeds)
        ]
        rows, columns, n = rows or [{}], columns or [{}], self.n
        for r, c, i in product(range(len(rows)), range(len(columns)), range(n)):
            pair = (r if styles_by_row else c) * n + i, (c if self.own_contents else r) * n + i
            yield pair, rows[r] | columns[c] | samples[i] | notes


def named(role: str, picture: PictureLike) -> dict[str, Any]:
    """The note on a picture that was given as a file."""
    return {} if isinstance(picture, Image.Image) else {role: os.fspath(picture)}
