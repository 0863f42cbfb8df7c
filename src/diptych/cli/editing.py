"""`diptych edit` and `cutout`."""

from pathlib import Path
from typing import Any

from click import FloatRange, command, option
from click.exceptions import Exit

import diptych
from diptych.cli.shared import (
    Command,
    describe_pictures,
    device_option,
    force_option,
    json_option,
    model_option,
    path,
    pictures_argument,
    report,
)
from diptych.editing.points import read_points
from diptych.runtime.progress import say


def _photo_options(command: Command) -> Command:
    shares = "in shares of the width and the height from the top left. Repeatable."
    meaning = "A folder, or for one picture a .png, .jpg or .webp."
    for add in reversed(
        [
            pictures_argument,
            model_option,
            option("--at", multiple=True, metavar="X,Y", help=f"A point on the subject, {shares}"),
            option("--not-at", multiple=True, metavar="X,Y", help="A point that is not on it."),
            option("--out", type=path, required=True, metavar="OUT", help=meaning),
            force_option,
            device_option,
            json_option,
        ]
    ):
        command = add(command)
    return command


@command()
@option("--prompt", required=True, metavar="TEXT", help='The new colours, as in "dark green".')
@option("--mask", type=path, metavar="FILE", help="White, or opaque, where the subject is.")
@option(
    "--strength", type=FloatRange(0, 1), default=1.0, help="How far the colours go. By default 1."
)
@_photo_options
def edit(prompt: str, mask: Path | None, strength: float, **options: Any) -> None:
    """Give each photo's subject new colours, at full size.

    A PICTURE may be a folder of photos.
    """
    _work_on(prompt, mask, strength, **options)


@command()
@_photo_options
def cutout(**options: Any) -> None:
    """Cut each photo's subject out, at full size.

    A PICTURE may be a folder of photos.
    """
    _work_on(None, None, 1.0, **options)


def _work_on(
    prompt: str | None, mask: Path | None, strength: float, pictures: tuple[str, ...], **given: Any
) -> None:
    """A bad photo among several ends the command with status 1."""
    from diptych.inference.photo_files import PhotoOutput, photos_in

    points = read_points(given["at"]), read_points(given["not_at"])
    photos = photos_in(pictures, given["out"])
    output = PhotoOutput(given["out"], photos, prompt, mask, given["force"])
    editor = diptych.load(given["model"], device=given["device"]).editor
    request = editor.request(prompt, *points, mask, strength)
    for remark in request.remarks:
        say(remark)
    written, skipped = output.write_all(photos, lambda photo: editor.result(photo, request))
    entries, summary = describe_pictures(written, output.path)
    if missed := sum(not entry["subject"] for entry in entries):
        summary += f". No subject that this model knows was found in {missed:,} of them"
    summary += f". {len(skipped):,} could not be used" * bool(skipped)
    document = {
        "pictures": entries,
        "skipped": [{"path": photo, "reason": why} for photo, why in skipped.items()],
        "unused_words": request.unused_words,
    }
    report(given["as_json"], document, summary)
    if skipped:
        raise Exit(1)
