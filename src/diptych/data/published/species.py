"""The names of Oxford-102's species, which its captions leave out, from a list of the user's."""

import json
import re
from collections.abc import Sequence

from diptych.data.formats.text import read_text, tidy, with_article
from diptych.data.tree import Tree
from diptych.runtime.errors import DataError

_COUNT = 102
_LIST = re.compile(
    r"((oxford|flower|class|species|label).*)?names\.txt|cat_to_name\.json", re.IGNORECASE
)
_NUMBERED = re.compile(r"(\d+)[\s.,;:)]+(.+)")
_FLOWER = re.compile(r"\bflower\b", re.IGNORECASE)


def listed_species(tree: Tree) -> dict[int, str]:
    """Each class's name by its number, if a list lies at the top of the set's folder."""
    files = [name for name in tree.files if "/" not in name and _LIST.fullmatch(name)]
    if not files or tree.options.species == "no":
        return {}
    cure = "or give --set data.species=no"
    if len(files) > 1:
        raise DataError(f"Both {files[0]} and {files[1]} could list the species. Keep one, {cure}.")
    species = _by_number(read_text(tree[files[0]]))
    if sorted(species) != list(range(1, _COUNT + 1)):
        raise DataError(
            f"{tree[files[0]]} should name the species of classes 1 to {_COUNT}, one a line and "
            f"with no heading, but has {len(species)} names, from class {min(species, default=1)}. "
            f"Mend it, {cure}."
        )
    return species


def _by_number(text: str) -> dict[int, str]:
    try:
        lines = tidy(f"{number} {name}" for number, name in json.loads(text).items())
    except ValueError, AttributeError:
        lines = tidy(text.splitlines())
    numbered = {int(match[1]): match[2] for match in map(_NUMBERED.fullmatch, lines) if match}
    names = numbered or dict(enumerate(lines, 1))
    return {number: name.strip("\"', ").lower() for number, name in names.items()}


def with_species(captions: Sequence[str], name: str) -> tuple[str, ...]:
    """The captions as they are, again with the name, and half as often the name alone. So a prompt
    may give the looks, the species, or both."""
    alone = with_article(name)
    named = [
        _FLOWER.sub(lambda _: name, caption, 1)
        if _FLOWER.search(caption)
        else f"{alone}, {caption}"
        for caption in captions
    ]
    return (*captions, *named, *[alone] * -(-len(captions) // 2))
