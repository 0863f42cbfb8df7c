"""Running a study: train each experiment from point to point, and measure it at each."""

from itertools import product

from diptych.config.settings import Settings
from diptych.data import Prepared
from diptych.data.loading.batches import Batches
from diptych.experiments.study.folder import Point, StudyFolder
from diptych.experiments.study.measures import Measurer
from diptych.experiments.study.plan import EXPERIMENTS, Experiment, Scale
from diptych.inference.model import Model, load
from diptych.recipes.configs import make_config
from diptych.runtime.devices import choose_device
from diptych.runtime.errors import RunError
from diptych.runtime.progress import hushed, say
from diptych.training.auto_settings import choose_text_encoder
from diptych.training.budget import Budget, default_budget
from diptych.training.launch import train
from diptych.training.remarks import duration, seconds_for
from diptych.training.run.folder import RunFolder
from diptych.training.text_pretraining import ClassSampler
from diptych.training.tracker import DivergedError
from diptych.training.validation import split_validation

_DETACHED_SHARE = 1 / 6
_STEPS_WORTH_TIMING = 2_000
_SPENT = ("steps", "pictures_seen", "seconds")


class Study:
    """One command's work on a study's folder, which the caller must have claimed."""

    def __init__(
        self,
        folder: StudyFolder,
        scale: Scale,
        data: Prepared,
        device: str | None,
        hide_photos: bool,
    ) -> None:
        self.folder, self.scale, self.data, self.device = folder, scale, data, device
        self.hide_photos = hide_photos
        self.measurer = Measurer(data, scale.samples, device)
        self.rows = split_validation(data)[0]
        paper = make_config({"recipe": "paper"})
        epochs = default_budget(paper, data.dataset)
        self.batch = paper.train.batch
        self.steps = scale.steps or epochs.steps(len(self.rows), self.batch) or 0

    def finish(self) -> None:
        """Train and measure all that is left."""
        self._forecast()
        runs = list(product(self.scale.seeds, EXPERIMENTS))
        for number, (seed, experiment) in enumerate(runs, 1):
            self._complete(experiment, seed, f"Run {number} of {len(runs)}")

    def _complete(self, experiment: Experiment, seed: int, heading: str) -> None:
        """A run's schedule does not depend on its budget, so stopping at points changes nothing."""
        for share in self._shares(experiment)[len(self.folder.points(experiment.name, seed)) :]:
            budget = self._budget(experiment, seed, share)
            say(f"{heading}: {experiment.title}, seed {seed}, {budget.amount:.12g} {budget.unit}.")
            with hushed():  # their advice is for a user who chose the settings
                model, diverged = self._trained(experiment, seed, budget)
                found = self.measurer.measure(model, not experiment.start_from, last=share == 1)
            if diverged:
                say("It has diverged. Its last sound model stands for it.")
            point: Point = {"experiment": experiment.name, "seed": seed, "share": share}
            point |= {name: getattr(model.record, name) for name in _SPENT}
            self.folder.add(point | found | {"diverged": diverged})

    def _forecast(self) -> None:
        """Say how long the training that is left will take, going by each recipe's first config."""
        runs_left: dict[str, float] = {}
        by_name = {experiment.name: experiment for experiment in EXPERIMENTS}
        for experiment in (e for e in EXPERIMENTS if not e.start_from):
            recipe = by_name[experiment.as_long_as or experiment.name].settings["recipe"]
            for seed in self.scale.seeds:
                shares = [point["share"] for point in self.folder.points(experiment.name, seed)]
                runs_left[recipe] = runs_left.get(recipe, 0) + 1 - max(shares, default=0)
        if sum(runs_left.values()) * self.steps >= _STEPS_WORTH_TIMING:
            seconds = sum(self._seconds(by_name[name]) * runs for name, runs in runs_left.items())
            say(f"Training will take about {duration(seconds)} on this machine, and scoring more.")

    def _trained(self, experiment: Experiment, seed: int, budget: Budget) -> tuple[Model, bool]:
        """The model at a point, and False; or if the run has diverged, its last sound one."""
        folder, run = self.folder, self.folder.run(experiment.name, seed)
        source = folder.run(experiment.start_from, seed) if experiment.start_from else None
        if not any(point["diverged"] for point in folder.points(experiment.name, seed)):
            settings = self._settings(experiment, seed) | {budget.unit: budget.amount}
            first = folder.run(EXPERIMENTS[0].name, seed)  # all would pretrain the same encoder
            try:
                return train(
                    self.data.dataset,
                    run,
                    settings=settings,
                    start_from=source,
                    text_from=None if run == first else first,
                    device=self.device,
                    hide_photos=self.hide_photos,
                ), False
            except DivergedError:
                if not RunFolder(run).model.exists():
                    raise RunError(
                        f"The run {run} diverged at once, so this data cannot be studied."
                    ) from None
        return load(run, device=self.device), True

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
        settings |= {"pictures.fit": "crop", "pictures.alpha": "white"}  # for `fast` too
        if not experiment.as_long_as:
            settings["text.steps"] = ClassSampler(self.data, self.rows).steps
            settings |= self.scale.settings
            if self.scale.stages:
                epochs = self._steps(experiment) * self.batch / len(self.rows)
                settings["train.halving_epochs"] = round(epochs / self.scale.stages, 3)
        return settings | dict(experiment.settings)

    def _seconds(self, experiment: Experiment) -> float:
        config = choose_text_encoder(make_config(self._settings(experiment, 0)), self.data)
        batches = Batches(self.data, self.rows, config, choose_device(self.device))
        return seconds_for(batches, self.steps, 0)
