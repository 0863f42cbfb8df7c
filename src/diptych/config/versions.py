"""The version of what Diptych stores: models, runs and codes."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from diptych.config.migrations import MIGRATIONS
from diptych.runtime.errors import DiptychError, ModelError, UsageError

FORMAT_VERSION = 2

RUN_MANIFEST, STUDY_MANIFEST = "run.json", "study.json"
"""The files by which the folder of a run or a study is known."""


@contextmanager
def well_formed(path: Path, kind: type[DiptychError] = ModelError) -> Iterator[None]:
    """Within this, a missing or misshapen part of the stored file at `path` is called damage."""
    try:
        yield
    except FileNotFoundError:
        raise kind(f"{path} is missing. Restore it from a copy.") from None
    except UsageError as error:
        raise kind(f"Cannot use {path}. {error}") from None
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        raise kind(f"{path} is damaged ({error!r}). Restore it from a copy.") from None


def read_document(path: Path, kind: str) -> dict[str, Any]:
    """The JSON file that describes a stored `kind` of thing, in the present format."""
    with well_formed(path):
        return upgraded(json.loads(path.read_bytes()), path, kind)


def upgraded(document: Any, path: Path, kind: str) -> dict[str, Any]:
    """`document` in the present format, if this release can read it."""
    version = document.get("format_version") if isinstance(document, dict) else None
    if not isinstance(version, int) or version < 1:
        raise ModelError(
            f"{path} has no valid format_version, so it is not a Diptych {kind}. Check the path."
        )
    if version > FORMAT_VERSION:
        raise ModelError(
            f"{path} has format version {version}, which is newer than this release reads "
            f"({FORMAT_VERSION}). Upgrade diptych."
        )
    with well_formed(path):
        for earlier in range(version, FORMAT_VERSION):
            MIGRATIONS[earlier](document, kind)
    return document | {"format_version": FORMAT_VERSION}
