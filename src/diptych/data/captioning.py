"""`diptych.caption`: a data set's captions, as a table for the user to correct."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from diptych.config import DataOptions
from diptych.data.captions.captioner import described
from diptych.data.captions.summary import made_up
from diptych.data.captions.table import require_replaceable, table_of, write_table
from diptych.data.dataset import Example, Skipped
from diptych.data.framing import choose_frame
from diptych.data.loading.prepared import prepare
from diptych.data.opening import open_dataset
from diptych.data.readers.tables import CAPTIONS_FILE
from diptych.data.sources import FileSource
from diptych.runtime.errors import DataError, UsageError
from diptych.runtime.progress import say


@dataclass(frozen=True, kw_only=True)
class Captions:
    """The result of `caption`."""

    path: Path

    home: Path
    """Where the table must lie for `train` to read it."""

    examples: tuple[Example, ...] = field(repr=False)
    skipped: tuple[Skipped, ...] = field(repr=False)
    captioner: str | None

    def to_json(self) -> dict[str, Any]:
        """Totals, some of what was made up, and every skipped picture."""
        return {
            "path": str(self.path),
            "pictures": len(self.examples),
            "captions": sum(len(example.captions) for example in self.examples),
            "kept": sum(example.made_from is None for example in self.examples),
            "made_up": made_up(self.examples),
            "captioner": self.captioner,
            "skipped": [{"path": entry.path, "reason": entry.reason} for entry in self.skipped],
        }


def caption(
    data: str | Path,
    out: str | Path,
    *,
    captioner: str | None = None,
    force: bool = False,
    options: DataOptions | None = None,
    device: str | None = None,
) -> Captions:
    """Write a table of the captions that `data` has, and of made-up ones for the other pictures.

    Args:
        data: a folder of pictures, or its table.
        out: a CSV file. `train` reads it if it is `captions.csv` in that folder.
        captioner: the Hub repo or the folder of a vision-language model, to make them up with.
        force: whether to replace `out` even if it has been changed, or is not Diptych's.
        options: how to read `data`, where its files leave a choice.
        device: for the captioner: `cpu`, `cuda` or `mps`; by default the best there is.
    """
    out = Path(out).expanduser()
    if out.suffix.lower() != ".csv" or out.is_dir():
        raise UsageError(f"Cannot write a table to {out}. Give a file name that ends in .csv.")
    if file := next((parent for parent in out.parents if parent.is_file()), None):
        raise UsageError(f"Cannot write to {out}, because {file} is a file. Choose another name.")
    if captioner is not None and not captioner.strip():
        raise UsageError("The captioner's name is empty. Give a Hub repo or a folder.")
    if captioner and not force:  # before the long wait
        require_replaceable(out)
    dataset = open_dataset(data, options, rewriting=out)
    first = dataset.examples[0]
    if not all(isinstance(example.source, FileSource) for example in dataset.examples):
        raise DataError(
            f"A table cannot stand for {data}, as its pictures are not plain files. Give a folder "
            "of pictures, or train on this set as it is."
        )
    prepared = prepare(dataset, choose_frame(dataset))
    prepared.report_skipped()
    examples = prepared.examples
    if captioner:
        examples = _with_written(examples, captioner, device)
    content = table_of(examples)
    if not force:
        require_replaceable(out, content)
    write_table(out, content)
    assert isinstance(first.source, FileSource)
    return Captions(
        path=out,
        home=Path(first.source.path).parents[first.name.count("/")] / CAPTIONS_FILE,
        examples=examples,
        skipped=prepared.skipped,
        captioner=captioner,
    )


def _with_written(
    examples: tuple[Example, ...], captioner: str, device: str | None
) -> tuple[Example, ...]:
    """`examples`, with the captioner's captions in place of the made-up ones."""
    written = described([e for e in examples if e.made_from is not None], captioner, device)
    if not written:
        say(f"Every picture has a caption already, so {captioner} has none to write.")
    if silent := sum(not text for text in written.values()):
        say(f"{captioner} wrote nothing for {silent:,} of the pictures; using names and colours.")
    return tuple(replace(e, captions=(t,)) if (t := written.get(e.name)) else e for e in examples)
