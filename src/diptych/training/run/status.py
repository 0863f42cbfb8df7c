"""A read-only view of a run. Nothing here writes to it, or holds one of its files open."""

import json
import sys
from collections import defaultdict
from contextlib import suppress
from typing import Literal, NamedTuple

from diptych.config.versions import upgraded
from diptych.io.files import RUN_LOCK
from diptych.io.tensor_files import read_notes
from diptych.runtime.errors import ModelError
from diptych.training.run.folder import RunFolder

RunState = Literal["training", "stopped", "finished", "gone"]


class Curve(NamedTuple):
    """`unit` is `text_step` while the text encoder learns, as `step` then stays at 0."""

    unit: str
    points: list[tuple[int, float]]


def state_of(run: RunFolder) -> RunState:
    """A run that was killed, or that failed, has `stopped`."""
    if not run.manifest.exists():
        return "gone"
    if _is_claimed(run):
        return "training"
    return "finished" if _is_finished(run) else "stopped"


def read_curves(run: RunFolder, points: int) -> dict[str, Curve]:
    """By name, up to so many points of each loss, rate and score, the latest among them."""
    try:
        lines = run.log.read_bytes().splitlines()
    except FileNotFoundError:
        return {}
    logged = defaultdict(list)
    for line in lines:
        with suppress(ValueError, TypeError, KeyError):  # half written, or damaged
            values = json.loads(line)
            unit = "text_step" if "text_step" in values else "step"
            step = int(values[unit])
            for name in (name for name in values if "/" in name):
                logged[name, unit].append((step, float(values[name])))
    return {
        name: Curve(unit, rows[:: -(len(rows) // points + 1)][::-1])
        for (name, unit), rows in logged.items()
        if rows
    }


def _is_claimed(run: RunFolder) -> bool:
    """Whether a command holds the run's lock. Asking takes a free lock for an instant, and a
    command that starts just then waits for it."""
    try:
        with (run.path / RUN_LOCK).open("rb") as file:
            if sys.platform == "win32":
                file.read(1)  # refused while the byte is locked
            else:
                import fcntl

                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, PermissionError if sys.platform == "win32" else BlockingIOError)
    return False


def _is_finished(run: RunFolder) -> bool:
    try:
        return upgraded(read_notes(run.checkpoint), run.checkpoint, "checkpoint")["history"][
            "finished"
        ]
    except OSError, ModelError, KeyError:
        return False
