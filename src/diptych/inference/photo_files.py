"""The files of `edit` and `cutout`: which photos are read, and where their results go."""

import io
import itertools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from PIL import Image

from diptych.data.tree import Tree
from diptych.inference.arguments import listed
from diptych.inference.outputs import Written, check_parents, save_if_new, save_png, signed, slug
from diptych.inference.prompts import check_count
from diptych.inference.signatures import is_own_picture, picture_signature
from diptych.io.files import atomic
from diptych.io.images import SUFFIXES, decode
from diptych.runtime.errors import DataError, OccupiedError, UsageError
from diptych.runtime.progress import say, track

_LOSSY = {".jpg": "JPEG", ".jpeg": "JPEG", ".webp": "WEBP"}
_LONGEST_SIDE = {"JPEG": 65_500, "WEBP": 16_383}
_OPAQUE = "A JPEG has no transparency. Write a .png or a .webp."
_QUALITY = 95
_LONGEST_NAME, _LONGEST_LABEL = 150, 40  # bytes


def photos_in(names: Sequence[str], out: Path) -> list[str]:
    """The files that are named, and the pictures within any folders but for earlier results."""
    found: list[str] = []
    for name in listed(names):
        found += _within(Path(name), out) if Path(name).is_dir() else [name]
    if not found:
        raise DataError(f"There are no pictures in {names[0]}. Give a folder that holds some.")
    check_count(len(found))
    return found


def _within(folder: Path, out: Path) -> list[str]:
    if folder.resolve() == out.resolve():
        raise UsageError(f"{out} is both read and written. Give --out another folder.")
    tree, results = Tree(folder), out.resolve()
    for name, reason in tree.unreadable.items():
        say(f"Cannot read {folder / name}: {reason}.")
    paths = [tree[name] for name in tree.pictures]
    if folder.resolve().is_relative_to(results):
        return paths
    return [path for path in paths if not Path(path).resolve().is_relative_to(results)]


class PhotoOutput:
    """A folder, in which nothing is replaced, or one picture file. It is checked before any work.

    In a folder, a result has its photo's name and then the words of the prompt.
    """

    def __init__(
        self, path: Path, photos: Sequence[str], prompt: str | None, mask: Path | None, force: bool
    ) -> None:
        check_parents(path)
        self.path, self._ending = path, path.suffix.lower()
        self._label = slug(prompt or "cutout", _LONGEST_LABEL)
        self._single = self._ending in SUFFIXES and not path.is_dir()
        if self._ending not in (".png", *_LOSSY) and (self._single or path.is_file()):
            raise UsageError(f"Cannot write to {path}. Give a .png, a .jpg, a .webp, or a folder.")
        if not self._single:
            return
        if len(photos) > 1:
            raise UsageError(f"There are {len(photos):,} pictures. Give --out a folder for them.")
        if not prompt and _LOSSY.get(self._ending) == "JPEG":
            raise UsageError(_OPAQUE)
        inputs = (Path(photos[0]), mask)
        if path.exists() and any(
            given and given.exists() and path.samefile(given) for given in inputs
        ):
            raise UsageError(f"{path} is an input, which is never replaced. Choose another name.")
        if path.exists() and not (force or is_own_picture(path)):
            raise OccupiedError(path, "is not marked as Diptych's")

    def write_all(
        self, photos: Sequence[str], work: Callable[[str], Image.Image]
    ) -> tuple[list[Written], dict[str, str]]:
        """The results of `work`, one at a time. A bad photo among several is named and skipped, and
        is given with its reason."""
        written, skipped = [], dict[str, str]()
        for photo in track(photos, "Editing"):
            try:
                result = work(photo)
            except DataError as error:
                if len(photos) == 1:
                    raise
                say(skipped.setdefault(photo, str(error)))
            else:
                notes = result.info
                written.append((self._write(result, photo), notes))
                del result  # or it would stay in memory beside the next
        return written, skipped

    def _write(self, result: Image.Image, photo: str) -> Path:
        if self._single and self._ending in _LOSSY:
            self._write_lossy(result)
            return self.path
        result = signed(result)
        if self._single:
            save_png(result, self.path)
            return self.path
        self.path.mkdir(parents=True, exist_ok=True)
        stem = Path(photo).stem.encode(errors="replace")[:_LONGEST_NAME].decode(errors="ignore")
        endings = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
        paths = (self.path / f"{stem}-{self._label}{ending}.png" for ending in endings)
        return next(path for path in paths if not path.exists() and save_if_new(result, path))

    def _write_lossy(self, result: Image.Image) -> None:
        kind = _LOSSY[self._ending]
        if max(result.size) > _LONGEST_SIDE[kind]:
            raise UsageError(f"The picture is too long for a {self._ending}. Write a .png.")
        if kind == "JPEG" and result.mode == "RGBA":
            if any(result.getchannel("A").histogram()[:255]):
                raise UsageError(_OPAQUE)
            result = result.convert("RGB")
        options: dict[str, Any] = {"format": kind, "quality": _QUALITY, "subsampling": 0}
        if kind == "JPEG":  # whose signature is of the pixels as they will be read
            result.save(trial := io.BytesIO(), **options)
            options["comment"] = picture_signature(decode(trial, whole=True))
        with atomic(self.path) as partial:
            result.save(partial, **options)
