"""A table of any format, as rows of named cells."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from diptych.data.formats.text import read_text, real_captions
from diptych.runtime.errors import DataError

COCO_FILE = re.compile(r"(?:.*/)?captions_(?P<part>(?:train|val)(?P<year>\d{4}))\.json")
"""The name of one of COCO's caption files."""

_NOT_SPACE = re.compile(r"\S")


@dataclass(frozen=True, slots=True)
class Row:
    """One record."""

    location: str
    """Where a user finds it, such as "line 12"."""

    cells: dict[str, Any]

    fault: str = ""
    """Why its cells cannot be trusted, if so."""


@dataclass(frozen=True)
class Table:
    """The rows of one file."""

    path: str
    columns: list[str]
    rows: list[Row]


def normalised_name(column: str) -> str:
    """A column name without case, spaces or punctuation: `File Name` is `filename`."""
    return re.sub(r"[\W_]+", "", column.casefold())


def read_json(path: str) -> Any:
    """The one document in a JSON file."""
    with _parsing(path):
        return json.loads(read_text(path))


def read_json_table(path: str) -> Table:
    """JSON Lines, a list of records, an object from file names to captions, or COCO's form."""
    with _parsing(path):
        records = list(_documents(read_text(path)))
    if len(records) == 1 and (isinstance(records[0][1], list) or path.lower().endswith(".json")):
        records = _records(records[0][1], path)
    for location, record in records:
        if not isinstance(record, dict):
            raise DataError(
                f"{path}, {location}, is not a record. Write each picture as "
                '{"file_name": "cat.jpg", "text": "a cat"}.'
            )
    columns = list({column: None for _, record in records for column in record})
    return Table(path, columns, [Row(location, record) for location, record in records])


def _documents(text: str) -> Iterator[tuple[str, Any]]:
    """Each JSON value in a text, with its line. JSON Lines have one for each record."""
    decoder, line, start, end = json.JSONDecoder(), 1, 0, 0
    while match := _NOT_SPACE.search(text, end):
        line += text.count("\n", start, match.start())
        start = match.start()
        value, end = decoder.raw_decode(text, start)
        yield f"line {line}", value


def coco_captions(document: Any, path: str) -> list[tuple[str, tuple[str, ...]]]:
    """Each file name in a document of COCO's form, with the captions that share its id."""
    try:
        by_id = defaultdict(list)
        for annotation in document["annotations"]:
            caption = annotation["caption"]
            if caption is not None and caption == caption:  # NaN is pandas' blank
                by_id[annotation["image_id"]].append(caption)
        return sorted(
            (i["file_name"].strip(), real_captions(by_id[i["id"]])) for i in document["images"]
        )
    except (KeyError, TypeError, AttributeError) as error:
        raise DataError(
            f"{path} is not a COCO caption file ({type(error).__name__}: {error}). It needs "
            "`images` with `id` and `file_name`, and `annotations` with `image_id` and `caption`."
        ) from error


def _records(document: Any, path: str) -> list[tuple[str, Any]]:
    if not isinstance(document, dict):
        items = document if isinstance(document, list) else [document]
        return [(f"item {n}", item) for n, item in enumerate(items, 1)]
    if document.keys() >= {"images", "annotations"}:
        document = {name: list(captions) for name, captions in coco_captions(document, path)}
    return [
        (f"key {key}", {"file_name": key} | (value if isinstance(value, dict) else {"text": value}))
        for key, value in document.items()
    ]


@contextmanager
def _parsing(path: str) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        raise DataError(
            f"{path}, line {error.lineno}, is not valid JSON ({error.msg}: column {error.colno}). "
            "Mend that line, or the end of the one above it."
        ) from error
    except (RecursionError, ValueError) as error:
        raise DataError(f"{path} is not usable JSON ({error}). Save it again.") from error
