"""The errors a user can cause and mend. Anything else that is raised is a bug."""

import re
from pathlib import Path

_NO_MEMORY = re.compile(r"(out of|allocate|not enough) memory|bad_alloc|Invalid buffer size")


class DiptychError(Exception):
    """A failure whose message names the cause and the next step."""


class DataError(DiptychError):
    """A data set, picture or caption cannot be used."""


class ModelError(DiptychError):
    """A model cannot be found, opened, or asked for this."""


class RunError(DiptychError):
    """A training run cannot start or go on."""


class UsageError(DiptychError, ValueError):
    """A setting or an argument is wrong."""


class UnknownWordsError(UsageError):
    """A prompt has no word that the model learned."""


class OccupiedError(UsageError):
    """A file that is not Diptych's to replace stands where a result would go."""

    def __init__(self, path: Path, what: str = "is not Diptych's") -> None:
        super().__init__(path, what)

    def __str__(self) -> str:
        path, what = self.args
        return f"{path} exists, and {what}. Write somewhere else, or give --force to replace it."


def is_out_of_memory(error: BaseException) -> bool:
    """On the CPU and on MPS, torch says so only in the text of a plain `RuntimeError`."""
    return isinstance(error, MemoryError) or (
        isinstance(error, RuntimeError | OSError) and _NO_MEMORY.search(str(error)) is not None
    )
