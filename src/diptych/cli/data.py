"""`diptych inspect` and `diptych data`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import diptych.data
from diptych.cli.shared import (
    AsJson,
    Assignments,
    CaptionColumn,
    Data,
    PictureColumn,
    data_options,
    report,
)
from diptych.errors import UsageError

app = typer.Typer(no_args_is_help=True, help="Fetch public data sets.")

_SHEET_ROWS = 12


def inspect(
    data: Data,
    sheet: Annotated[
        Path | None, Option(metavar="FILE.png", help="Draw some pictures with their captions.")
    ] = None,
    size: Annotated[int, Option(min=32, max=256, help="The size to be trained at.")] = 64,
    assignments: Assignments = None,
    picture_column: PictureColumn = "",
    caption_column: CaptionColumn = "",
    as_json: AsJson = False,
) -> None:
    """Show exactly what training will see of a data set."""
    if sheet and sheet.suffix.lower() != ".png":
        raise UsageError(f"--sheet is {sheet}. Give a name that ends in .png.")
    options = data_options(assignments, picture_column, caption_column)
    inspection = diptych.data.inspect(data, options, size=size)
    found = inspection.to_json()
    if sheet:
        _draw_sheet(inspection.prepared, sheet)
    skipped = inspection.prepared.skipped
    absent = Counter(entry.reason for entry in skipped if entry.expected)
    splits = ", ".join(f"{count:,} {name}" for name, count in found["splits"].items())
    report(
        as_json,
        found,
        f"Format:    {found['format']}",
        f"Pictures:  {found['pictures']:,} ({splits})",
        f"Captions:  {found['captions']:,}",
        f"Skipped:   {len(found['skipped']):,}",
        *(f"  {entry.path}: {entry.reason}" for entry in skipped if not entry.expected),
        *(f"  {count:,} × {reason}" for reason, count in absent.items()),
        "Examples:",
        *(f"  {e['picture']}: {next(iter(e['captions']), '')}" for e in found["examples"]),
    )


def _draw_sheet(prepared: "diptych.data.Prepared", path: Path) -> None:
    from PIL import Image

    from diptych.outputs import save_png
    from diptych.sheets import Label, make_sheet

    rows = range(0, len(prepared.examples), -(-len(prepared.examples) // _SHEET_ROWS))
    labels = [Label(next(iter(e.captions), e.name)) for e in prepared.examples[:: rows.step]]
    pictures = [Image.fromarray(prepared.pictures[row]) for row in rows]
    save_png(make_sheet(pictures, labels, [Label()]), path)


@app.command()
def download(
    name: Annotated[str, Argument(help="oxford102, cub, coco or mnist.")],
    out: Annotated[
        Path | None, Option(metavar="FOLDER", help="By default a folder of that name, here.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Download a data set, checking it and going on from where an earlier try stopped."""
    folder = diptych.data.download(name, out or Path(name))
    report(as_json, {"path": str(folder)}, f"Downloaded to {folder}")
