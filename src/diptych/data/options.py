"""How to read a data set, where its files leave a choice."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class DataOptions:
    """The `data.*` settings. An empty value means "work it out"."""

    picture_column: str = ""
    """The table column that holds or names the pictures."""

    caption_column: str = ""
    """The table column that holds the captions."""

    follow_links: bool = False
    """Whether a table may name pictures through links that lead outside the data set."""
