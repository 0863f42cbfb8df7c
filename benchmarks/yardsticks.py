"""What `quality.py` asks a model to draw for each data set, and the figures that it takes.

A set's real pictures have one frame, whatever the model's, so their features are cached once.
"""

import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import numpy as np
from controls import colour_masks
from PIL import Image

import diptych
from diptych.data import Frame, open_dataset, prepare
from diptych.data.formats.text import with_article
from diptych.data.published.oxford import species_by_class
from diptych.data.splits import shuffled
from diptych.data.tree import Tree
from diptych.inference.sheets import Label, make_sheet
from diptych.metrics.distribution import frechet_distance, precision_and_recall
from diptych.metrics.estimate import Estimate, mean_of
from diptych.metrics.extractors import Dino, Inception
from diptych.metrics.features import Features
from diptych.metrics.picture_sets import DrawnPictures, PictureSet, StoredPictures, draw_samples
from diptych.metrics.recognition import Kinds, recognised, rows_by_name
from diptych.metrics.scoring import Scores, Scoring
from diptych.runtime.progress import say
from diptych.training.validation import split_validation

REAL, DRAWN = 1500, 500
COLOURS = ("red", "yellow", "green", "blue", "pink", "black", "white")

_FOR_KINDS, _FOR_EACH_PAIR = 200, 2  # pictures
_SHEET_ROWS, _SHEET_COLUMNS = 10, 6


class Yardstick:
    """The figures that every set has: distance, recall and copying."""

    frame: Frame

    def __init__(self, folder: Path, judge: Dino) -> None:
        self.folder, self.judge = folder, judge
        self.data = prepare(open_dataset(folder), self.frame)
        self.rows = shuffled(self.data.rows("train"))[: REAL + DRAWN]
        """The first `REAL` are the real side. The others lend their captions to the samples."""
        if len(self.rows) < REAL + DRAWN:
            raise diptych.DataError(
                f"{folder} has {len(self.rows):,} training pictures, and the benchmark needs "
                f"{REAL + DRAWN:,}. Give the whole set."
            )
        self.real = StoredPictures(self.data, np.sort(self.rows), "real pictures")

    def prompts(self) -> dict[str, list[str]]:
        """All that is drawn, in groups. The first group gives the distance."""
        return {"captions": [self.data.examples[row].captions[0] for row in self.rows[REAL:]]}

    def score(self, model: diptych.Model, seed: int) -> Scores:
        """The figures of `model`. Each `seed` draws other pictures."""
        with self._drawn(model, seed) as drawn:
            return self._figures(drawn)

    def score_real(self) -> Scores:
        """The same figures for real pictures, as far as they have a meaning."""
        return self._likeness(self._features(self.rows[REAL:]))

    def sheet(self, model: diptych.Model) -> Image.Image:
        """Some prompts of each group, drawn at the model's own size."""
        groups = [list(dict.fromkeys(group)) for group in self.prompts().values()]
        texts = [str(text) for group in groups for text in shuffled(np.array(group))[:_SHEET_ROWS]]
        pictures = draw_samples(model, [t for t in texts for _ in range(_SHEET_COLUMNS)], 0)
        rows, columns = list(map(Label, texts)), [Label()] * _SHEET_COLUMNS
        return make_sheet(list(pictures), rows, columns, model.frame)

    @contextmanager
    def _drawn(self, model: diptych.Model, seed: int) -> Iterator[dict[str, PictureSet]]:
        with tempfile.TemporaryDirectory() as scratch:
            drawn: dict[str, PictureSet] = {}
            for name, texts in self.prompts().items():
                (home := Path(scratch, name)).mkdir()
                pictures = draw_samples(model, texts, seed * 10_000 + sum(map(len, drawn.values())))
                drawn[name] = DrawnPictures(pictures, texts, self.frame, home)
            yield drawn

    def _figures(self, drawn: dict[str, PictureSet]) -> Scores:
        samples = next(iter(drawn.values()))
        copying = Scoring(self.real, samples, None, Inception, self.judge.device).score("copying")
        return self._likeness(samples.features(self.judge)) | {"copying": copying["copying"]}

    def _likeness(self, samples: Features) -> Scores:
        real = self._features(self.rows[:REAL])
        recall = precision_and_recall(real, samples)[1]
        return {"distance": frechet_distance(real, samples), "recall": recall}

    def _features(self, rows: np.ndarray) -> Features:
        return self.real.features(self.judge)[np.searchsorted(self.real.rows, rows)]


class _WithKinds(Yardstick):
    """A set with classes, each of which is asked for by its name."""

    names: dict[str, str]
    """By class. With none, the figure is left out."""

    @cached_property
    def kinds(self) -> Kinds:
        return Kinds(self._features(self.real.rows), self.real.classes)

    @property
    def asked(self) -> list[str]:
        return [label for label in self.names for _ in range(-(-_FOR_KINDS // len(self.names)))]

    def prompts(self) -> dict[str, list[str]]:
        named = [with_article(self.names[label]) for label in self.asked]
        return super().prompts() | ({"kinds": named} if named else {})

    def score_real(self) -> Scores:
        return super().score_real() | {"kind": mean_of(self._real_hits)}

    @cached_property
    def _real_hits(self) -> np.ndarray:
        return self.kinds.real_hits()

    def _figures(self, drawn: dict[str, PictureSet]) -> Scores:
        figures = super()._figures(drawn)
        if self.names:
            hits = self.kinds.hits(drawn["kinds"].features(self.judge), self.asked)
            figures["kind"] = mean_of(hits)
        return figures


class Oxford(_WithKinds):
    """`kid` is a number of samples."""

    frame = Frame(64, 64)

    def __init__(self, folder: Path, judge: Dino, kid: int | None) -> None:
        super().__init__(folder, judge)
        known = species_by_class(Tree(folder))
        if not known:
            say(f"There is no list of species in {folder}, so none is asked for.")
        trained = sorted({str(self.data.examples[row].label) for row in self.data.rows("train")})
        self.names, self.kid = {label: known[label] for label in trained if known}, kid

    def score(self, model: diptych.Model, seed: int) -> Scores:
        figures = super().score(model, seed)
        if self.kid:
            options = {"split": "train", "samples": self.kid, "seed": seed * 10_000}
            found = diptych.evaluate(
                self.folder, model, metrics="kid", device=self.judge.device.type, **options
            )
            figures["KID"] = Estimate(1000 * found["kid"], 1000 * found.errors["kid"])
        return figures


class Clothing(_WithKinds):
    """Every kind is also asked for in every one of the `COLOURS`."""

    frame = Frame(64, 85, crop=False)

    def __init__(self, folder: Path, judge: Dino) -> None:
        super().__init__(folder, judge)
        if None in self.real.classes:
            raise diptych.DataError(f"{folder} has pictures of no class. Give the clothing set.")
        self.names = {label: label for label in sorted(map(str, set(self.real.classes)))}
        self.pairs = [(label, c) for label in self.names for c in COLOURS] * _FOR_EACH_PAIR

    def prompts(self) -> dict[str, list[str]]:
        coloured = [with_article(f"{colour} {label}") for label, colour in self.pairs]
        return super().prompts() | {"colours": coloured}

    def score_real(self) -> Scores:
        """Of the pictures whose made-up captions have just one of the `COLOURS`, in no shade."""
        meant = {with_article(f"{colour} {label}"): colour for label, colour in self.pairs}
        picks = [i for i, caption in enumerate(self.real.captions) if caption in meant]
        colours = [meant[self.real.captions[i]] for i in picks]
        pixels = self.data.centre(self.real.rows[picks])
        return super().score_real() | _both_right(pixels, colours, self._real_hits[picks])

    def _figures(self, drawn: dict[str, PictureSet]) -> Scores:
        (labels, colours), pictures = zip(*self.pairs, strict=True), drawn["colours"]
        hits = self.kinds.hits(pictures.features(self.judge), labels)
        return super()._figures(drawn) | _both_right(pictures.pixels(slice(None)), colours, hits)


class Emoji(Yardstick):
    """Its prompts are the bare names, without the colours that made-up captions add."""

    frame = Frame(64, 64, crop=False, alpha=True)

    def __init__(self, folder: Path, judge: Dino) -> None:
        super().__init__(folder, judge)
        self.real = StoredPictures(self.data, self.data.rows("all"), "all real pictures")
        self.names = [e.made_from or e.captions[0] for e in self.data.examples]
        self.learned = split_validation(self.data)[0]
        self.rows = shuffled(self.learned)[: REAL + DRAWN]

    def prompts(self) -> dict[str, list[str]]:
        learned = [self.names[row] for row in self.learned]
        return {
            "trained": [self.names[row] for row in self.rows[REAL:]],
            "held out": new_combinations(self.names, learned),
        }

    def _figures(self, drawn: dict[str, PictureSet]) -> Scores:
        figures, rows = super()._figures(drawn), rows_by_name([name] for name in self.names)
        for group, pictures in drawn.items():
            sides = pictures.features(self.judge), self.real.features(self.judge)
            hits = recognised(*sides, [rows[name] for name in pictures.captions])
            figures[f"recognised, {group}"] = mean_of(hits)
        return figures


def new_combinations(names: Sequence[str], learned: Sequence[str]) -> list[str]:
    """The `names` that are not among the `learned`, although each of their words is in one."""

    def words(name: str) -> tuple[str, ...]:
        return tuple(re.findall(r"\w+", name.lower()))

    seen = set(map(words, learned))
    known = {word for name in seen for word in name}
    return [name for name in names if words(name) not in seen and known.issuperset(words(name))]


def garment_colour(pixels: np.ndarray) -> str | None:
    """The colour that covers most of a picture's middle, if it covers a quarter.

    It goes by fixed ranges of hue, saturation and value, and shares nothing with the rule that
    makes up captions. Orange does not compete, as wooden floors have that hue.
    """
    top, left = (side // 4 for side in pixels.shape[:2])
    middle = Image.fromarray(pixels[top:-top, left:-left])
    hue, saturation, value = np.asarray(middle.convert("HSV")).transpose(2, 0, 1) / 255
    tinted = (saturation > 0.2) & (value > 0.3)
    masks = colour_masks(middle) | {
        "green": tinted & (hue * 360 >= 68) & (hue * 360 < 185),
        "blue": tinted & (hue * 360 >= 185) & (hue * 360 < 250),
        "black": value <= 0.3,
    }
    shares = {colour: mask.mean() for colour, mask in masks.items() if colour != "orange"}
    best = max(shares, key=shares.__getitem__)
    return best if shares[best] >= 0.25 else None


def _both_right(pixels: np.ndarray, colours: Sequence[str], right_kind: np.ndarray) -> Scores:
    right = np.array([garment_colour(p) == c for p, c in zip(pixels, colours, strict=True)])
    return {"colour": mean_of(right), "colour and kind": mean_of(right & right_kind)}
