"""Oxford-102 flowers, split by class as in the paper: 82 to train on and 20 to test."""

import re
from collections.abc import Iterator
from dataclasses import replace

from diptych.data import credits
from diptych.data.dataset import Example
from diptych.data.published.annotations import ReedCaptions, listed_test_classes
from diptych.data.published.species import listed_species, with_species
from diptych.data.readers.reader import Entry, Reader, missing
from diptych.data.sources import FileSource
from diptych.data.tree import Tree
from diptych.runtime.errors import DataError

_PICTURE = re.compile(r"(?:.*/)?(jpg/image_\d{5}\.jpg)")
_CAPTIONS = re.compile(r"(?:.*/)?text(?:_c10)?/class_\d{5}/image_\d{5}\.txt")


def _recognises(tree: Tree) -> bool:
    return any(map(_PICTURE.fullmatch, tree.pictures)) and (
        any(map(_CAPTIONS.fullmatch, tree.files)) or bool(tree.named("imagelabels.mat"))
    )


def _read(tree: Tree) -> Iterator[Entry]:
    found = {match[1]: match[0] for match in map(_PICTURE.fullmatch, tree.pictures) if match}
    captions = ReedCaptions(tree)
    labels = _labels(tree)
    species = species_by_class(tree)
    held_out = listed_test_classes(tree) or {class_name(number) for number in range(1, 21)}
    for name in sorted(found.keys() | labels.keys()):
        if name not in found:
            yield missing(name)
            continue
        label = labels.get(name) or captions.folder(name)
        source = FileSource(tree[found[name]])
        entry = captions.add_to(
            Example(name, source, split="test" if label in held_out else "train", label=label)
        )
        # No model learns a test class's name, so those captions stay as they are.
        if isinstance(entry, Example) and entry.split == "train" and label in species:
            entry = replace(entry, captions=with_species(entry.captions, species[label]))
        yield entry


def species_by_class(tree: Tree) -> dict[str, str]:
    """Empty unless the set has a list of species."""
    return {class_name(number): name for number, name in listed_species(tree).items()}


def class_name(number: int) -> str:
    """The name that Reed et al.'s folders give a class."""
    return f"class_{number:05d}"


def _labels(tree: Tree) -> dict[str, str]:
    """Each picture's class, where the set's label file is there."""
    files = tree.named("imagelabels.mat")
    if not files:
        return {}
    from scipy.io import loadmat

    try:
        numbers = [int(number) for number in loadmat(tree[files[0]])["labels"].ravel()]
    except Exception as error:  # SciPy raises many kinds of error on a damaged file
        raise DataError(
            f"{tree[files[0]]} is damaged ({error}). Fetch it again: "
            "diptych data download oxford102"
        ) from error
    return {f"jpg/image_{i:05d}.jpg": class_name(number) for i, number in enumerate(numbers, 1)}


READER = Reader(format="oxford102", recognises=_recognises, read=_read, credit=credits.OXFORD)
