"""The files that follow from a checkpoint: the model, the best model, and the validation curve."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from diptych.config import Config
from diptych.config.base import FRAME_SETTINGS
from diptych.config.settings import settings_of
from diptych.data import Dataset
from diptych.data.framing import choose_frame
from diptych.data.opening import BUILT_IN
from diptych.inference.model_folder import TrainingRecord, write_model
from diptych.inference.model_names import FINDER
from diptych.inference.words.word_list import WordList, count_words
from diptych.io.files import atomic, write_bytes
from diptych.recipes.configs import defaults_of, make_config
from diptych.recipes.registry import DEFAULT_RECIPE
from diptych.runtime.errors import DiptychError, is_out_of_memory
from diptych.runtime.progress import say
from diptych.training.budget import Budget
from diptych.training.checkpoint import History
from diptych.training.run.folder import RunFolder
from diptych.training.state import TrainState

_LINE_BREAKING = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def learned_words(run: RunFolder, state: TrainState) -> WordList | None:
    """Those of the captions that the run learns from, and of any model that it started from."""
    if state.config.encoder == "precomputed":
        return None
    examples, source = state.batches.data.examples, run.source()
    captions = (caption for row in state.batches.rows for caption in examples[row].captions)
    return count_words(captions, source.words if source else ())


def add_finder(run: RunFolder, state: TrainState) -> None:
    """Give the run's model a subject finder. Training goes on without one, as when offline."""
    from diptych.editing.finder import Finder  # SciPy is slow to import

    try:
        Finder.of_data(state.batches.data, state.device).write(run.model / FINDER)
    except Exception as error:
        if not (isinstance(error, DiptychError) or is_out_of_memory(error)):
            raise
        cause = str(error).partition("\n")[0]
        say(f"This model will find the subjects of photos less well, as it has no finder. {cause}")


def publish(run: RunFolder, state: TrainState, history: History, words: WordList | None) -> None:
    """`model/` comes last, so that its step shows whether all is written."""
    dataset, source, scores = state.batches.data.dataset, run.source(), history.scores
    record = TrainingRecord(
        data=dataset.name,
        credit=dataset.credit,
        inherited_credits=[c for c in source.credits if c != dataset.credit] if source else [],
        command=training_command(
            state.config, dataset, history.budget, source.name if source else None
        ),
        pictures=len(state.batches.rows),
        steps=state.steps,
        pictures_seen=state.pictures_seen,
        seconds=round(history.seconds, 1),
        pictures_per_second=round(history.rate(state), 1),
    )
    if (run.model / FINDER).exists() and not (run.best / FINDER).exists():
        write_bytes(run.best / FINDER, (run.model / FINDER).read_bytes())
    if scores and scores[-1][0] == state.steps:
        _plot_scores(scores, run.curve)
        if all(scores[-1][1] < earlier for _, earlier in scores[:-1]):
            write_model(run.best, state.ema, state.config, record, words)
    write_model(run.model, state.ema, state.config, record, words)


def training_command(config: Config, data: Dataset, budget: Budget, source: str | None) -> str:
    """For the card. It names the settings that differ from the defaults, and no local path."""
    usual = defaults_of(config.recipe) | {"recipe": DEFAULT_RECIPE}
    usual |= {"text.encoder": "minilm"} if config.default_encoder == "minilm" else {}
    usual |= config.preset() | {"train.preset": "auto"}
    if "train.start" in usual:
        unasked = make_config(settings_of(config) | {"train.start": "auto"})
        usual["train.start"] = settings_of(unasked.with_start(bool(source)))["train.start"]
    if data.published and not source:
        usual |= {n: settings_of(choose_frame(data).settled(config))[n] for n in FRAME_SETTINGS}
    if config.shape != config.shape.nearest_allowed():  # the set's own, which it gets unasked
        usual["size"] = config.size
    words = ["diptych", "train", _argument(data), "--out", "RUN", *str(budget).split()]
    words += ["--from", source] if source else []
    for name, value in settings_of(config).items():
        if value != usual[name]:
            words += ["--set", f"{name}={value}"]
    return _LINE_BREAKING.sub(_spelled, shlex.join(words))


def _argument(data: Dataset) -> str:
    """DATA, as typed in the folder above the set."""
    path = f"{data.name}/{data.file}" if data.file else data.name
    misread = path.startswith(("-", "~")) or (path in BUILT_IN and path != data.format)
    return f"./{path}" if misread else path


def _spelled(match: re.Match[str]) -> str:
    """Within quotes, a character as the shell's escapes, so that the command stays on one line."""
    return "'$'" + "".join(f"\\x{byte:02x}" for byte in match[0].encode()) + "''"


def _plot_scores(scores: Sequence[tuple[int, float]], path: Path) -> None:
    """Draw the validation score against the step, with the best one marked."""
    from matplotlib.figure import Figure  # slow to import, so kept from before the first preview

    figure = Figure(figsize=(6, 3.5))
    figure.subplots_adjust(left=0.15, bottom=0.15)
    axes = figure.subplots()
    axes.plot(*zip(*scores, strict=True), marker=".")
    axes.plot(*min(scores, key=lambda point: point[1]), "o", label="best/")
    axes.set(xlabel="step", ylabel="validation KID (ResNet-18)")
    axes.legend()
    with atomic(path) as partial:
        figure.savefig(partial, format="png")
