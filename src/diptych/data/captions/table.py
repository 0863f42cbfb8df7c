"""The table of captions that the user corrects, written so that it reads back as it was."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from diptych.data.captions.making import folders_of
from diptych.data.dataset import Example
from diptych.data.formats.delimited import guarded, write_delimited
from diptych.data.readers.columns import captions_in
from diptych.data.splits import FolderSplits, folder_path, with_held_out
from diptych.io import files
from diptych.runtime.errors import OccupiedError


def table_of(examples: Sequence[Example]) -> bytes:
    """A row for each caption. A `label` or a `split` is added only if the paths do not give it."""
    names = [example.name for example in examples]
    folders, splits = folders_of(names), FolderSplits(names)
    by_path = with_held_out([replace(e, split=splits.of(e.name) or "train") for e in examples])
    extra = ["label"] * any(
        e.label and e.label != folders[folder_path(e.name)].label for e in examples
    )
    extra += ["split"] * any(a.split != b.split for a, b in zip(examples, by_path, strict=True))
    rows = (
        [_path(e.name), _text(caption), *(guarded(getattr(e, column) or "") for column in extra)]
        for e in examples
        for caption in e.captions
    )
    return write_delimited([["file_name", "text", *extra], *rows])


def is_untouched(path: Path) -> bool:
    """Whether a file is as `write_table` left it. The cache knows, so the table needs no mark."""
    return _receipt(files.file_digest(path)).exists()


def require_replaceable(path: Path, content: bytes | None = None) -> None:
    """Refuse to lose a file, unless it is an untouched table or has this very content."""
    if path.exists() and not is_untouched(path) and path.read_bytes() != content:
        raise OccupiedError(path, "has been changed or is not Diptych's")


def write_table(path: Path, content: bytes) -> None:
    files.write_bytes(_receipt(hashlib.sha256(content).hexdigest()), b"")
    files.write_bytes(path, content)


def _receipt(digest: str) -> Path:
    return files.cache_folder() / "tables" / digest


def _path(name: str) -> str:
    """With ./ in front, a name is no formula, keeps its spaces, and is still a path."""
    return name if guarded(name).lstrip() == name else f"./{name}"


def _text(caption: str) -> str:
    """A caption that would read as a list of captions goes into one."""
    listed = caption.startswith("[") and captions_in(caption) != (caption,)
    return json.dumps([caption], ensure_ascii=False) if listed else guarded(caption)
