"""Imports between the parts of the data layer go one way."""

import re
from pathlib import Path

import diptych.data

PACKAGE = Path(diptych.data.__file__).parent
ORDER = (
    *("__init__", "inspection", "captioning", "opening", "framing", "loading", "captions"),
    *("garden", "published", "downloads"),
    *("readers", "formats", "splits", "tree", "dataset", "sources", "frames", "fitting", "credits"),
)


def test_each_part_imports_only_the_parts_after_it():
    for path in PACKAGE.rglob("*.py"):
        part = path.relative_to(PACKAGE).with_suffix("").parts[0]
        source = path.read_text(encoding="utf-8")
        for names in re.findall(r"diptych\.data(?:\.| import )(\w+(?:, \w+)*)", source):
            for used in names.split(", "):
                assert ORDER.index(used) >= ORDER.index(part), f"{path} imports {used}"
