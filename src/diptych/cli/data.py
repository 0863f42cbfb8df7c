"""`diptych inspect` and `diptych data`."""

from collections import Counter
from pathlib import Path

from click import argument, command, group, option

import diptych.data
from diptych.cli.shared import (
    DATA_HELP,
    config_of,
    force_option,
    json_option,
    path,
    report,
    settings_options,
    size_option,
)
from diptych.config.settings import Settings
from diptych.runtime.errors import UsageError


@command(epilog=DATA_HELP)
@argument("source", metavar="DATA")
@option("--sheet", type=path, metavar="FILE.png", help="Draw some pictures with their captions.")
@size_option
@force_option
@settings_options
@json_option
def inspect(
    source: str, sheet: Path | None, size: str, force: bool, settings: Settings, as_json: bool
) -> None:
    """Show exactly what training will see of a data set."""
    if sheet and sheet.suffix.lower() != ".png":
        raise UsageError(f"--sheet is {sheet}. Give a name that ends in .png.")
    config = config_of(settings, "data.", "pictures.")
    from diptych.data.captions.summary import remarks
    from diptych.inference.outputs import Output, save_sheet
    from diptych.inference.sheets import data_sheet

    output = Output(sheet, 1, force=force) if sheet else None
    inspection = diptych.data.inspect(source, config.data, size=size, pictures=config.pictures)
    if output:
        save_sheet(data_sheet(inspection.prepared), output.path)
    found, skipped = inspection.to_json(), inspection.prepared.skipped
    absent = Counter(entry.reason for entry in skipped if entry.expected)
    splits = ", ".join(f"{count:,} {name}" for name, count in found["splits"].items())
    report(
        as_json,
        found,
        f"Format:    {found['format']}",
        f"Pictures:  {found['pictures']:,} ({splits})",
        f"Frame:     {inspection.prepared.frame}",
        f"Captions:  {found['captions']:,}",
        *(f"  {line}" for line in remarks(inspection.prepared.examples)),
        f"Skipped:   {len(skipped):,}",
        *(f"  {entry.path}: {entry.reason}" for entry in skipped if not entry.expected),
        *(f"  {count:,} × {reason}" for reason, count in absent.items()),
        "Examples:",
        *(f"  {e['picture']}: {next(iter(e['captions']), '')}" for e in found["examples"]),
    )


@group()
def data() -> None:
    """Fetch public data sets."""


@data.command()
@argument("name")
@option("--out", type=path, metavar="FOLDER", help="By default a folder called NAME, here.")
@force_option
@json_option
def download(name: str, out: Path | None, force: bool, as_json: bool) -> None:
    """Download oxford102, cub, coco or mnist.

    Each file is checked, and a stopped download goes on where it was.
    """
    folder = diptych.data.download(name, out or Path(name), force=force)
    report(as_json, {"path": str(folder)}, f"Downloaded to {folder}")
