"""`garden`: drawn flowers whose every factor is known.

Captions give the petal colour, the centre colour and the petal shape. Place, count, size and
background are in no caption, so they are what a model's style should carry.
"""

import math
import random
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from diptych.data.dataset import Dataset, Example
from diptych.data.frames import Frame
from diptych.data.sources import Source, file_stamp
from diptych.data.splits import with_held_out

PICTURES = 3_000

PETAL_COLOURS = {
    "red": (226, 38, 44),
    "orange": (250, 140, 26),
    "yellow": (252, 222, 48),
    "pink": (250, 138, 192),
    "purple": (148, 68, 214),
    "blue": (58, 124, 246),
    "white": (246, 246, 242),
}
CENTRE_COLOURS = {
    "yellow": (252, 222, 48),
    "white": (246, 246, 242),
    "black": (22, 18, 20),
    "green": (120, 210, 60),
}
BACKGROUNDS = {
    "grass": (62, 124, 52),
    "pond": (14, 92, 108),
    "soil": (98, 64, 40),
    "stone": (120, 126, 128),
    "night": (22, 26, 54),
}


@dataclass(frozen=True)
class Petals:
    """A petal shape, in units of the flower's radius. Each is the overlap of two discs."""

    count: int
    start: float
    """Where a petal begins, measured from the flower's middle. It ends at 1."""

    half_width: float
    """Half of a petal's length makes it a disc; less makes it a lens with two tips."""


SHAPES = {
    "round": Petals(count=5, start=0.2, half_width=0.4),
    "pointed": Petals(count=5, start=-0.55, half_width=0.27),
    "thin": Petals(count=12, start=0.2, half_width=0.085),
}
CENTRE_RADIUS = 0.28

_LEAVES = Petals(count=3, start=0.1, half_width=0.2)
_LEAF_REACH = 1.5

_CAPTION_TEMPLATES = (
    "a {petal} flower with {shape} petals and a {centre} centre",
    "this flower has {shape} {petal} petals and a {centre} center",
    "{shape} {petal} petals around a {centre} centre",
    "the petals are {petal} and {shape}, and the middle is {centre}",
    "a blossom with a {centre} center and {shape} petals that are {petal}",
)


@dataclass(frozen=True)
class Flower:
    """Where one flower is, in units of the picture's side, from its top left corner."""

    x: float
    y: float
    radius: float
    turn: float = 0.0
    """In radians."""


@dataclass(frozen=True, kw_only=True)
class Scene:
    """One picture. The names are keys of the palettes and of `SHAPES`."""

    petal: str = "red"
    centre: str = "yellow"
    shape: str = "round"
    background: str = "grass"
    flowers: tuple[Flower, ...] = (Flower(0.5, 0.5, 0.3),)

    @property
    def captions(self) -> tuple[str, ...]:
        words = {"petal": self.petal, "centre": self.centre, "shape": self.shape}
        return tuple(w.format(**words).replace("a orange", "an orange") for w in _CAPTION_TEMPLATES)

    @property
    def factors(self) -> dict[str, Any]:
        return {
            "petal": self.petal,
            "centre": self.centre,
            "shape": self.shape,
            "background": self.background,
            "count": len(self.flowers),
            "place": tuple((flower.x, flower.y) for flower in self.flowers),
            "size": tuple(flower.radius for flower in self.flowers),
        }


def random_scene(seed: int) -> Scene:
    """The scene of picture number `seed`. Seeds from `PICTURES` on are not in the set."""
    rng = random.Random(seed)
    petal = rng.choice(list(PETAL_COLOURS))
    return Scene(
        petal=petal,
        centre=rng.choice([name for name in CENTRE_COLOURS if name != petal]),
        shape=rng.choice(list(SHAPES)),
        background=rng.choice(list(BACKGROUNDS)),
        flowers=_scatter(rng, rng.randint(1, 3)),
    )


def _scatter(rng: random.Random, count: int) -> tuple[Flower, ...]:
    """Flowers that lie wholly in the picture and do not touch."""
    smallest, largest = {1: (0.2, 0.36), 2: (0.17, 0.26), 3: (0.16, 0.22)}[count]
    flowers: list[Flower] = []
    while len(flowers) < count:
        radius = rng.uniform(smallest, largest)
        x, y = (rng.uniform(radius + 0.01, 0.99 - radius) for _ in range(2))
        if all(math.hypot(x - f.x, y - f.y) > radius + f.radius for f in flowers):
            flowers.append(Flower(x, y, radius, rng.uniform(0, math.tau)))
        else:
            flowers.clear()
    return tuple(flowers)


def draw(scene: Scene, side: int) -> np.ndarray:
    """A scene as uint8 (side, side, 3): what a model of that size sees in the centre crop."""
    return _render(scene, side, side)


def _render(scene: Scene, size: int, side: int) -> np.ndarray:
    """The scene on `size` pixels, in the centre of a canvas of `side` pixels."""
    axis = ((np.arange(side) - (side - size) // 2 + 0.5) / size).astype(np.float32)
    ground = np.array(BACKGROUNDS[scene.background], np.float32)[:, None, None]
    canvas = np.repeat(ground * (1.1 - 0.2 * axis[:, None]), side, axis=2)  # (3, side, side)
    for flower in scene.flowers:
        patch, radius, angle = _around(canvas, axis, flower, _LEAF_REACH)
        depth, across = _petal_depth(_LEAVES, radius / _LEAF_REACH, angle + 0.6)
        leaf = ground * 0.8 + np.array([6, 34, 10], np.float32)[:, None, None]
        shade = 0.82 + 0.18 * np.minimum(across * 12, 1)
        _paint(patch, leaf * shade, depth * (_LEAF_REACH * flower.radius * size))
    petal = np.array(PETAL_COLOURS[scene.petal], np.float32)[:, None, None]
    centre = np.array(CENTRE_COLOURS[scene.centre], np.float32)[:, None, None]
    for flower in scene.flowers:
        patch, radius, angle = _around(canvas, axis, flower, 1 + 1 / (flower.radius * size))
        depth, _ = _petal_depth(SHAPES[scene.shape], radius, angle)
        shade = np.minimum(0.72 + 0.45 * radius, 1) * np.minimum(0.9 + 1.5 * depth, 1)
        _paint(patch, petal * shade, depth * (flower.radius * size))
        dome = 1 - 0.15 * np.minimum(radius / CENTRE_RADIUS, 1) ** 4
        _paint(patch, centre * dome, (CENTRE_RADIUS - radius) * (flower.radius * size))
    return np.ascontiguousarray((canvas + 0.5).clip(0, 255).astype(np.uint8).transpose(1, 2, 0))


def _around(
    canvas: np.ndarray, axis: np.ndarray, flower: Flower, reach: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The canvas within `reach` radii of a flower, and polar coordinates about the flower."""
    x, y = (axis - flower.x) / flower.radius, (axis - flower.y) / flower.radius
    columns, rows = (slice(*line.searchsorted((-reach, reach))) for line in (x, y))
    x, y = x[columns], y[rows, None]
    return canvas[:, rows, columns], np.sqrt(x * x + y * y), np.arctan2(y, x) - flower.turn


def _petal_depth(
    petals: Petals, radius: np.ndarray, angle: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """How far each point lies inside the nearest petal, and how far from that petal's midline."""
    sector = math.tau / petals.count
    angle = angle - sector * np.rint(angle / sector)
    along = radius * np.cos(angle) - (1 + petals.start) / 2
    across = np.abs(radius * np.sin(angle))
    half_length = (1 - petals.start) / 2
    disc = (half_length**2 + petals.half_width**2) / (2 * petals.half_width)
    return disc - np.sqrt(along**2 + (across + (disc - petals.half_width)) ** 2), across


def _paint(patch: np.ndarray, colour: np.ndarray, depth: np.ndarray) -> None:
    """Cover `patch` where `depth`, in pixels, is positive, with an edge one pixel soft."""
    patch += (colour - patch) * np.minimum(np.maximum(depth + 0.5, 0), 1)


@dataclass(frozen=True, slots=True)
class _Drawn(Source):
    scene: Scene

    def stamp(self) -> str:
        return file_stamp(__file__)

    def pixels(self, frame: Frame) -> np.ndarray:
        if frame.is_papers:
            return _render(self.scene, frame.width, frame.outer.width)
        return frame.fit(Image.fromarray(draw(self.scene, max(frame.outer))))


def dataset() -> Dataset:
    """The built-in set."""
    scenes = map(random_scene, range(PICTURES))
    examples = [
        Example(
            f"{i:04d}.png", _Drawn(scene), scene.captions, label=scene.petal, factors=scene.factors
        )
        for i, scene in enumerate(scenes)
    ]
    return Dataset(
        name="garden",
        format="garden",
        examples=tuple(with_held_out(examples)),
        published=True,
        mirror=True,
        credit="garden, a set that diptych draws itself (MIT licence).",
    )
