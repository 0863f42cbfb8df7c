"""`diptych.evaluate`: choose the two sides, score them, and record how."""

import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from diptych.bundled import DEFAULT_MODEL
from diptych.config.base import captioned_as
from diptych.config.sizes import USUAL
from diptych.data import (
    DataOptions,
    Dataset,
    Example,
    Prepared,
    choose_frame,
    open_dataset,
    prepare,
)
from diptych.data.dataset import texts_of
from diptych.data.frames import Frame
from diptych.data.splits import shuffled
from diptych.inference.model import Model, as_model
from diptych.inference.prompts import check_count
from diptych.io.files import cache_folder
from diptych.io.images import png_text
from diptych.metrics.extractors import classifier_named
from diptych.metrics.names import choose_metrics
from diptych.metrics.picture_sets import DrawnPictures, PictureSet, StoredPictures, draw_samples
from diptych.metrics.recognition import rows_by_name
from diptych.metrics.scoring import FEWEST, Scoring
from diptych.runtime.devices import choose_device
from diptych.runtime.errors import DataError, UsageError
from diptych.runtime.progress import say
from diptych.version import __version__

DEFAULT_SAMPLES = 1_000
_USUAL_REAL, _FEW = 2_000, 500
_DRAWN_FROM = ("prompt", "like", "content")
_WHOLE = {"samples_framing": "whole, bicubic to the size if need be"}


class Evaluation(dict[str, float]):
    """Scores by name, with their standard `errors` and the `protocol` that they were taken by."""

    errors: dict[str, float]
    protocol: dict[str, Any]

    @property
    def scores(self) -> dict[str, float]:
        return dict(self)

    def to_json(self) -> dict[str, Any]:
        return {"scores": self.scores, "errors": self.errors, "protocol": self.protocol}


def evaluate(
    data: str | Path | Dataset,
    model: Model | str | Path | None = None,
    *,
    pictures: str | Path | None = None,
    metrics: str | Iterable[str] | None = None,
    samples: int | None = None,
    split: Literal["test", "train", "all"] = "test",
    size: int = 64,
    seed: int = 0,
    extractor: str = "inception",
    options: DataOptions | None = None,
    device: str | None = None,
) -> Evaluation:
    """Score a model, or a folder of `pictures`, against a data set. See `docs/scores.md`.

    Args:
        data: the real pictures.
        model: loaded, or anything that `load` takes. By default `flowers-2`.
        pictures: a folder to score in place of a model.
        metrics: their names, or `all`, `paper` or `default`.
        samples: how many pictures to score. By default 1,000 from a model, and all of a folder.
        split: which real pictures. The default is the held-out ones.
        size: both sides are compared at the area of a square of this side, pixel art aside.
        seed: that of a model's first sample.
        extractor: `inception`, or `inception-2015`.
        options: how to read `data`, where its files leave a choice.
    """
    chosen, classifier = choose_metrics(metrics), classifier_named(extractor)
    hardware = choose_device(device)
    if model is not None and pictures is not None:
        raise UsageError("Both a model and a folder of pictures are given. Choose one.")
    if samples is not None and samples < FEWEST:
        raise UsageError(f"samples is {samples}. No score is sound on fewer than {FEWEST}.")
    check_count(samples or 0)
    if pictures is None:
        model = as_model(model or DEFAULT_MODEL, device)
        samples = samples or DEFAULT_SAMPLES
    assert model is None or isinstance(model, Model)

    options = captioned_as(model.config, options) if model else options
    dataset = open_dataset(data, options, need_captions=model is not None)
    if model is None:
        assert pictures is not None
        folder = open_dataset(pictures, DataOptions(captions="given"), need_captions=False)
        frame = _frame_of(folder, dataset).scaled(size)
    else:
        frame = model.frame.scaled(size)
    prepared = _prepare(dataset, frame)
    if model and frame != model.frame and any(e.made_from is not None for e in prepared.examples):
        # Measured colours vary a little with the size. These are the ones that it learned.
        prepared = replace(prepared, examples=prepare(prepared.dataset, model.frame).examples)
    order = shuffled(prepared.rows(split))
    count = len(order) if samples is None else min(len(order), max(samples, _USUAL_REAL))
    real = StoredPictures(prepared, np.sort(order[:count]), "real pictures")
    more = "Use a larger data set." if split == "all" else "Try --split all."
    _require_enough(real, f"The {split} split of {prepared.dataset.name}", more)

    cache_folder().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="scoring-", dir=cache_folder()) as scratch:
        if model is None:
            drawn, source = _folder(folder, prepared, samples, Path(scratch))
        else:
            # Captions come from pictures other than the real side's, for as long as there are any.
            rows = np.resize(np.roll(order, -count), samples or 0)
            drawn, source = _samples(model, prepared, rows, seed, Path(scratch))
        scoring = Scoring(real, drawn, model, classifier, hardware)
        left_out = {name: why for name in chosen if (why := scoring.obstacle(name))}
        for name in left_out.keys() & {name for name, named in chosen.items() if named}:
            raise DataError(f"Cannot score {name}: {left_out[name]}. Leave it out of the metrics.")
        found = {k: v for m in chosen if m not in left_out for k, v in scoring.score(m).items()}

    result = Evaluation({name: estimate.value for name, estimate in found.items()})
    result.errors = {name: estimate.error for name, estimate in found.items()}
    result.protocol = {
        "data": prepared.dataset.name,
        "data_fingerprint": prepared.fingerprint[:32],
        "split": split,
        "real_pictures": len(real),
        "samples": len(drawn),
        **source,
        "size": size,
        "framing": _framing(frame),
        **scoring.protocol,
        "errors": "one standard error, from the choice of pictures",
        "left_out": left_out,
        "diptych": __version__,
    }
    if (fewer := min(len(real), len(drawn))) < _FEW and result.keys() & {"fid", "dino"}:
        result.protocol["caution"] = caution = (
            f"With {fewer} pictures on one side, a Fréchet distance has a large bias, which "
            "its error does not cover. Compare it only at equal counts, or go by kid."
        )
        say(caution)
    return result


def _frame_of(folder: Dataset, real: Dataset) -> Frame:
    """The paper's, unless `folder` holds results: then that of a model that learned from `real`."""
    if real.published or not _results(folder.examples[:1]):
        return Frame(USUAL, USUAL)
    return choose_frame(folder)


def _results(examples: Iterable[Example]) -> list[str]:
    """The files of `examples`, if `generate` wrote them all."""
    files = [getattr(example.source, "path", "") for example in examples]
    drawn = all(
        file and png_text(file, "seed") and any(png_text(file, k) for k in _DRAWN_FROM)
        for file in files
    )
    return files if drawn else []


def _framing(frame: Frame) -> str:
    size, outer = frame.shape.setting, frame.outer.setting
    crop = f"as it is if {size} px; else bicubic to {outer}, centre {size} crop"
    return (crop if frame.crop else str(frame)) + "; on white" * frame.alpha


def _prepare(dataset: Dataset, frame: Frame) -> Prepared:
    prepared = prepare(dataset, frame)
    prepared.report_skipped()
    return prepared


def _require_enough(side: PictureSet, name: str, step: str) -> None:
    if len(side) < FEWEST:
        raise DataError(
            f"{name} has {len(side)} usable pictures, and no score is sound on fewer than "
            f"{FEWEST}. {step}"
        )


def _folder(
    folder: Dataset, real: Prepared, samples: int | None, scratch: Path
) -> tuple[PictureSet, dict[str, Any]]:
    """A folder's pictures are framed like the real ones, unless `generate` wrote them all."""
    prepared = _prepare(folder, real.frame)
    rows = np.sort(shuffled(prepared.rows("all"))[:samples])
    found: PictureSet = StoredPictures(prepared, rows, "pictures")
    _require_enough(found, folder.name, "Add more.")
    source, classes = {"pictures": prepared.dataset.name}, _classes_meant(found, real)
    if files := _results(prepared.examples[row] for row in rows):
        found, source = DrawnPictures(files, found.captions, real.frame, scratch), source | _WHOLE
    found.classes = classes
    return found, source


def _classes_meant(pictures: PictureSet, real: Prepared) -> list[str | None]:
    """Each picture's own class if `real` has it, or else the one class that has its caption."""
    known = {example.label for example in real.examples} - {None}
    rows = rows_by_name(example.captions for example in real.examples)
    classes = []
    for own, caption in zip(pictures.classes, pictures.captions, strict=True):
        meant = {own} & known or {real.examples[row].label for row in rows.get(caption, ())}
        classes.append(meant.pop() if len(meant) == 1 else None)
    return classes


def _samples(
    model: Model, data: Prepared, rows: np.ndarray, seed: int, scratch: Path
) -> tuple[PictureSet, dict[str, Any]]:
    """As in HDGAN, a picture's first caption stands for it; if it comes again, its next one."""
    rounds = np.arange(len(rows)) // len(np.unique(rows))
    texts, captions = [], []
    for row, turn in zip(rows, rounds.tolist(), strict=True):
        example = data.examples[row]
        choices = texts_of(example, model.config.text)
        texts.append(choices[turn % len(choices)])
        captions.append(example.captions[turn % len(example.captions)] if example.captions else "")

    drawn = DrawnPictures(draw_samples(model, texts, seed), captions, data.frame, scratch)
    drawn.classes = [data.examples[row].label for row in rows]
    source = {"model": model.name, "model_fingerprint": model.fingerprint, "seed": seed}
    return drawn, source | _WHOLE
