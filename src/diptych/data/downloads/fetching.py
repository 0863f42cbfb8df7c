"""Fetching one file over HTTP: resumed where it stopped, and kept only if its checksum is right."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPException, IncompleteRead
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from diptych.io.files import file_digest
from diptych.runtime.errors import DataError
from diptych.runtime.progress import bar

_BLOCK = 1 << 16
_TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Remote:
    """A published file."""

    address: str
    checksum: str
    """In hexadecimal: an MD5 of 32 digits or a SHA-256 of 64, whichever was published."""

    @property
    def name(self) -> str:
        return self.address.rpartition("/")[2]

    @property
    def url(self) -> str:
        """Its address, or its name under the address in `DIPTYCH_MIRROR`."""
        mirror = os.environ.get("DIPTYCH_MIRROR")
        return f"{mirror.rstrip('/')}/{self.name}" if mirror else self.address

    def matches(self, path: Path) -> bool:
        """Whether `path` holds this very file."""
        return file_digest(path, "md5" if len(self.checksum) == 32 else "sha256") == self.checksum


class _TransferError(Exception):
    """The server or the network failed, as opposed to the disk."""


def fetch(remote: Remote, folder: Path) -> Path:
    """Make sure that `folder` holds `remote`. The caller holds the folder's lock."""
    path, part = folder / remote.name, folder / f"{remote.name}.part"
    if path.exists():
        if not remote.matches(path):
            raise DataError(f"{path} has the wrong checksum. Delete it, then try again.")
        return path
    try:
        resumed = _size(part) > 0
        _receive_all(remote.url, part)
        valid = remote.matches(part)
        if resumed and not valid:  # what an earlier command left may be to blame
            part.unlink()
            _receive_all(remote.url, part)
            valid = remote.matches(part)
        if not valid:
            part.unlink()
            raise _TransferError("what arrived has the wrong checksum")
    except _TransferError as error:
        kept = " What has arrived is kept." if _size(part) else ""
        raise DataError(
            f"Cannot download {remote.url}: {error}.{kept} Run the command again, "
            f"or fetch the file with a browser and save it as {path} first."
        ) from error
    return part.replace(path)


def _receive_all(url: str, part: Path) -> None:
    """Go on after a cut for as long as each attempt gets further than the last."""
    while True:
        before = _size(part)
        try:
            return _receive(url, part)
        except _TransferError:
            if _size(part) <= before:
                raise


def _receive(url: str, part: Path) -> None:
    received = _size(part)
    headers = {"User-Agent": "diptych"} | ({"Range": f"bytes={received}-"} if received else {})
    with _network():
        try:
            response = urlopen(Request(url, headers=headers), timeout=_TIMEOUT_SECONDS)
        except HTTPError as error:
            error.close()
            if error.code == 416 and received:  # nothing lies past what has been received
                return
            raise
    with response:
        received = received if response.status == 206 else 0
        with _network():
            length = response.headers.get("Content-Length")
            total = received + int(length) if length else None
            block = response.read(_BLOCK)
        if block.lstrip()[:14].lower().startswith((b"<!doctype html", b"<html")):
            raise _TransferError("the server sent a web page in its place")
        progress = bar(part.stem, total, initial=received, unit="B", unit_scale=True)
        with progress, part.open("ab" if received else "wb") as file:
            while block:
                progress.update(file.write(block))
                with _network():
                    block = response.read(_BLOCK)
    if total is not None and _size(part) < total:
        raise _TransferError("the connection was cut")


@contextmanager
def _network() -> Iterator[None]:
    try:
        yield
    except HTTPError as error:
        raise _TransferError(f"the server answered {error.code} {error.reason}") from error
    except (IncompleteRead, ConnectionResetError) as error:
        raise _TransferError("the connection was cut") from error
    except (OSError, HTTPException, ValueError) as error:
        raise _TransferError(f"no connection ({getattr(error, 'reason', error)})") from error


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
