"""A run's folder: what lies where, and who may write there."""

import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from diptych.config import Config
from diptych.config.base import FREE_ON_RESUME
from diptych.config.settings import settings_of
from diptych.config.versions import FORMAT_VERSION, RUN_MANIFEST, read_document, well_formed
from diptych.data import Prepared
from diptych.io.files import remove_partials, require_empty, write_json
from diptych.io.locks import exclusive
from diptych.recipes.configs import stored_config
from diptych.runtime.errors import RunError
from diptych.runtime.progress import say
from diptych.training.run.data_record import data_change, describe, is_same

if TYPE_CHECKING:
    from diptych.inference.model import Model


@dataclasses.dataclass(frozen=True)
class SourceModel:
    """What a run keeps of the model that it started from."""

    name: str
    fingerprint: str
    credits: list[str]
    """Of all the data behind that model. Their terms pass on to the run's."""

    words: list[str] = dataclasses.field(default_factory=list)
    """All that it learned or inherited, if it has a word list."""

    @classmethod
    def of(cls, model: Model) -> SourceModel:
        credits = [model.record.credit, *model.record.inherited_credits] if model.record else []
        words = [*model.words.counts, *model.words.inherited] if model.words else []
        return cls(model.name, model.fingerprint, list(dict.fromkeys(filter(None, credits))), words)

    def is_model(self, model: Model) -> bool:
        """It may since have been moved, or trained further."""
        return model.name == self.name or model.fingerprint == self.fingerprint


class RunFolder:
    """`run.json` marks a folder as a run, and says of which data and settings."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest = path / RUN_MANIFEST
        self.checkpoint = path / "checkpoint" / "state.safetensors"
        self.model, self.best = path / "model", path / "best"
        self.previews, self.tensorboard = path / "previews", path / "tensorboard"
        self.log, self.curve = path / "log.jsonl", path / "validation.png"

    def config(self) -> Config | None:
        """That of the run, if it has begun."""
        if not self.manifest.exists():
            return None
        with self._reading() as manifest:
            return stored_config(manifest["settings"])

    def source(self) -> SourceModel | None:
        """The model that the run started from, if any."""
        with self._reading() as manifest:
            return SourceModel(**manifest["from"]) if manifest["from"] else None

    def check(
        self, config: Config, data: Prepared | None = None, source: Model | None = None
    ) -> None:
        """Refuse a folder that is neither new nor a run of these settings, data and source."""
        if not (earlier := self.config()):
            require_empty(self.path, "run", self.manifest)
            return
        before, now, start = settings_of(earlier), settings_of(config), self.source()
        changes = [
            f"{name} is {now[name]}, but was {before[name]}"
            for name in (now if now["recipe"] == before["recipe"] else ["recipe"])
            if now[name] != before[name] and name not in FREE_ON_RESUME
        ]
        other_source = source and not (start and start.is_model(source))
        if other_source or (start and not source and not self.checkpoint.exists()):
            changes.append(f"it started from {start.name if start else 'no other model'}")
        with self._reading() as manifest:
            if data is not None and (change := data_change(manifest["data"], data)):
                changes.append(change)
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
        with self._reading() as manifest:
            return manifest["data"]["examples"]

    @contextmanager
    def claim(self, config: Config, data: Prepared, source: Model | None) -> Iterator[None]:
        """Make or reopen the run, and keep other commands out of it meanwhile."""
        self.check(config, data, source)
        with exclusive(self.path):
            self.check(config, data, source)
            for folder in (self.path, self.checkpoint.parent, self.model, self.best, self.previews):
                remove_partials(folder)
            self._write_manifest(config, data, source)
            yield

    def _write_manifest(self, config: Config, data: Prepared, source: Model | None) -> None:
        earlier = read_document(self.manifest, "run") if self.manifest.exists() else {}
        manifest: dict[str, Any] = {
            "format_version": FORMAT_VERSION,
            "settings": dataclasses.asdict(config),
            "data": describe(data),
            "from": earlier.get("from"),
        }
        if source:  # it may since have been moved, or trained further
            start = dataclasses.asdict(SourceModel.of(source))
            manifest["from"] = (manifest["from"] or start) | {"credits": start["credits"]}
        if earlier and is_same(earlier["data"], data):
            manifest["data"]["name"] = earlier["data"]["name"]
        elif earlier:
            say(
                "The run began under a release that read colours, captions or splits differently. "
                f"It goes on with {data.dataset.name} as `diptych inspect` shows it now."
            )
        if manifest != earlier:
            write_json(self.manifest, manifest)

    @contextmanager
    def _reading(self) -> Iterator[dict[str, Any]]:
        with well_formed(self.manifest, RunError):
            yield read_document(self.manifest, "run")
