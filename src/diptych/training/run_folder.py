"""A run's folder: what lies where, and who may write there."""

import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock

from diptych.config import FREE_ON_RESUME, Config
from diptych.data import Prepared
from diptych.errors import RunError
from diptych.formats import FORMAT_VERSION, RUN_LOCK, RUN_MANIFEST, read_document
from diptych.settings import make_config, settings_of
from diptych.storage import PARTIAL, remove_partials, write_json


class RunFolder:
    """`run.json` marks a folder as a run, and says of which data and settings."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest = path / RUN_MANIFEST
        self.checkpoint = path / "checkpoint" / "state.safetensors"
        self.model, self.best = path / "model", path / "best"
        self.previews, self.tensorboard = path / "previews", path / "tensorboard"
        self.log, self.curve = path / "log.jsonl", path / "validation.png"

    def check(self, config: Config, data: Prepared | None = None) -> None:
        """Refuse a folder that is neither new nor a run of these settings and this data."""
        if self.path.exists() and not self.path.is_dir():
            raise RunError(f"{self.path} is a file. Give --out a new folder.")
        if not self.manifest.exists():
            if any(not _is_litter(entry.name) for entry in self.path.glob("*")):
                raise RunError(
                    f"{self.path} is not a Diptych run, and is not empty, so it is left as it is. "
                    "Give --out a new folder."
                )
            return
        manifest = read_document(self.manifest, "run")
        undecided = {"text.encoder"} if config.text.encoder == "auto" else set()
        try:
            before, now = settings_of(make_config(manifest["settings"])), settings_of(config)
            changes = [
                f"{name} is {now[name]}, but was {before[name]}"
                for name in now
                if now[name] != before[name] and name not in FREE_ON_RESUME | undecided
            ]
            if data is not None and manifest["data"]["fingerprint"] != data.fingerprint:
                changes.append(_data_change(manifest["data"], _describe(data)))
        except (KeyError, TypeError, AttributeError) as error:
            raise RunError(f"{self.manifest} is damaged ({error!r}). Restore it.") from None
        if changes:
            raise RunError(
                f"{self.path} holds a run that differs from this one: {'; '.join(changes)}. "
                "To resume it, give what it had. To start anew, give --out a new folder."
            )
        if self.model.exists() and not self.checkpoint.exists():
            raise RunError(
                f"{self.path} has a model but no checkpoint, so it cannot be resumed, and training "
                f"would replace the model. Restore {self.checkpoint}, or give --out a new folder."
            )

    @contextmanager
    def claim(self, config: Config, data: Prepared) -> Iterator[None]:
        """Make or reopen the run, and keep other commands out of it meanwhile."""
        self.check(config, data)
        self.path.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(self.path / RUN_LOCK)
        try:
            lock.acquire(timeout=0)
        except filelock.Timeout:
            raise RunError(
                f"Another command is training in {self.path}. Wait for it, or give another --out."
            ) from None
        try:
            self.check(config, data)
            for folder in (self.path, self.checkpoint.parent, self.model, self.best, self.previews):
                remove_partials(folder)
            if not self.manifest.exists():
                described = {"settings": dataclasses.asdict(config), "data": _describe(data)}
                write_json(self.manifest, {"format_version": FORMAT_VERSION} | described)
            yield
        finally:
            lock.release()


def _is_litter(name: str) -> bool:
    """What a file browser, or a command killed before it wrote `run.json`, leaves behind."""
    partial = name.startswith(f".{RUN_MANIFEST}.") and name.endswith(PARTIAL)
    return partial or name in (RUN_LOCK, ".DS_Store", "Thumbs.db", "desktop.ini")


def _describe(data: Prepared) -> dict[str, Any]:
    return {
        "name": data.dataset.name,
        "pictures": len(data.examples),
        "captions": sum(len(example.captions) for example in data.examples),
        "pixels": data.pixel_digest,
        "fingerprint": data.fingerprint,
    }


def _data_change(before: dict[str, Any], now: dict[str, Any]) -> str:
    if before["pictures"] != now["pictures"]:
        what = f"it has {now['pictures']:,} pictures, but had {before['pictures']:,}"
    elif before["pixels"] != now["pixels"]:
        what = "its pictures have changed"
    else:
        what = "its captions or its split have changed"
    return f"the data ({now['name']}) is not what the run started on ({before['name']}): {what}"
