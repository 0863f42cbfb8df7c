"""`diptych caption`."""

from pathlib import Path

from click import argument, command, option

import diptych
from diptych.cli.shared import data_options, device_option, json_option, path, report
from diptych.config import DataOptions


@command()
@argument("source", metavar="DATA")
@option("--out", type=path, required=True, metavar="FILE.csv", help="Best as DATA/captions.csv.")
@option(
    "--captioner",
    metavar="REPO",
    help="A vision-language model to write them, such as HuggingFaceTB/SmolVLM-256M-Instruct.",
)
@option("--force", is_flag=True, help="Also replace a corrected table, or another file.")
@device_option
@data_options
@json_option
def caption(
    source: str,
    out: Path,
    captioner: str | None,
    force: bool,
    device: str | None,
    options: DataOptions,
    as_json: bool,
) -> None:
    """Write a folder's captions as a table, for you to correct.

    Your own captions are kept, and the others are made up from names and colours. A stopped
    captioner goes on where it was.
    """
    result = diptych.caption(
        source, out, captioner=captioner, force=force, options=options, device=device
    )
    found = result.to_json()
    placed = result.path.resolve() == result.home.resolve()
    report(
        as_json,
        found,
        f"Kept:      {found['kept']:,}",
        f"Made up:   {found['made_up']['pictures']:,}",
        *(f"  {e['picture']}: {e['captions'][0]}" for e in found["made_up"]["examples"]),
        f"Wrote {out}. Correct it as you like"
        + (": `diptych train` reads it." if placed else f", and save it as {result.home}."),
    )
