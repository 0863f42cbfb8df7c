"""Safetensors files that are written atomically, notice damage, and load strictly."""

import hashlib
import json
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch
from torch import Tensor

from diptych.io.files import write_bytes
from diptych.runtime.errors import ModelError

_KEY = "diptych"  # a single key, because safetensors orders several differently on each write
_MEND = "Restore it from a copy, or make it again."


def _checksum(tensor: Tensor) -> int:
    """CRC-32 of a CPU tensor's values."""
    return zlib.crc32(tensor.contiguous().view(-1).view(torch.uint8).numpy().data)


def fingerprint(tensors: Mapping[str, Tensor]) -> str:
    """A hash of the names and the values of `tensors`."""
    sums = "".join(f"{name}={_checksum(tensors[name].cpu())};" for name in sorted(tensors))
    return hashlib.sha256(sums.encode()).hexdigest()[:32]


def write_tensors(path: Path, tensors: Mapping[str, Tensor], notes: Any = None) -> None:
    """Store `tensors` with their checksums and a JSON document of `notes`."""
    stored = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    header = {"notes": notes, "crc32": {name: _checksum(t) for name, t in stored.items()}}
    write_bytes(path, safetensors.torch.save(stored, {_KEY: json.dumps(header, sort_keys=True)}))


def read_tensors(
    path: Path, like: Mapping[str, Tensor] | None = None
) -> tuple[dict[str, Tensor], Any]:
    """The tensors and notes in a file. With `like`, names and shapes must be exactly those."""
    with _opened(path) as (file, header):
        tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
    if like is not None:
        check_fit(path, tensors, like)
    for name, expected in header.get("crc32", {}).items():
        if name not in tensors:
            raise ModelError(f"{path} is damaged: tensor '{name}' is missing. {_MEND}")
        if _checksum(tensors[name]) != expected:
            raise ModelError(f"{path} is damaged: tensor '{name}' fails its checksum. {_MEND}")
    for name, tensor in tensors.items():
        if not tensor.isfinite().all():
            raise ModelError(f"{path} is damaged: tensor '{name}' is not finite. {_MEND}")
    return tensors, header.get("notes")


def read_notes(path: Path) -> Any:
    """The notes alone."""
    with _opened(path) as (_, header):
        return header.get("notes")


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, dict[str, Any]]]:
    if not path.is_file():
        raise ModelError(f"{path} is missing. {_MEND}")
    try:
        with safetensors.safe_open(path, "pt") as file:
            yield file, json.loads((file.metadata() or {}).get(_KEY, "{}"))
    except (safetensors.SafetensorError, ValueError) as error:
        raise ModelError(f"{path} is damaged ({error}). {_MEND}") from None


def check_fit(path: Path, tensors: Mapping[str, Tensor], like: Mapping[str, Tensor]) -> None:
    """Refuse the tensors of `path` unless their names and shapes are exactly those of `like`."""
    faults = [f"tensor '{name}' is missing" for name in like if name not in tensors]
    for name, tensor in tensors.items():
        if name not in like:
            faults.append(f"it has an extra tensor, '{name}'")
        elif tensor.shape != like[name].shape:
            found, wanted = list(tensor.shape), list(like[name].shape)
            faults.append(f"tensor '{name}' has shape {found}, not {wanted}")
    if faults:
        raise ModelError(f"{path} does not fit its config: {faults[0]}. {_MEND}")
