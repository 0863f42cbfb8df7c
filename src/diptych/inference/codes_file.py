"""Codes on disk: a safetensors file with `style` and `content`, one row a picture.

Codes mean something only to the model that made them, so the file has that model's fingerprint.
"""

from collections.abc import Sequence
from pathlib import Path

from diptych.config.versions import FORMAT_VERSION, upgraded
from diptych.io.tensor_files import read_tensors, write_tensors
from diptych.networks.base import Codes
from diptych.runtime.errors import ModelError, OccupiedError


def write_codes(path: Path, codes: Codes, model: str, names: Sequence[str], force: bool) -> None:
    """Store `codes`, with their pictures' file names. Only `force` replaces other kinds of file."""
    if path.exists() and not force:
        try:
            read_codes(path)
        except ModelError:
            raise OccupiedError(path, "is no codes file") from None
    pictures = [Path(str(name)).name for name in names]
    notes = {"format_version": FORMAT_VERSION, "model": model, "pictures": pictures}
    write_tensors(path, codes._asdict(), notes)


def read_codes(path: Path) -> tuple[Codes, str | None]:
    """The codes in a file, and the fingerprint of the model that made them."""
    tensors, notes = read_tensors(path)
    notes = upgraded(notes, path, "codes file")
    if tensors.keys() != set(Codes._fields):
        raise ModelError(f"{path} is not a Diptych codes file. Check the path.")
    return Codes(**tensors), notes.get("model")
