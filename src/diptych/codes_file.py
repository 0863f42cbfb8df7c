"""Codes on disk: a safetensors file with `style` and `content`, one row a picture."""

from collections.abc import Sequence
from pathlib import Path

from diptych.errors import ModelError, UsageError
from diptych.formats import FORMAT_VERSION, check_version
from diptych.networks.base import Codes
from diptych.tensor_files import read_tensors, write_tensors


def save_codes(codes: Codes, path: str | Path, names: Sequence[str] = ()) -> None:
    """Store `codes`, with the names of their pictures. No other kind of file is replaced."""
    if Path(path).exists():
        try:
            load_codes(path)
        except ModelError:
            raise UsageError(
                f"{path} exists and is not a codes file. Choose another name."
            ) from None
    notes = {"format_version": FORMAT_VERSION, "pictures": list(names)}
    write_tensors(Path(path), codes._asdict(), notes)


def load_codes(path: str | Path) -> Codes:
    """Open what `save_codes` or `diptych encode` stored."""
    tensors, notes = read_tensors(Path(path))
    check_version(notes, Path(path), "codes file")
    if tensors.keys() != set(Codes._fields):
        raise ModelError(f"{path} is not a Diptych codes file. Check the path.")
    return Codes(**tensors)
