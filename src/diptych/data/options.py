"""How to read a data set, where its files leave a choice."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class DataOptions:
    """The `data.*` settings. An empty value means "work it out"."""

    picture_column: str = ""
    """The table column that holds or names the pictures."""

    caption_column: str = ""
    """The table column that holds the captions."""

    links: Literal["inside", "anywhere"] = "inside"
    """Where a symbolic link may lead when a table names a picture through it."""
