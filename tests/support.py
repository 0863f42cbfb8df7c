"""Tiny data and tiny runs for the tests."""

import hashlib
import subprocess
import sys

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image

import diptych
from diptych.data import garden
from diptych.metrics import extractors
from diptych.recipes.registry import BUILT_IN

RECIPES = [spec.name for spec in BUILT_IN]
TINY = {"networks.width": 16, "train.batch": 4, "train.align_steps": 2}
NARROW = {"networks.width": 16, "train.batch": 4, "size": 32}
"""For the paper's recipes."""

TINY_FLAGS = [word for name, value in TINY.items() for word in ("--set", f"{name}={value}")]


SMALL_SAVES = """
from diptych.training import tracker, validation
validation._SAMPLES, tracker._CALIBRATION, tracker._LAST_CALIBRATION = 12, 8, 24
"""
"""Code to run first. At their real size, saves take most of a tiny run's time."""


class Thumbnail(extractors.Classifier):
    """A quick extractor, for the tests that are about all that surrounds one."""

    preparation = "4×4"
    pictures_seen = 0

    def __init__(self, device):
        super().__init__(device)
        self.identity = {"repo": "thumbnail", "fingerprint": "0"}
        self.head = torch.nn.Linear(51, 51, bias=False)
        self.head.weight.data = 5 * torch.eye(51)

    def _features(self, pictures):
        Thumbnail.pictures_seen += len(pictures)
        return torch.cat([F.adaptive_avg_pool2d(pictures, 4).flatten(1), pictures.amax((2, 3))], 1)


def write_folder(folder, count, start=0, side=64, caption=None):
    """Garden pictures with sidecar captions."""
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(start, start + count):
        scene = garden.random_scene(number)
        Image.fromarray(garden.draw(scene, side)).save(folder / f"{number:04d}.png")
        text = caption or "\n".join(scene.captions[:2])
        (folder / f"{number:04d}.txt").write_text(text, encoding="utf-8")
    return folder


def sprite(width, height, seed=0):
    """Pixel art: an oval of speckles in four colours, on a clear ground."""
    palette = np.uint8(
        [(200, 30, 40, 255), (250, 250, 245, 255), (30, 30, 60, 255), (40, 160, 90, 255)]
    )
    pixels = palette[np.random.default_rng(seed).integers(4, size=(height, width))]
    y, x = np.indices((height, width)) + 0.5
    return Image.fromarray(pixels * (np.hypot(x / width - 0.5, y / height - 0.5) < 0.45)[..., None])


def write_pictures(folder, pictures):
    """As PNGs, with sidecar captions."""
    folder.mkdir(parents=True, exist_ok=True)
    for number, picture in enumerate(pictures):
        picture.save(folder / f"{number:04d}.png", compress_level=1)
        (folder / f"{number:04d}.txt").write_text(("a red one", "a green one")[number % 2])
    return folder


def train_tiny(data, out, settings=None, **options):
    return diptych.train(data, out, settings=TINY | (settings or {}), device="cpu", **options)


def train_narrow(data, out, recipe, settings=None, **options):
    settings = NARROW | (settings or {})
    return diptych.train(data, out, recipe=recipe, settings=settings, device="cpu", **options)


def start(*arguments, **options):
    """The command line, in a process of its own."""
    command = [sys.executable, "-m", "diptych", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, text=True, **pipes, **options)


def finish(*arguments, **options):
    """The exit status, stdout and stderr of the command line."""
    process = start(*arguments, **options)
    out, err = process.communicate(timeout=300)
    return process.returncode, out, err


def same(left, right):
    """Whether two lists of pictures agree in every bit."""
    return np.array_equal(np.array(left), np.array(right))


def contents(folder):
    """A hash of each file under a folder."""
    return {
        str(path.relative_to(folder)): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in folder.rglob("*")
        if path.is_file()
    }
