"""`diptych.reproduce`: train each experiment from point to point, and measure it at each."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from diptych.data import DataOptions, Dataset, Prepared, open_dataset, prepare
from diptych.data.splits import lot
from diptych.devices import choose_device
from diptych.errors import DataError
from diptych.experiments.study.folder import StudyFolder
from diptych.experiments.study.measures import Measurer
from diptych.experiments.study.page import write_page
from diptych.experiments.study.plan import EXPERIMENTS, Experiment, Scale, scale_named
from diptych.metrics.scoring import FEWEST
from diptych.progress import say
from diptych.settings import Settings, defaults_of, make_config
from diptych.training.batches import Batches
from diptych.training.budget import Budget, default_budget
from diptych.training.forecast import duration, seconds_for
from diptych.training.launch import train
from diptych.training.text_choice import choose_text_encoder
from diptych.training.text_lesson import Syllabus
from diptych.training.validation import cut_validation

_DETACHED_SHARE = 1 / 6
_STEPS_WORTH_TIMING = 2_000


def reproduce(
    data: str | Path,
    out: str | Path,
    *,
    scale: str = "laptop",
    hide_photos: bool = False,
    options: DataOptions | None = None,
    device: str | None = None,
) -> dict[str, Any]:
    """Run the paper's study, or resume the one in `out`, and write its report there.

    Args:
        data: a data set's folder or file, or `garden` or `mnist-cb`.
        out: the study's folder: new, empty, or an earlier study of the same data and scale.
        scale: `smoke`, `laptop` or `paper`. See `docs/study.md`.
        hide_photos: whether figures show a reconstruction wherever they would a real picture.
        options: how to read `data`, where its files leave a choice.

    Returns:
        What `report.json` holds: the `claims`, the `results` and the `protocol`.
    """
    chosen, folder = scale_named(scale), StudyFolder(Path(out).expanduser())
    folder.check(chosen)
    choose_device(device)
    dataset = _thinned(open_dataset(data, options or DataOptions()), chosen.most_pictures)
    prepared = prepare(dataset, chosen.size)
    prepared.report_skipped()
    prepared = replace(prepared, dataset=replace(dataset, skipped=()))  # they are named once
    if len(prepared.examples) < 2 * FEWEST:
        raise DataError(
            f"{data} has {len(prepared.examples)} usable pictures. A study needs {2 * FEWEST}."
        )
    with folder.claim(chosen, prepared):
        study = _Study(folder, chosen, prepared, device)
        study.forecast()
        for seed in chosen.seeds:
            for experiment in EXPERIMENTS:
                study.complete(experiment, seed)
        return write_page(folder, chosen, study.measurer, hide_photos)


def _thinned(dataset: Dataset, most: int | None) -> Dataset:
    """At most so many pictures of each split, chosen by their names."""
    if most is None:
        return dataset
    drawn = sorted(dataset.examples, key=lambda example: lot(f"study/{example.name}"))
    kept = [[e for e in drawn if e.split == split][:most] for split in ("train", "test")]
    origin = f"{dataset.origin or dataset.name}, {most} of each split"
    return replace(dataset, examples=(*kept[0], *kept[1]), origin=origin)


class _Study:
    def __init__(
        self, folder: StudyFolder, scale: Scale, data: Prepared, device: str | None
    ) -> None:
        self.folder, self.scale, self.data, self.device = folder, scale, data, device
        self.measurer = Measurer(data, scale.samples, device)
        self.rows = cut_validation(data)[0]
        epochs = default_budget("paper", data.dataset)
        self.batch = defaults_of("paper")["train.batch"]
        self.steps = scale.steps or epochs.steps(len(self.rows), self.batch) or 0

    def complete(self, experiment: Experiment, seed: int) -> None:
        """A run's schedule does not depend on its budget, so stopping at points changes nothing."""
        folder = self.folder
        source = experiment.start_from and folder.run(experiment.start_from, seed)
        for share in self._shares(experiment)[len(folder.points(experiment.name, seed)) :]:
            budget = self._budget(experiment, seed, share)
            say(f"Study: {experiment.title}, seed {seed}, {budget}.")
            model = train(
                self.data.dataset,
                folder.run(experiment.name, seed),
                settings=self._settings(experiment, seed) | {budget.unit: budget.amount},
                start_from=source or None,
                device=self.device,
            )
            assert model.record is not None
            place = {"experiment": experiment.name, "seed": seed, "share": share}
            spent = {
                name: getattr(model.record, name) for name in ("steps", "pictures_seen", "seconds")
            }
            found = self.measurer.measure(model, scored=not source, last=share == 1)
            folder.add(place | spent | found)

    def forecast(self) -> None:
        """Say how long the training that is left will take, going by each recipe's first config."""
        left: dict[str, float] = {}
        by_name = {experiment.name: experiment for experiment in EXPERIMENTS}
        for experiment in (e for e in EXPERIMENTS if not e.start_from):
            recipe = by_name[experiment.as_long_as or experiment.name].settings["recipe"]
            for seed in self.scale.seeds:
                done = max(
                    (p["share"] for p in self.folder.points(experiment.name, seed)), default=0
                )
                left[recipe] = left.get(recipe, 0) + (1 - done) * self.steps
        if sum(left.values()) >= _STEPS_WORTH_TIMING:
            seconds = sum(seconds_for(self._batches(by_name[r]), n, 0) for r, n in left.items())
            say(f"The study's training will take about {duration(seconds)} on this machine.")

    def _shares(self, experiment: Experiment) -> list[float]:
        if experiment.start_from or experiment.as_long_as:
            return [1.0]
        return [*self.scale.curve * experiment.curve, *self.scale.late]

    def _budget(self, experiment: Experiment, seed: int, share: float) -> Budget:
        if experiment.as_long_as:
            seconds = self.folder.points(experiment.as_long_as, seed)[-1]["seconds"]
            return Budget("minutes", round(seconds / 60, 3))
        return Budget("steps", max(1, round(share * self._steps(experiment))))

    def _steps(self, experiment: Experiment) -> float:
        return self.steps * (_DETACHED_SHARE if experiment.start_from else 1)

    def _settings(self, experiment: Experiment, seed: int) -> Settings:
        settings: Settings = {"size": self.scale.size, "seed": seed}
        if not experiment.as_long_as:
            settings["text.steps"] = Syllabus(self.data, self.rows).steps
            settings |= self.scale.settings
            if self.scale.stages:
                epochs = self._steps(experiment) * self.batch / len(self.rows)
                settings["train.halving_epochs"] = round(epochs / self.scale.stages, 3)
        return settings | dict(experiment.settings)

    def _batches(self, experiment: Experiment) -> Batches:
        config = choose_text_encoder(make_config(self._settings(experiment, 0)), self.data)
        return Batches(self.data, self.rows, config, choose_device(self.device))
