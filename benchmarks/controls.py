"""Whether text sets a flower's colour, and a style picture its layout and its ground.

    python benchmarks/controls.py OXFORD_102_FOLDER [MODEL]

Colours are named by fixed ranges of hue, saturation and value, and by no network.
"""

import itertools
import math
import sys

import numpy as np
from PIL import Image, ImageDraw

import diptych
from diptych.data import open_dataset, prepare

COLOURS = ("red", "orange", "yellow", "pink", "purple", "white")
GROUNDS = {
    "foliage": (40, 95, 40),
    "lawn": (120, 160, 70),
    "night": (12, 12, 14),
    "soil": (105, 78, 55),
    "stone": (140, 140, 135),
    "sky": (110, 155, 215),
}
WORDINGS = (
    "{}",
    "a {} blossom",
    "photo of a bloom, coloured {}",
    "I would like something {} from the garden",
    "{} blooms in the morning sun",
    "a lovely {} one, please",
    "close-up: {} flowerhead",
    "paint me a blossom that is entirely {}",
    "what grows by the gate is {}",
    "{} wildflower in a meadow",
)


def colour_masks(picture: Image.Image) -> dict[str, np.ndarray]:
    """The pixels of each colour."""
    hue, saturation, value = np.asarray(picture.convert("HSV")).transpose(2, 0, 1) / 255
    hue = hue * 360
    reddish = (hue < 14) | (hue >= 340)
    rosy = ((hue >= 305) & (hue < 340)) | (reddish & (saturation < 0.6))
    return {
        "red": reddish & (saturation >= 0.6) & (value > 0.35),
        "orange": (hue >= 14) & (hue < 41) & (saturation > 0.5) & (value > 0.55),
        "yellow": (hue >= 41) & (hue < 68) & (saturation > 0.4) & (value > 0.55),
        "pink": rosy & (saturation > 0.2) & (value > 0.45),
        "purple": (hue >= 250) & (hue < 305) & (saturation > 0.2) & (value > 0.3),
        "white": (saturation < 0.2) & (value > 0.65),
    }


def colour_accuracy(model: diptych.Model, samples: int = 10) -> dict[str, float]:
    """For each colour, the share of its pictures in which it covers more than any other."""
    shares = {}
    for index, colour in enumerate(COLOURS):
        hits = []
        for number, wording in enumerate(WORDINGS):
            seed = (index * len(WORDINGS) + number) * samples
            for picture in model.generate(wording.format(colour), n=samples, seed=seed):
                masks = colour_masks(picture)
                hits.append(masks[colour].sum() > max(masks[c].sum() for c in masks if c != colour))
        shares[colour] = float(np.mean(hits))
    return shares


def discs(count: int, random: np.random.Generator) -> list[tuple[float, float, float]]:
    """Up to `count` places that keep apart and inside the picture."""
    places = []
    for _ in range(100 * count):
        size = random.uniform(0.31, 0.47)
        x, y = random.uniform(size / 2, 1 - size / 2, 2).tolist()
        if all(math.dist((x, y), other[:2]) > (size + other[2]) / 2 for other in places):
            places.append((x, y, size))
    return places[:count]


def pasted_flowers(
    oxford: str, count: int, ground: str = "foliage"
) -> list[tuple[Image.Image, np.ndarray]]:
    """Pictures of one to three round cuts of held-out flowers on a ground, each with its mask."""
    data, random = prepare(open_dataset(oxford), 64), np.random.default_rng(0)
    middles = (
        Image.fromarray(p[8:56, 8:56]) for p in data.centre(random.permutation(data.rows("test")))
    )
    flowers = (m for m in middles if max(mask.mean() for mask in colour_masks(m).values()) > 0.65)
    made = []
    for flower in itertools.islice(flowers, count):
        leaves = np.array(GROUNDS[ground]) * random.uniform(0.5, 1.4, (10, 10, 1))
        picture = Image.fromarray(leaves.clip(0, 255).astype(np.uint8)).resize((64, 64))
        mask = np.zeros((64, 64), bool)
        for _ in range(1 + len(made) % 3):
            for _attempt in range(100):
                side = int(random.integers(20, 31))
                x, y = random.integers(64 - side + 1, size=2).tolist()
                disc = Image.new("1", (side, side))
                ImageDraw.Draw(disc).ellipse((0, 0, side - 1, side - 1), fill=1)
                if not (mask[y : y + side, x : x + side] & np.asarray(disc)).any():
                    mask[y : y + side, x : x + side] |= np.asarray(disc)
                    picture.paste(flower.resize((side, side)), (x, y), disc)
                    break
        made.append((picture, mask))
    return made


def layout_overlap(model: diptych.Model, oxford: str, count: int = 60) -> dict[str, float]:
    """For each colour, the mean IoU of its pixels with the flowers of the style picture."""
    styles, masks = zip(*pasted_flowers(oxford, count), strict=True)
    overlaps = {}
    for colour in COLOURS:
        drawn = model.generate(f"a {colour} flower", style=styles)
        found = np.array([colour_masks(picture.resize((64, 64)))[colour] for picture in drawn])
        overlaps[colour] = float(((found & masks).sum((1, 2)) / (found | masks).sum((1, 2))).mean())
    return overlaps


def place_overlap(model: diptych.Model, count: int = 30) -> dict[str, float]:
    """For each colour, the mean IoU of its pixels with the one to three discs of `place`."""
    random, (y, x) = np.random.default_rng(0), (np.indices((model.size,) * 2) + 0.5) / model.size
    overlaps = {colour: [] for colour in COLOURS}
    for seed in range(count):
        places = discs(1 + seed % 3, random)
        wanted = np.any([np.hypot(x - a, y - b) < size / 2 for a, b, size in places], 0)
        drawn = model.generate(
            [f"a {colour} flower" for colour in COLOURS], place=places, seed=seed
        )
        for colour, picture in zip(COLOURS, drawn, strict=True):
            found = colour_masks(picture)[colour]
            overlaps[colour].append((found & wanted).sum() / (found | wanted).sum())
    return {colour: float(np.mean(each)) for colour, each in overlaps.items()}


def without_strays(model: diptych.Model, count: int = 30) -> dict[str, float]:
    """For each colour, the share of its placed pictures in which no flower's colour covers 1% of
    all that lies outside the places. A ground may well be white, so that is left out."""
    random, clean = np.random.default_rng(1), {colour: [] for colour in COLOURS[:-1]}
    y, x = (np.indices(model.frame.shape[::-1]) + 0.5) / model.size
    for seed, colour in zip(range(count * len(clean)), itertools.cycle(clean)):
        places = discs(1 + seed % 3, random)
        boxes = [np.maximum(abs(x - a), abs(y - b)) < size / 2 + 0.02 for a, b, size in places]
        (picture,) = model.generate(f"a {colour} flower", place=places, seed=seed)
        masks, outside = colour_masks(picture), ~np.any(boxes, 0)
        clean[colour].append(all(masks[each][outside].mean() < 0.01 for each in clean))
    return {colour: float(np.mean(each)) for colour, each in clean.items()}


def ground_accuracy(model: diptych.Model, oxford: str, count: int = 10) -> dict[str, float]:
    """For each ground, the share of pictures whose own ground is nearer to it than to the rest."""
    shares, known = {}, np.array(list(GROUNDS.values()))
    for index, ground in enumerate(GROUNDS):
        styles, masks = zip(*pasted_flowers(oxford, count, ground), strict=True)
        drawn = model.generate([f"a {colour} flower" for colour in COLOURS], style=styles)
        found = [
            np.median(np.asarray(picture.resize((64, 64)))[~mask], 0)
            for picture, mask in zip(drawn, itertools.cycle(masks))
        ]
        nearest = np.linalg.norm(np.array(found)[:, None] - known, axis=2).argmin(1)
        shares[ground] = float(np.mean(nearest == index))
    return shares


if __name__ == "__main__":
    judged = diptych.load(*sys.argv[2:3])
    for name, scores in (
        ("colour", colour_accuracy(judged)),
        ("layout IoU", layout_overlap(judged, sys.argv[1])),
        ("place IoU", place_overlap(judged)),
        ("placed with no stray", without_strays(judged)),
        ("ground", ground_accuracy(judged, sys.argv[1])),
    ):
        each = ", ".join(f"{colour} {score:.2f}" for colour, score in scores.items())
        print(f"{name}: {np.mean(list(scores.values())):.3f} ({each})")
