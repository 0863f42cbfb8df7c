"""A study's folder: its runs, and the measurements that have been taken of them."""

import dataclasses
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from diptych.config.base import DataOptions, captioned_as
from diptych.config.versions import FORMAT_VERSION, STUDY_MANIFEST, read_document
from diptych.data import Prepared
from diptych.experiments.study.plan import Scale
from diptych.io.files import require_empty, write_json
from diptych.io.locks import exclusive
from diptych.runtime.errors import RunError
from diptych.training.run.folder import RunFolder

Point = dict[str, Any]
"""One look at a run: its `experiment`, `seed`, `share`, `steps`, `scores`, `errors` and more."""


class StudyFolder:
    """`study.json` marks a folder as a study, and says at which scale and of which data."""

    def __init__(self, path: Path) -> None:
        self.path, self.manifest, self.page = path, path / STUDY_MANIFEST, path / "report.html"

    def run(self, experiment: str, seed: int) -> Path:
        return self.path / "runs" / f"{experiment}-seed{seed}"

    def data_options(self, options: DataOptions | None) -> DataOptions | None:
        """`options`, but with captions as the study's runs have them, if it has begun."""
        configs = (RunFolder(run).config() for run in sorted((self.path / "runs").glob("*/")))
        for config in filter(None, configs):
            options = captioned_as(config, options)
        return options

    def check(self, scale: Scale, data: Prepared | None = None) -> None:
        """Refuse a folder that is neither new nor a study of this scale and this data."""
        if not self.manifest.exists():
            require_empty(self.path, "study", self.manifest)
            return
        manifest = read_document(self.manifest, "study")
        if manifest.get("scale") != _described(scale):
            what = "at another scale"
        elif data is not None and manifest.get("data") != data.fingerprint:
            what = "of other data, or of this data as an earlier release read it"
        else:
            return
        raise RunError(
            f"{self.path} holds a study {what}, as {self.manifest.name} shows. To resume it, give "
            "what it had. To start anew, give --out a new folder."
        )

    @contextmanager
    def claim(self, scale: Scale, data: Prepared, hide_photos: bool) -> Iterator[None]:
        """Make or reopen the study, and keep other commands out of it meanwhile."""
        self.check(scale, data)
        with exclusive(self.path):
            self.check(scale, data)
            if hide_photos and self.manifest.exists():
                self._hide_earlier_photos()
            described = {
                "scale": _described(scale),
                "data": data.fingerprint,
                "hide_photos": hide_photos,
            }
            write_json(self.manifest, {"format_version": FORMAT_VERSION} | described)
            yield

    def points(self, experiment: str, seed: int) -> list[Point]:
        """What has been measured of a run so far, in order."""
        path = self._points_file(experiment, seed)
        return read_document(path, "study")["points"] if path.exists() else []

    def add(self, point: Point) -> None:
        run = point["experiment"], point["seed"]
        points = [*self.points(*run), point]
        write_json(self._points_file(*run), {"format_version": FORMAT_VERSION, "points": points})

    def _hide_earlier_photos(self) -> None:
        from diptych.training.run.log import remove_previews

        if not read_document(self.manifest, "study").get("hide_photos"):
            for run in (self.path / "runs").glob("*/"):
                remove_previews(RunFolder(run))

    def _points_file(self, experiment: str, seed: int) -> Path:
        return self.path / "scores" / f"{self.run(experiment, seed).name}.json"


def _described(scale: Scale) -> dict[str, Any]:
    return json.loads(json.dumps(dataclasses.asdict(scale) | {"caveat": None}))
