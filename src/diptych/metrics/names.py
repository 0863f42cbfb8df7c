"""The names of the metrics, and of their groups."""

from collections.abc import Iterable

from diptych.runtime.errors import UsageError

METRICS = (
    "fid",
    "kid",
    "is",
    "precision",
    "recall",
    "reconstruction",
    "copying",
    "dino",
    "kind",
    "recognised",
    "is_fitted",
    "similarity",
    "retrieval",
)
DEFAULT_METRICS = METRICS[:7]
"""Those that need no more than one pass of Inception over each side."""

_GROUPS = {"all": METRICS, "default": DEFAULT_METRICS, "paper": ("is_fitted", "fid", "similarity")}


def choose_metrics(names: str | Iterable[str] | None) -> dict[str, bool]:
    """The metrics meant, each with whether it was named itself, and not through a group."""
    names = "default" if names is None else names
    listed = names.replace(";", " ").replace(",", " ").split() if isinstance(names, str) else names
    chosen: dict[str, bool] = {}
    for word in [word.strip().lower().replace("-", "_") for word in listed] or [""]:
        if word in METRICS:
            chosen[word] = True
        elif word in _GROUPS:
            chosen |= {name: chosen.get(name, False) for name in _GROUPS[word]}
        else:
            raise UsageError(
                f"There is no metric '{word}'. Use any of: {', '.join([*METRICS, *_GROUPS])}."
            )
    return chosen
