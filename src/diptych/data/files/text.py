"""Text files and the captions in them."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from diptych.errors import DataError
from diptych.limits import CAPTION_FILE_BYTES


class CaptionError(DataError):
    """One picture's captions cannot be used. The caller adds the name to this reason."""


NOT_UTF8 = "not UTF-8 text; save it as UTF-8"

_NOT_TEXT = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff\ufeff]")
"""Control codes, and the half of an emoji that a cut leaves, on which tokenizers fail."""


@contextmanager
def reading(path: str) -> Iterator[None]:
    """Explain a failure to read the file at `path`, on which a whole set depends."""
    try:
        yield
    except UnicodeDecodeError as error:
        raise DataError(f"{path} is {NOT_UTF8} (in a spreadsheet, as 'CSV UTF-8').") from error
    except OSError as error:
        raise DataError(
            f"Cannot read {path}: {error.strerror or error}. Check the file, or copy it again."
        ) from error


def read_text(path: str) -> str:
    """The whole of an index file."""
    with reading(path), open(path, encoding="utf-8-sig") as file:  # noqa: PTH123
        return file.read()


def read_captions(path: str, errors: str = "strict") -> tuple[str, ...]:
    """The captions in a file that holds one a line."""
    return parse_captions(caption_bytes(path), errors)


def caption_bytes(path: str) -> bytes:
    """The content of one picture's caption file, up to just past the limit."""
    try:
        with open(path, "rb") as file:  # noqa: PTH123
            return file.read(CAPTION_FILE_BYTES + 1)
    except OSError as error:
        raise CaptionError(f"its caption file cannot be read ({error.strerror})") from error


def parse_captions(content: bytes, errors: str = "strict") -> tuple[str, ...]:
    """The captions in the content of a file that holds one a line."""
    if len(content) > CAPTION_FILE_BYTES:
        raise CaptionError(
            f"its caption file is over the limit of {CAPTION_FILE_BYTES:,} bytes; shorten it"
        )
    try:
        text = content.decode("utf-8-sig", errors)
    except UnicodeDecodeError as error:
        raise CaptionError(f"its caption file is {NOT_UTF8}") from error
    if "\0" in text:
        raise CaptionError(f"its caption file is {NOT_UTF8}")
    return tidy(text.replace("\ufffd", " ").splitlines())


def tidy(captions: Iterable[str]) -> tuple[str, ...]:
    """Captions with single spaces between their words, and without the blank ones."""
    visible = (text if text.isprintable() else _NOT_TEXT.sub(" ", text) for text in captions)
    return tuple(filter(None, (" ".join(text.split()) for text in visible)))
