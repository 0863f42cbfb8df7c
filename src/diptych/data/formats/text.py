"""Text files and the captions in them."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from diptych.runtime.errors import DataError
from diptych.runtime.limits import CAPTION_FILE_BYTES


class CaptionError(DataError):
    """One picture's captions cannot be used. The caller adds the name to this reason."""


class BoxesError(CaptionError):
    """What looked like a caption file is an object detector's."""


NOT_UTF8 = "not UTF-8 text; save it as UTF-8"

_NOT_TEXT = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff\ufeff]")
"""Control codes, and the half of an emoji that a cut leaves, on which tokenizers fail."""

NO_VALUE = frozenset(
    {
        *("N/A", "n/a", "NA", "<NA>", "#NA", "#N/A N/A", "NaT", "None", "undefined", "\\N"),
        *("NaN", "nan", "NAN", "-NaN", "-nan", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"),
        *("NULL", "null", "Null", "(null)", "#N/A", "#NV", "#N/D", "#N/B", "#Н/Д"),
        *("#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!", "#ERROR!", "#GETTING_DATA"),
        *("#SPILL!", "#CALC!", "#FIELD!", "#BLOCKED!", "#BUSY!", "#CONNECT!", "#UNKNOWN!"),
        *("#WERT!", "#BEZUG!", "#VALEUR!", "#NOM?", "#¡VALOR!", "#¡REF!", "#¿NOMBRE?"),
    }
)
"""What spreadsheets, pandas and databases write for no value. Case counts: Nan is a name."""

_NUMBERS = re.compile(rb"(?:\xef\xbb\xbf)?\s*(\d[-+.\deE \t]*+)(?:[\r\n][-+.\deE\s]*)?")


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
    if _is_yolo_labels(content):
        raise BoxesError(
            "its text file holds an object detector's boxes, not a caption; "
            "add a metadata.csv with the columns file_name and text"
        )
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
    return real_captions(text.replace("\ufffd", " ").splitlines())


def _is_yolo_labels(content: bytes) -> bool:
    """Whether this is YOLO's form: a class and four numbers or more a line, but not mere digits."""
    match = _NUMBERS.fullmatch(content)
    first = match[1].split() if match else []
    return len(first) >= 5 and any(len(number) > 1 for number in first)


def real_captions(texts: Iterable[str]) -> tuple[str, ...]:
    """The tidied texts, less those that stand for a missing value."""
    return tuple(text for text in tidy(texts) if text not in NO_VALUE)


def tidy(captions: Iterable[str]) -> tuple[str, ...]:
    """Captions with single spaces between their words, and without the blank ones."""
    visible = (text if text.isprintable() else _NOT_TEXT.sub(" ", text) for text in captions)
    return tuple(filter(None, (" ".join(text.split()) for text in visible)))


def with_article(words: str) -> str:
    """Such as "a dress", "an orange dahlia" or "red shoes, worn"."""
    if re.search(r"[^sui]s$|wear$", words.partition(",")[0].lower().rstrip()):
        return words
    return f"{'an' if words.lower().startswith(tuple('aeiou')) else 'a'} {words}"
