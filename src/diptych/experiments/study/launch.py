"""`diptych.reproduce`. It imports torch late, so that mistakes are refused at once."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from diptych.data import DataOptions, Dataset, open_dataset, prepare
from diptych.data.splits import name_hash
from diptych.experiments.study.folder import StudyFolder
from diptych.experiments.study.plan import scale_named
from diptych.runtime.errors import DataError
from diptych.runtime.progress import say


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
        hide_photos: whether to keep real pictures out of `out`. Figures then show reconstructions.
        options: how to read `data`, where its files leave a choice.

    Returns:
        What `report.json` holds: the `claims`, the `results` and the `protocol`.
    """
    chosen, folder = scale_named(scale), StudyFolder(Path(out).expanduser())
    folder.check(chosen)
    listed = open_dataset(data, folder.data_options(options))

    from diptych.experiments.study.page import write_page
    from diptych.experiments.study.running import Study
    from diptych.metrics.scoring import FEWEST
    from diptych.runtime.devices import choose_device

    choose_device(device)
    # What listing skipped is named once, and does not count against a thinned set.
    prepared = prepare(_thinned(replace(listed, skipped=()), chosen.most_pictures), chosen.size)
    replace(prepared, skipped=prepared.skipped + listed.skipped).report_skipped()
    if len(prepared.examples) < 2 * FEWEST:
        raise DataError(
            f"{data} has {len(prepared.examples)} usable pictures. A study needs {2 * FEWEST}."
        )
    with folder.claim(chosen, prepared, hide_photos):
        study = Study(folder, chosen, prepared, device, hide_photos)
        try:
            study.finish()
        except KeyboardInterrupt:
            say("The study has stopped. The same command goes on from there.")
            raise
        return write_page(folder, chosen, study.measurer, hide_photos)


def _thinned(dataset: Dataset, most: int | None) -> Dataset:
    """At most so many pictures of each split, chosen by their names."""
    if most is None:
        return dataset
    drawn = sorted(dataset.examples, key=lambda example: name_hash(f"study/{example.name}"))
    kept = [[e for e in drawn if e.split == split][:most] for split in ("train", "test")]
    origin = f"{dataset.origin or dataset.name}, {most} of each split"
    return replace(dataset, examples=(*kept[0], *kept[1]), origin=origin)
