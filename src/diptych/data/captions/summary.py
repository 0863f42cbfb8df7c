"""What the user is told about made-up captions."""

from collections.abc import Sequence
from typing import Any

from diptych.data.dataset import Example
from diptych.data.splits import name_hash

_SHOWN = 5


def made_up(examples: Sequence[Example]) -> dict[str, Any]:
    """How many pictures have a made-up caption, and a few that differ, from all over the set."""
    made = [example for example in examples if example.made_from is not None]
    shown: dict[str, str] = {}
    for example in sorted(made, key=lambda example: name_hash(f"shown/{example.name}")):
        if len(shown) < _SHOWN:
            shown.setdefault(example.captions[0], example.name)
    return {
        "pictures": len(made),
        "nameless": sum(not example.made_from for example in made),
        "examples": [{"picture": name, "captions": [text]} for text, name in shown.items()],
    }


def remarks(examples: Sequence[Example]) -> list[str]:
    """The same in lines of text, with what to do about it. None if nothing was made up."""
    found = made_up(examples)
    if not (count := found["pictures"]):
        return []
    nameless = found["nameless"]
    means = "colours" if nameless == count else "names and colours"
    which = f"{count:,} of the {len(examples):,}" if count < len(examples) else f"{count:,}"
    lines = [
        f"Made up captions for {which} picture{'s' * (len(examples) > 1)}, from {means}, such as:",
        *(f"  {e['picture']}: {e['captions'][0]}" for e in found["examples"]),
    ]
    if 2 * nameless > len(examples):
        lines.append(
            "Most names say nothing about their picture, so prompts will choose little but colour. "
            "For more, sort the pictures into named folders, or use `diptych caption --captioner`."
        )
    return [*lines, "To correct them, edit the table that `diptych caption` writes."]
