"""Codes on disk: a safetensors file with `style` and `content`, one row a picture.

Codes mean something only to the model that made them, so the file has that model's fingerprint.
"""

from collections.abc import Sequence
from pathlib import Path

from diptych.errors import ModelError, UsageError
from diptych.formats import FORMAT_VERSION, check_version
from diptych.networks.base import Codes
from diptych.tensor_files import read_tensors, write_tensors


def write_codes(path: Path, codes: Codes, model: str, names: Sequence[str]) -> None:
    """Store `codes`, with the names of their pictures. No other kind of file is replaced."""
    if path.exists():
        try:
            read_codes(path)
        except ModelError:
            raise UsageError(f"{path} exists and is no codes file. Choose another name.") from None
    notes = {"format_version": FORMAT_VERSION, "model": model, "pictures": list(map(str, names))}
    write_tensors(path, codes._asdict(), notes)


def read_codes(path: Path) -> tuple[Codes, str | None]:
    """The codes in a file, and the fingerprint of the model that made them."""
    tensors, notes = read_tensors(path)
    check_version(notes, path, "codes file")
    if tensors.keys() != set(Codes._fields):
        raise ModelError(f"{path} is not a Diptych codes file. Check the path.")
    return Codes(**tensors), notes.get("model")
