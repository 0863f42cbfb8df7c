"""Writing a site so that it replaces only what an earlier export wrote, and nobody has edited."""

import json
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from diptych.io.files import atomic, write_bytes
from diptych.runtime.errors import OccupiedError

MANIFEST, _KIND = "site.json", "Diptych web export"


def check_free(folder: Path, names: Iterable[str]) -> None:
    """Refuse if a file that is not an export's stands at one of these names."""
    earlier = _earlier_files(folder)
    if earlier is None and (folder / MANIFEST).exists():
        raise OccupiedError(folder / MANIFEST)
    for name in names:
        if not (path := folder / name).exists():
            continue
        if not earlier or name not in earlier:
            raise OccupiedError(path)
        if not _is_unedited(path, earlier[name]):
            raise OccupiedError(path, "has been edited since it was exported")


def write_site(folder: Path, files: Mapping[str, bytes], described: dict[str, Any]) -> list[Path]:
    """The earlier files go first and the manifest comes next, so that it lists all that is there
    even if the export is stopped. The page comes last."""
    for name, entry in (_earlier_files(folder) or {}).items():
        path = folder / name
        if path.resolve().is_relative_to(folder.resolve()) and _is_unedited(path, entry):
            path.unlink()
    entries = {name: _entry(content) for name, content in files.items()}
    manifest = {"kind": _KIND, **described, "files": entries}
    write_bytes(folder / MANIFEST, json.dumps(manifest).encode())
    for name in sorted(files, key="index.html".__eq__):
        with atomic(folder / name, durable=False) as partial:
            partial.write_bytes(files[name])
    return [folder / name for name in [*files, MANIFEST]]


def _entry(content: bytes) -> dict[str, int]:
    return {"bytes": len(content), "crc32": zlib.crc32(content)}


def _is_unedited(path: Path, entry: object) -> bool:
    return path.is_file() and _entry(path.read_bytes()) == entry


def _earlier_files(folder: Path) -> dict[str, object] | None:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        return dict(manifest["files"]) if manifest["kind"] == _KIND else None
    except OSError, ValueError, TypeError, KeyError, RecursionError:
        return None
