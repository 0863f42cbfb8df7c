"""A table of any format, as rows of named cells."""

import json
import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from diptych.data.formats.text import read_text, real_captions
from diptych.runtime.errors import DataError


@dataclass(frozen=True, slots=True)
class Row:
    """One record."""

    place: str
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


def plain_name(column: str) -> str:
    """A column name without case, spaces or punctuation: `File Name` is `filename`."""
    return re.sub(r"[\W_]+", "", column.casefold())


def read_json(path: str) -> Any:
    """The one document in a JSON file."""
    return _parse(read_text(path), path, 1)


def read_json_table(path: str) -> Table:
    """JSON Lines, a list of records, an object from file names to captions, or COCO's form."""
    text = read_text(path)
    if text.lstrip().startswith("[") or (path.lower().endswith(".json") and not _is_lines(text)):
        records = _records(_parse(text, path, 1), path)
    else:
        lines = ((n, line) for n, line in enumerate(text.split("\n"), 1) if line.strip())
        records = [(f"line {n}", _parse(line, path, n)) for n, line in lines]
    for place, record in records:
        if not isinstance(record, dict):
            raise DataError(
                f"{path}, {place}, is not a record. Write each picture as "
                '{"file_name": "cat.jpg", "text": "a cat"}.'
            )
    columns = list({column: None for _, record in records for column in record})
    return Table(path, columns, [Row(place, record) for place, record in records])


def _is_lines(text: str) -> bool:
    """Whether a second record follows the first, as when JSON Lines are saved as `.json`."""
    return re.match(r"\s*\{.*\}\s*\n\s*\{", text) is not None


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


def _records(document: Any, path: str) -> Collection[tuple[str, Any]]:
    if not isinstance(document, dict):
        items = document if isinstance(document, list) else [document]
        return [(f"item {n}", item) for n, item in enumerate(items, 1)]
    if document.keys() >= {"images", "annotations"}:
        document = {name: list(captions) for name, captions in coco_captions(document, path)}
    return [
        (f"key {key}", {"file_name": key} | (value if isinstance(value, dict) else {"text": value}))
        for key, value in document.items()
    ]


def _parse(text: str, path: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise DataError(
            f"{path}, line {first_line + error.lineno - 1}, is not valid JSON "
            f"({error.msg}: column {error.colno}). Mend that line."
        ) from error
    except (RecursionError, ValueError) as error:
        raise DataError(f"{path} is not usable JSON ({error}). Save it again.") from error
