"""The JSON record of one sample, as img2dataset and WebDataset keep it beside the picture."""

import json
from collections.abc import Callable
from contextlib import suppress

from diptych.data.formats.text import CaptionError
from diptych.data.readers.columns import captions_in

_KEYS = ("caption", "captions", "text", "txt", "prompt")


def record_captions(read: Callable[[], bytes]) -> tuple[str, ...]:
    """The captions under the first of the usual keys that has any."""
    content = read()
    try:
        record = json.loads(content)
        return next(filter(None, (captions_in(record.get(key)) for key in _KEYS)), ())
    except (ValueError, AttributeError, RecursionError) as error:
        raise CaptionError("its .json file is not a sound record; mend or remove it") from error


def joined_if_one_caption(
    lines: tuple[str, ...], record: Callable[[], bytes] | None
) -> tuple[str, ...]:
    """The lines of a text file, as one caption if the sample's record shows that they are one."""
    if record and len(lines) > 1:
        whole = " ".join(lines)
        with suppress(CaptionError):
            for caption in record_captions(record):
                if caption.replace("\ufffd", " ").split() == whole.split():
                    return (whole,)
    return lines
