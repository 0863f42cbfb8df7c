"""Make the pictures that the pretrained start learns from. See docs/method.md.

    python models/start_pictures.py CLOTHING/train /usr/share/openclipart/png OUT

The photographs are CC0 and the clip art is in the public domain, so a model that grows from the
start owes them nothing. Some of the pictures are views of the photographs in other colours. The
rest are collages, in which clip art takes its light and its texture from the photographs.
"""

import argparse
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter

SIDE, WORKING = 64, 128
THINGS = [
    "animals",
    "buildings",
    "containers",
    "decorations",
    "electronics",
    "food",
    "people",
    "plants",
    "recreation",
    "shapes",
    "tools",
    "transportation",
]
"""The clip art's folders that show things, and not signs or screens."""

MOST_PIXELS = 4_000_000


@cache
def files_in(photos, clip_art):
    """The photographs, and the clip art with odds that keep large folders from crowding out."""
    things = sorted(path for name in THINGS for path in (clip_art / name).rglob("*.png"))
    sizes = Counter(path.parent for path in things)
    odds = np.array([sizes[path.parent] ** -0.7 for path in things])
    return sorted(photos.glob("*/*.jpg")), things, odds / odds.sum()


@cache
def photograph(path):
    return Image.open(path).convert("RGB")


@cache
def cut_out(path):
    """Clip art with no margin, or None if it is huge, a box, or mostly lines."""
    try:
        picture = Image.open(path)
    except Image.DecompressionBombError:
        return None
    if picture.width * picture.height > MOST_PIXELS:
        return None
    picture = picture.convert("RGBA")
    picture = picture.crop(picture.getbbox())
    picture.thumbnail((WORKING, WORKING))
    return picture if 0.2 < np.mean(picture.getchannel("A")) / 255 < 0.93 else None


class Collage:
    """The random choices of one picture. Colours are floats from 0 to 1."""

    def __init__(self, photos, clip_art, seed):
        self.photos, self.things, self.odds = files_in(photos, clip_art)
        self.random = np.random.default_rng(seed)

    def chance(self, share):
        return self.random.random() < share

    def view(self, least, most):
        """A square of a photograph, with so much of its shorter side, and the photograph's kind."""
        path = self.photos[self.random.integers(len(self.photos))]
        picture = photograph(path)
        side = min(picture.size) * self.random.uniform(least, most)
        x, y = (np.array(picture.size) - side) * self.random.random(2)
        picture = picture.resize((WORKING, WORKING), box=(x, y, x + side, y + side))
        pixels = np.rot90(np.asarray(picture) / 255, self.random.integers(4))
        return pixels, path.parent.name

    def tinted(self, pixels):
        """With its light and shade in two new colours."""
        light = pixels.mean(2, keepdims=True)
        light = (light - light.min()) / (np.ptp(light) + 0.05)
        pale = self.random.beta(0.7, 0.7, 3)
        pale = pale / pale.max() ** self.random.random()
        dark = self.random.uniform(0, 0.7) * (pale + self.random.random(3) * self.chance(0.5)) / 2
        return dark + light * (pale - dark)

    def recoloured(self, pixels):
        grey = pixels.mean(2, keepdims=True)
        colour = (pixels - grey)[..., self.random.permutation(3)] * self.random.uniform(0.6, 1.5)
        return (grey + colour).clip(0, 1)

    def thing(self):
        while True:
            path = self.things[self.random.choice(len(self.things), p=self.odds)]
            if picture := cut_out(path):
                return picture, path.parent.name.replace("_", " ")

    def paste(self, ground, thing, paint, size, spread):
        """`thing`, lit like a fold of cloth and with a shadow. `paint` gives it its colours."""
        pixels = np.asarray(thing) / 255
        pixels = np.dstack([paint(pixels[..., :3]), pixels[..., 3]])
        thing = as_picture(pixels).rotate(self.random.normal(0, 35), Image.BICUBIC, expand=True)
        thing = thing.resize([max(round(side * size), 1) for side in thing.size])
        corner = (WORKING - np.array(thing.size)) / 2 + spread * self.random.uniform(-64, 64, 2)
        layer = Image.new("RGBA", (WORKING, WORKING))
        layer.paste(thing, tuple(corner.astype(int)))
        colour, alpha = np.split(np.asarray(layer) / 255, [3], 2)
        folds = self.view(0.3, 0.9)[0].mean(2, keepdims=True)
        colour = colour * (1 + self.random.uniform(0.05, 0.25) * standardised(folds))
        shadow = np.asarray(layer.getchannel("A").filter(ImageFilter.GaussianBlur(5)))[..., None]
        ground = ground * (1 - self.random.uniform(0, 0.6) * shadow / 255)
        return (ground + alpha * (colour - ground)).clip(0, 1)

    def painter(self):
        """One way to colour things, so that several of them match."""
        if self.chance(0.3):
            return lambda pixels: pixels
        ramp = self.tinted(np.linspace(0, 1, 256)[None, :, None])[0]
        return lambda pixels: ramp[(255 * (0.25 + 0.75 * standard_light(pixels))).astype(int)]

    def ground(self):
        pixels = self.view(0.1, 0.8)[0]
        pixels = self.tinted(pixels) if self.chance(0.5) else self.recoloured(pixels)
        if self.chance(0.6):  # clutter
            thing, paint = self.thing()[0], self.painter()
            for _ in range(self.random.integers(4, 14)):
                pixels = self.paste(pixels, thing, paint, self.random.uniform(0.2, 0.8), 1)
        blur = ImageFilter.GaussianBlur(self.random.exponential(1.5))
        grey = pixels.mean(2, keepdims=True)
        pixels = (grey + self.random.random() * (pixels - grey)) * self.random.uniform(0.5, 1.3)
        return np.asarray(as_picture(pixels.clip(0, 1)).filter(blur)) / 255

    def picture(self):
        """With the kind of thing that it shows."""
        if self.chance(0.3):
            pixels, kind = self.view(0.6, 1)
            return (self.recoloured(pixels) if self.chance(0.7) else pixels), kind
        pixels, (thing, kind), paint = self.ground(), self.thing(), self.painter()
        count = self.random.choice([1, 1, 1, 2, 3, 6])
        for _ in range(count):
            size = self.random.uniform(0.65, 1.15) / count**0.35
            pixels = self.paste(pixels, thing, paint, size, 0.2 if count == 1 else 0.65)
        return pixels, kind


def standardised(values):
    return (values - values.mean()) / (values.std() + 0.02)


def standard_light(pixels):
    """The lightness from 0 to 1, stretched so that even a dark thing shows its new colour."""
    light = pixels.mean(2)
    return (light + 0.1) / (light.max() + 0.1)


def as_picture(pixels):
    return Image.fromarray((255 * pixels).round().astype(np.uint8))


def make(photos, clip_art, out, seed):
    pixels, kind = Collage(photos, clip_art, seed).picture()
    (out / kind).mkdir(parents=True, exist_ok=True)
    as_picture(pixels).resize((SIDE, SIDE), Image.LANCZOS).save(out / kind / f"{seed}.png")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("photos", "clip_art", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--count", type=int, default=24_000)
    given = parser.parse_args()
    job = partial(make, given.photos, given.clip_art, given.out)
    with ProcessPoolExecutor() as pool:
        list(pool.map(job, range(given.count), chunksize=50))


if __name__ == "__main__":
    main()
