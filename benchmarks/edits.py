"""How well and how fast photos are cut out and recoloured. See docs/measurements.md.

    python benchmarks/edits.py FLOWER_MASKS [--model MODEL] [--only masks speed]

Every third photo of the set is for tuning, and is scored only with `--tuning`.
"""

import argparse
import itertools
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from controls import colour_masks
from PIL import Image
from scipy import ndimage
from timing import machine, measure

import diptych
from diptych.bundled import DEFAULT_MODEL

COLOURS = ("red", "orange", "yellow", "green", "blue", "purple", "pink", "white", "black")
SIZES = ((1155, 866), (4000, 3000))
TIMED = """
import statistics, sys, time, diptych
from PIL import Image
model, photo = diptych.load(sys.argv[1], device="cpu"), Image.open(sys.argv[2])
photo.load()
taken = []
for _ in range(6):
    started = time.perf_counter()
    assert {call}[0].info["subject"]
    taken.append(time.perf_counter() - started)
print(statistics.median(taken[1:]))
"""


def labelled(folder, tuning):
    """Each photo with its labels: 1 is the flower, 0 is unlabelled, and the rest is ground."""
    for index, path in enumerate(sorted((folder / "photos").iterdir())):
        if (index % 3 == 0) == tuning:
            yield Image.open(path), np.array(Image.open(folder / "labels" / f"{path.stem}.png"))


def overlap(mask, labels):
    """IoU over the labelled pixels."""
    return (mask & (labels == 1)).sum() / max(((mask | (labels == 1)) & (labels > 0)).sum(), 1)


def grabcut(photo):
    """OpenCV's, in five rounds from a box 5% inside the edges."""
    (width, height), mask = photo.size, np.zeros(photo.size[::-1], np.uint8)
    box = width // 20, height // 20, width - width // 10, height - height // 10
    cv2.setRNGSeed(0)
    cv2.grabCut(np.array(photo), mask, box, None, None, 5, cv2.GC_INIT_WITH_RECT)
    return mask % 2 == 1


def commonest_colour(picture, where):
    """By fixed ranges of hue, saturation and value, which share nothing with the editor."""
    hue, saturation, value = np.asarray(picture.convert("HSV")).transpose(2, 0, 1) / 255
    tinted, hue = (saturation > 0.2) & (value > 0.3), hue * 360
    masks = colour_masks(picture) | {
        "green": tinted & (hue >= 68) & (hue < 185),
        "blue": tinted & (hue >= 185) & (hue < 250),
        "black": value <= 0.3,
    }
    return max(masks, key=lambda colour: masks[colour][where].sum())


def fine_detail(picture):
    grey = np.asarray(picture.convert("L"), float)
    return grey - ndimage.gaussian_filter(grey, 2)


def scores(model, photos, peer=True):
    """The mean of each figure. The photos take the colours in turn."""
    found, editor = defaultdict(list), model.editor
    for (photo, labels), colour in zip(photos, itertools.cycle(COLOURS)):
        selection = editor.select(photo)
        cut, edited = (
            editor.apply(selection, editor.request(prompt, None, None)) for prompt in (None, colour)
        )
        flower, moved = labels == 1, np.abs(np.array(edited, int) - np.array(photo)).max(2)
        details = (fine_detail(picture)[flower] for picture in (photo, edited))
        figures = {
            "IoU": overlap(np.array(cut)[..., 3] > 127, labels),
            "subject found": cut.info["subject"],
            "named colour": commonest_colour(edited, flower) == colour,
            "detail": np.corrcoef(*details)[0, 1],
        }
        figures |= {"ground kept": (moved[labels > 1] <= 8).mean()} if (labels > 1).any() else {}
        figures |= {"GrabCut's IoU": overlap(grabcut(photo), labels)} if peer else {}
        for name, value in figures.items():
            found[name].append(value)
    return {name: float(np.mean(values)) for name, values in found.items()}


def report_speed(folder, model):
    photo = Image.open(min((folder / "large").iterdir()))
    with tempfile.TemporaryDirectory() as scratch:
        for size in SIZES:
            photo.resize(size).save(path := Path(scratch, "photo.jpg"), quality=95)
            for call in ("model.edit(photo, 'blue')", "model.cutout(photo)"):
                command = [sys.executable, "-c", TIMED.format(call=call), model, path]
                took = measure(command, Path(scratch))
                print(f"{size} {call}: {float(took.out):.2f} s, {took.gigabytes:.2f} GB")
    started = time.perf_counter()
    grabcut(photo.resize(SIZES[0]))  # it takes too long at the other
    print(f"{SIZES[0]} GrabCut: {time.perf_counter() - started:.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--only", nargs="+", choices=["masks", "speed"], default=["masks", "speed"])
    parser.add_argument("--tuning", action="store_true")
    given = parser.parse_args()
    print(machine())
    if "masks" in given.only:
        chosen = list(labelled(given.folder, given.tuning))
        for figure, mean in scores(diptych.load(given.model), chosen, not given.tuning).items():
            print(f"{figure}: {mean:.3f} over {len(chosen)} photos")
    if "speed" in given.only:
        report_speed(given.folder, given.model)
