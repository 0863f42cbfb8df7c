"""What diptych's own results say of themselves, when a folder of them is the data."""

import json
from dataclasses import replace
from pathlib import Path

from diptych.data.dataset import Example, Skipped
from diptych.data.formats.text import tidy
from diptych.data.sources import FileSource
from diptych.data.tree import Tree, stem
from diptych.io.images import png_texts

SHEET = "a sheet or an atlas of several pictures; to use them, write them to a folder"

_OF_ONE_PICTURE = {"prompt", "seed", "content", "style", "like", "source"}


def as_result(example: Example, tree: Tree) -> Example | Skipped:
    """`example` with the prompt that it was drawn from, if any, unless it is a sheet."""
    if _is_atlas(example.name, tree):
        return Skipped(example.name, SHEET, expected=True)
    texts = _texts(example)
    if texts.get("comment", "").startswith("diptych ") and not texts.keys() & _OF_ONE_PICTURE:
        return Skipped(example.name, SHEET, expected=True)
    prompt = tidy([texts.get("prompt", "")])
    is_graph = prompt and prompt[0].startswith('{"')  # ComfyUI keeps its nodes under that key
    return replace(example, captions=prompt) if prompt and not is_graph else example


def _texts(example: Example) -> dict[str, str]:
    if isinstance(example.source, FileSource) and example.name.lower().endswith((".png", ".gif")):
        return png_texts(example.source.path)
    return {}


def _is_atlas(name: str, tree: Tree) -> bool:
    """Whether a picture has TexturePacker's list of several frames beside it."""
    if not (path := tree.files.get(f"{stem(name)}.json")):
        return False
    try:
        record = json.loads(Path(path).read_bytes())
        return "meta" in record and len(record["frames"]) > 1
    except OSError, ValueError, KeyError, TypeError, RecursionError:
        return False
