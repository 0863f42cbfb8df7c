"""Editing photos with a model: it finds their subjects, and says where the parts lie."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from PIL import Image

from diptych.editing.finder import Finder
from diptych.editing.matting import Matte
from diptych.editing.photo import Photo
from diptych.editing.points import Point, Points, read_points
from diptych.editing.recolouring import painter
from diptych.editing.selecting import Selection, masked_by, read_mask
from diptych.editing.wishes import Wish, read_wish
from diptych.inference.arguments import check_within
from diptych.inference.generation import named
from diptych.inference.model_folder import has_finder
from diptych.inference.model_names import FINDER
from diptych.inference.parts import find_part
from diptych.inference.prompts import check_prompt
from diptych.inference.runner import CONTENT_NOISE, noise
from diptych.inference.words.english import FILLERS, NO_SHAPES
from diptych.io.files import cache_folder, cache_key
from diptych.io.images import PictureLike, read
from diptych.runtime.errors import DataError, ModelError, UsageError
from diptych.runtime.progress import say

if TYPE_CHECKING:
    from diptych.inference.model import Model

_DRAWINGS, _DRAWING_PATCHES = 24, 100
_MOST_NAMED = 6


@dataclass(frozen=True)
class Request:
    """The checked arguments of `edit`, or without a `wish`, of `cutout`."""

    wish: Wish | None
    at: Sequence[Point] = ()
    not_at: Sequence[Point] = ()
    mask: Image.Image | None = None
    strength: float = 1.0

    @classmethod
    def read(
        cls,
        prompt: str | None,
        at: Points | None,
        not_at: Points | None,
        mask: PictureLike | None = None,
        strength: float = 1.0,
    ) -> Request:
        check_prompt(prompt)
        check_within("strength", strength, 1)
        on, off = read_points(at), read_points(not_at)
        if mask is not None and (on or off):
            raise UsageError("A mask is used as it is, so points cannot correct it. Give one kind.")
        if both := set(on) & set(off):
            raise UsageError(f"The point {min(both)} is both on and off the subject. Keep one.")
        wish = None if prompt is None else read_wish(prompt)
        return cls(wish, on, off, None if mask is None else read_mask(mask), strength)

    @property
    def unused_words(self) -> list[str]:
        """Those that may ask for a shape or a pattern."""
        others = self.wish.others if self.wish else []
        return [word for word in others if word not in FILLERS | NO_SHAPES]

    @property
    def remarks(self) -> Iterator[str]:
        """What the prompt asks for that editing cannot do."""
        if words := ", ".join(f'"{word[:40]}"' for word in self.unused_words[:_MOST_NAMED]):
            yield f"Editing changes only colours. The subject keeps its shape, despite {words}."
        if self.wish and self.wish.ground:
            yield "Editing leaves the background as it is. For another one, use a cut-out."


class Editor:
    """A result's `info` has `subject`, which says if one was found, and may have a `remark`."""

    request = Request.read

    def __init__(self, model: Model) -> None:
        self._model = model

    def results(self, pictures: Sequence[PictureLike], request: Request) -> list[Image.Image]:
        for remark in request.remarks:
            say(remark)
        return [self.result(picture, request) for picture in pictures]

    def result(self, picture: PictureLike, request: Request) -> Image.Image:
        """Any remark is printed, with the picture's name."""
        selection = self.select(image := read(picture, alpha=True, whole=True))
        source = named("source", picture)
        name = source.get("source", "The picture")
        try:
            result = self.apply(selection, request, image)
        except DataError as error:
            raise DataError(f"{name}: {error}") from None
        result.info |= source.items()
        if remark := result.info.get("remark"):
            say(f"{name}: {remark}")
        return result

    def select(self, image: Image.Image) -> Selection:
        return Selection(Photo(image, self._model.device), lambda: self.finder)

    def apply(
        self, selection: Selection, request: Request, image: Image.Image | None = None
    ) -> Image.Image:
        """`render`, of a copy of the photo unless an `image` is given."""
        photo, mask = selection.photo, request.mask
        matte = masked_by(photo, mask) if mask else selection.matte(request.at, request.not_at)
        return self.render(photo, matte, request, image or photo.image.copy())

    def render(
        self, photo: Photo, matte: Matte | None, request: Request, image: Image.Image
    ) -> Image.Image:
        """Turn an `image` of the photo, at any size, into the result. It is changed in place."""
        notes: dict[str, Any] = {"prompt": request.wish.prompt} if request.wish else {}
        if not matte:
            image = image if request.wish else image.convert("RGBA")
            notes["remark"] = (
                "It has no subject that this model knows, so it is left as it is. Use a model "
                "that learned from such pictures, or mark a point on the subject."
            )
        elif wish := request.wish:
            subject = matte.mask * photo.opacity
            parts = [(c, find_part(self._model, photo, subject, c.part)) for c in wish.parts]
            placed = [(colour.oklab, part) for colour, part in parts if part is not None]
            main = wish.main.oklab if wish.main else None
            paint = painter(photo, matte, main, placed, request.strength)
            matte.repaint(image, partial(paint, image.size))
            if names := " or ".join(f'"{colour.name}"' for colour, part in parts if part is None):
                notes["remark"] = f"This model cannot tell where {names} goes, so it is left out."
        else:
            matte.clear_ground(image)
        image.info = {"subject": bool(matte)}
        image.info.update(notes.items())
        return image

    @cached_property
    def finder(self) -> Finder:
        """The one in the model's folder, or else one that is learned from its own drawings."""
        model = self._model
        if model.path and has_finder(model.path):
            return Finder.read(model.path / FINDER)
        path = cache_folder() / "finders" / f"{cache_key(model.fingerprint)}.safetensors"
        with suppress(ModelError):
            return Finder.read(path)
        say("This model has no subject finder, so it learns a weaker one from its own drawings.")
        contents = noise(range(_DRAWINGS), CONTENT_NOISE, model.networks.content_size)
        contents = model.networks.any_content(contents)
        drawings = model.decode(model.sample_styles(range(_DRAWINGS), content=contents), contents)
        finder = Finder.learn(drawings, model.device, _DRAWING_PATCHES)
        with suppress(OSError):
            finder.write(path)
        return finder
