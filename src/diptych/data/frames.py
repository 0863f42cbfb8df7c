"""The form in which a model has its pictures: their shape, their channels and their framing."""

from dataclasses import dataclass, field, replace
from typing import IO

import numpy as np
from PIL import Image

from diptych.config import Config, PictureConfig
from diptych.config.sizes import Shape
from diptych.data import fitting
from diptych.io import images


@dataclass(frozen=True)
class Frame:
    """Pixels are uint8 (rows, columns, `channels`). Alpha is straight, over black where it is 0."""

    width: int
    height: int

    crop: bool = True
    """The paper's framing: a picture is cut to this shape, and has a margin for random crops.
    Otherwise all of it is kept."""

    alpha: bool = False
    pixel_art: bool = False

    zoom: int = 1
    """How many times pixel art is enlarged."""

    exact: bool = field(default=False, repr=False, compare=False)
    """Whether training must not bend the pictures. It has no bearing on how they are read."""

    @classmethod
    def of(cls, config: Config) -> Frame:
        """Whatever `config` still leaves to `auto` is as in the paper."""
        pictures = config.pictures
        pixel_art = pictures.pixel_art == "yes"
        crop = pictures.fit in ("auto", "crop") and not pixel_art
        alpha, exact = pictures.alpha == "keep", pictures.fit == "exact"
        return cls(*config.shape, crop, alpha, pixel_art, pictures.zoom or 1, exact)

    def settled[C: Config](self, config: C) -> C:
        """`config`, with the settings that give this frame."""
        exact = self.exact or config.pictures.fit == "exact"
        pictures = PictureConfig(
            fit="crop" if self.crop else "exact" if exact else "whole",
            alpha="keep" if self.alpha else "white",
            pixel_art="yes" if self.pixel_art else "no",
            zoom=self.zoom,
        )
        return replace(config, size=self.shape.setting, pictures=pictures)

    @property
    def shape(self) -> Shape:
        return Shape(self.width, self.height)

    @property
    def channels(self) -> int:
        return 3 + self.alpha

    @property
    def is_papers(self) -> bool:
        """Whether it is an opaque, cropped square."""
        return self == Frame(self.width, self.width)

    @property
    def outer(self) -> Shape:
        """The shape of a prepared picture, with any margin."""
        return Shape(*(n * 76 // 64 for n in self.shape)) if self.crop else self.shape

    @property
    def inner(self) -> tuple[slice, slice]:
        """The rows and the columns of a prepared picture that lie within the margin."""
        top, left = (self.outer.height - self.height) // 2, (self.outer.width - self.width) // 2
        return slice(top, top + self.height), slice(left, left + self.width)

    def __str__(self) -> str:
        how = "cropped about the centre" if self.crop else "whole"
        how += ", stretched where shapes differ" * (not self.crop and not self.alpha)
        kind = f"pixel art{f' at {self.zoom}×' * (self.zoom > 1)}" if self.pixel_art else how
        return f"{self.width}×{self.height}, {'transparent, ' * self.alpha}{kind}"

    def scaled(self, side: int) -> Frame:
        """The same at the area of a square of that side, unless it is nearly so, or pixel art."""
        near = self.width != self.height and abs(self.shape.side / side - 1) < 0.07
        if self.pixel_art or near:
            return self
        width, height = (round(n * side / self.shape.side) for n in self.shape)
        return replace(self, width=width, height=height)

    def read(self, picture: images.PictureLike, rough: bool = False) -> np.ndarray:
        """A picture as a model is given it, with no margin.

        A file gives just what its PIL image does, unless a `rough` reading will do.
        """
        image = images.read(picture, 2 * max(self.shape) if rough else None, alpha=self.alpha)
        return self._pixels(self._fitted(image, self.shape))

    def decode(self, file: str | IO[bytes]) -> np.ndarray:
        """`fit`, of a picture file."""
        # The resize needs pixels to average.
        return self.fit(images.decode(file, 2 * max(self.outer), alpha=self.alpha))

    def fit(self, image: Image.Image) -> np.ndarray:
        """A decoded picture as it is prepared for training, with any margin."""
        if self.crop and image.size == self.shape:  # so that its centre crop is the picture itself
            lengths = zip(self.inner, reversed(self.outer), strict=True)
            margins = [(inner.start, length - inner.stop) for inner, length in lengths]
            return np.pad(self._pixels(image), [*margins, (0, 0)], mode="reflect")
        return self._pixels(self._fitted(image, self.outer))

    def _fitted(self, image: Image.Image, shape: Shape) -> Image.Image:
        if self.crop:
            return images.resize(fitting.centre_crop(image, self.shape), shape)
        if self.pixel_art:
            sprite = image.convert("RGBA") if self.alpha else image
            return fitting.fit_sprite(sprite, shape, self.zoom)
        return fitting.fit_whole(image, shape)

    def _pixels(self, image: Image.Image) -> np.ndarray:
        if not self.alpha:
            return np.array(image)
        pixels = np.array(image.convert("RGBA"))
        return pixels * (pixels[..., 3:] > 0)
