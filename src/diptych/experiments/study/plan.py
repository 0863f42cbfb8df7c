"""The study as data: its experiments, and the scales at which they can be run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from diptych.runtime.errors import UsageError


@dataclass(frozen=True, kw_only=True)
class Experiment:
    """A named config. It is trained once for each of a scale's seeds."""

    name: str
    title: str
    settings: Mapping[str, Any]

    curve: bool = False
    """Whether it is scored all through training, for Fig 9, and not only late."""

    start_from: str | None = None
    """The experiment whose generator it keeps. It gets a sixth of the steps, and no scores."""

    as_long_as: str | None = None
    """The experiment whose wall time is its budget. It keeps its recipe's own defaults."""


EXPERIMENTS = (
    Experiment(name="hdgan", title="baseline", settings={"recipe": "hdgan"}, curve=True),
    Experiment(name="paper", title="paper", settings={"recipe": "paper"}, curve=True),
    Experiment(name="fast", title="fast, equal time", settings={}, as_long_as="paper"),
    Experiment(
        name="fix-z", title="fix z", settings={"recipe": "hdgan", "networks.z": "fixed"}, curve=True
    ),
    Experiment(
        name="remove-z",
        title="remove z",
        settings={"recipe": "hdgan", "networks.z": "removed"},
        curve=True,
    ),
    Experiment(name="l1", title="l1 cycle", settings={"recipe": "paper", "loss.cycle_form": "l1"}),
    Experiment(name="l2", title="l2 cycle", settings={"recipe": "paper", "loss.cycle_form": "l2"}),
    Experiment(
        name="bernoulli",
        title="Bernoulli content",
        settings={"recipe": "paper", "networks.content": "bernoulli"},
    ),
    Experiment(
        name="detached",
        title="detached encoder",
        settings={"recipe": "detached"},
        start_from="hdgan",
    ),
)
TITLES = {experiment.name: experiment.title for experiment in EXPERIMENTS}


@dataclass(frozen=True, kw_only=True)
class Scale:
    """How large the study is. Points of a run are shares of its budget."""

    name: str
    caveat: str
    size: int
    samples: int
    seeds: tuple[int, ...] = (0,)

    late: tuple[float, ...] = (1.0,)
    """The points whose scores are averaged."""

    curve: tuple[float, ...] = ()
    """Earlier points, for Fig 9."""

    steps: int | None = None
    """The steps of each run. None is the paper's epochs."""

    stages: int | None = None
    """A run has this many equal stages, each at half the last one's rate. None is the paper's."""

    settings: Mapping[str, Any] = field(default_factory=dict)
    """What differs from the paper's recipes."""

    most_pictures: int | None = None
    """The most pictures that are taken from each split."""


SCALES = (
    Scale(
        name="smoke",
        caveat="A smoke study only proves that all runs. Its numbers and verdicts mean nothing.",
        size=32,
        samples=32,
        curve=(0.5,),
        steps=20,
        most_pictures=64,
        settings={"networks.width": 16, "text.steps": 20},
    ),
    Scale(
        name="laptop",
        caveat="This is a scaled-down study, on one seed. Its numbers are not the paper's.",
        size=32,
        samples=500,
        late=(5 / 6, 1.0),
        curve=(1 / 3, 2 / 3),
        steps=3600,
        stages=3,
        settings={"networks.width": 32, "train.rate": 1e-3, "text.steps": 1000},
    ),
    Scale(
        name="paper",
        caveat="The judges differ from the paper's, so compare rows, not absolute values.",
        size=64,
        samples=30_000,
        seeds=(0, 1, 2),
        late=tuple(epoch / 600 for epoch in range(520, 601, 20)),
        curve=tuple(epoch / 600 for epoch in range(40, 520, 40)),
    ),
)


def scale_named(name: str) -> Scale:
    """The scale of that name."""
    scales = {scale.name: scale for scale in SCALES}
    if (key := str(name).strip().lower()) not in scales:
        raise UsageError(f"There is no scale '{name}'. Use one of: {', '.join(scales)}.")
    return scales[key]
