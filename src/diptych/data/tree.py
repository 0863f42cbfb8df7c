"""The files of a data set's folder, listed once. Readers reach no file that is not in the list."""

import json
import os
import posixpath
import unicodedata
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from diptych.config import DataOptions
from diptych.config.versions import RUN_MANIFEST, STUDY_MANIFEST
from diptych.io.files import LITTER, RUN_LOCK
from diptych.io.images import SUFFIXES

_MANIFEST_KEYS = {RUN_MANIFEST: "settings", STUDY_MANIFEST: "scale"}


class Tree:
    """Maps names (relative, forward slashes, composed accents) to paths, in sorted order."""

    def __init__(
        self, root: Path, chosen: str | None = None, options: DataOptions | None = None
    ) -> None:
        self.root = root
        self.options = options or DataOptions()
        self.chosen = chosen and portable(chosen)
        """The name of the file that the user gave in place of the folder."""
        self.unreadable: dict[str, str] = {}
        """The folders that could not be listed, with the reason."""
        self._links: set[str] = set()
        self.files = dict(sorted(self._walk(str(root), "", (root.resolve(),))))

    def __contains__(self, name: str) -> bool:
        return name in self.files

    def __getitem__(self, name: str) -> str:
        return self.files[name]

    def forget(self, file: Path) -> None:
        """Take a file off the list, unless it was given in place of the folder."""
        name = self.locate(str(file.parent.resolve() / file.name))
        if name and name != self.chosen:
            self.files.pop(name, None)

    def ending(self, *suffixes: str) -> list[str]:
        """The names with one of these lower-case endings, in any case."""
        return [name for name in self.files if name.lower().endswith(suffixes)]

    def named(self, basename: str) -> list[str]:
        """The files of this name, in any folder."""
        return [name for name in self.files if name == basename or name.endswith(f"/{basename}")]

    @cached_property
    def pictures(self) -> list[str]:
        """The names that end like a picture's."""
        return self.ending(*SUFFIXES)

    def is_linked(self, name: str) -> bool:
        """Whether a file, or a folder above it, is a symbolic link."""
        while self._links and name and name not in self._links:
            name = posixpath.dirname(name)
        return name in self._links

    def locate(self, written: str, folder: str = "") -> str | None:
        """The name for a path that a file in `folder` gives, or None if it leads outside.

        Only the spelling is judged: the name need not exist.
        """
        path = unicodedata.normalize("NFC", written.strip()).replace("\\", "/")
        if path.startswith("/") or path[1:3] == ":/":
            path = posixpath.normpath(path)
            return next((path[len(r) :] for r in self._roots if path.startswith(r)), None)
        name = posixpath.normpath(posixpath.join(folder, path))
        return None if leaves_folder(name) else name

    @cached_property
    def _roots(self) -> list[str]:
        spellings = (self.root.absolute(), self.root.resolve())
        return [portable(root.as_posix()).rstrip("/") + "/" for root in spellings]

    def _walk(self, folder: str, prefix: str, above: tuple[Path, ...]) -> Iterator[tuple[str, str]]:
        """Yield (name, path) of the files under `folder`. `above` holds where the walk has led."""
        try:
            entries = list(os.scandir(folder))
        except OSError as error:
            self.unreadable[prefix or "./"] = str(error.strerror).lower()
            return
        if prefix and any(map(_marks_run, entries)):
            return  # a run that is kept inside its own data must not add its previews to that data
        for entry in entries:
            if is_litter(entry.name):
                continue
            name = prefix + portable(entry.name)
            if entry.is_symlink():
                self._links.add(name)
                if not os.path.exists(entry.path):  # noqa: PTH110
                    yield name, entry.path  # so that a broken link to a picture is reported
                    continue
            if entry.is_file():
                yield name, entry.path
            elif entry.is_dir():
                real = Path(entry.path).resolve()
                if not any(earlier.is_relative_to(real) for earlier in above):  # links can circle
                    yield from self._walk(entry.path, f"{name}/", (*above, real))


def _marks_run(entry: os.DirEntry[str]) -> bool:
    """Whether a file marks a run or a study of diptych's. Others write `run.json` too."""
    if entry.name not in _MANIFEST_KEYS:
        return entry.name == RUN_LOCK
    try:
        keys = {"format_version", _MANIFEST_KEYS[entry.name]}
        return entry.is_file() and json.loads(Path(entry.path).read_bytes()).keys() >= keys
    except OSError, ValueError, AttributeError, RecursionError:
        return False


def leaves_folder(path: str) -> bool:
    """Whether a path from an archive or an index could lead outside its folder, on any system."""
    path = path.replace("\\", "/")
    return path.startswith("/") or path[1:3] == ":/" or ".." in path.split("/")


def portable(name: str) -> str:
    """A file name as it reads on every system and in every locale."""
    if name.isascii():
        return name
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="backslashreplace"))


def stem(name: str) -> str:
    """A name without its ending, but with its folders."""
    return posixpath.splitext(name)[0]


def is_litter(basename: str) -> bool:
    """Whether a file or folder is hidden, or one that a file manager left behind."""
    return basename.startswith(".") or basename.lower() in LITTER
