"""A run's folder: what lies where, and who may write there."""

import dataclasses
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from diptych.config import FREE_ON_RESUME, Config
from diptych.data import Prepared
from diptych.errors import RunError
from diptych.formats import FORMAT_VERSION, RUN_MANIFEST, read_document
from diptych.locking import exclusive
from diptych.settings import Settings, flatten, make_config, settings_of, undecided
from diptych.storage import remove_partials, require_empty, write_json

if TYPE_CHECKING:
    from diptych.pipeline import Model

_EVERY_RANKS = ("size", "data.")
"""Settings that each rank takes from its own command, as only the first reads the run."""


class RunFolder:
    """`run.json` marks a folder as a run, and says of which data and settings."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest = path / RUN_MANIFEST
        self.checkpoint = path / "checkpoint" / "state.safetensors"
        self.model, self.best = path / "model", path / "best"
        self.previews, self.tensorboard = path / "previews", path / "tensorboard"
        self.log, self.curve = path / "log.jsonl", path / "validation.png"

    def check(
        self, config: Config, data: Prepared | None = None, source: Model | None = None
    ) -> None:
        """Refuse a folder that is neither new nor a run of these settings, data and source."""
        if not self.manifest.exists():
            require_empty(self.path, "run", self.manifest)
            return
        with self._reading() as manifest:
            before, now = _settings_in(manifest), settings_of(config)
            changes = [
                f"{name} is {now[name]}, but was {before[name]}"
                for name in (now if now["recipe"] == before["recipe"] else ["recipe"])
                if now[name] != before[name] and name not in FREE_ON_RESUME
            ]
            if not _same_start(start := manifest.get("from"), source):
                changes.append(f"it started from {start['name'] if start else 'no other model'}")
            if data is not None and manifest["data"]["fingerprint"] != data.fingerprint:
                changes.append(_data_change(manifest["data"], _describe(data)))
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

    def example_captions(self) -> list[str]:
        """A few of its data's, if this is a run."""
        if not self.manifest.exists():
            return []
        return read_document(self.manifest, "run").get("data", {}).get("examples", [])

    def with_earlier_choices(self, config: Config, given: Collection[str]) -> Config:
        """`config`, with the settings that are left to `auto` or not `given` as this run had them,
        if it has begun. So a run outlasts a change of defaults."""
        if not self.manifest.exists():
            return config
        with self._reading() as manifest:
            before = _settings_in(manifest)
        if before["recipe"] != config.recipe:
            return config
        left_out = before.keys() - given - FREE_ON_RESUME
        kept = undecided(config) | {name for name in left_out if not name.startswith(_EVERY_RANKS)}
        return make_config(settings_of(config) | {name: before[name] for name in kept})

    @contextmanager
    def claim(self, config: Config, data: Prepared, source: Model | None) -> Iterator[None]:
        """Make or reopen the run, and keep other commands out of it meanwhile."""
        self.check(config, data, source)
        with exclusive(self.path):
            self.check(config, data, source)
            for folder in (self.path, self.checkpoint.parent, self.model, self.best, self.previews):
                remove_partials(folder)
            if not self.manifest.exists():
                described = {"settings": dataclasses.asdict(config), "data": _describe(data)}
                start = {"from": _start(source)} if source else {}
                write_json(self.manifest, {"format_version": FORMAT_VERSION} | described | start)
            yield

    @contextmanager
    def _reading(self) -> Iterator[dict[str, Any]]:
        manifest = read_document(self.manifest, "run")
        try:
            yield manifest
        except (KeyError, TypeError, AttributeError) as error:
            raise RunError(f"{self.manifest} is damaged ({error!r}). Restore it.") from None


def _settings_in(manifest: dict[str, Any]) -> Settings:
    stored = flatten(manifest["settings"])
    if stored["recipe"] == "fast":
        stored.setdefault("train.augment", "never")  # runs of release 1.0 have none
    return settings_of(make_config(stored))


def _start(source: Model) -> dict[str, str]:
    return {"name": source.name, "fingerprint": source.fingerprint}


def _same_start(start: dict[str, str] | None, source: Model | None) -> bool:
    """The model may since have been moved, or trained further."""
    return (
        bool(start.items() & _start(source).items()) if start and source else not (start or source)
    )


def _describe(data: Prepared) -> dict[str, Any]:
    return {
        "name": data.dataset.name,
        "pictures": len(data.examples),
        "captions": sum(len(example.captions) for example in data.examples),
        "examples": [
            c for e in data.examples[:: len(data.examples) // 2 or 1] for c in e.captions[:1]
        ],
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
