"""A summary of exactly what training will see of a data set."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from diptych.config import DataOptions
from diptych.data.loading.prepared import Prepared, prepare
from diptych.data.opening import open_dataset

_EXAMPLES_SHOWN = 10


@dataclass(frozen=True)
class Inspection:
    """The result of `inspect`."""

    prepared: Prepared

    def to_json(self) -> dict[str, Any]:
        """Totals over all splits, every skipped picture, and the first examples."""
        prepared, examples = self.prepared, self.prepared.examples
        return {
            "name": prepared.dataset.name,
            "format": prepared.dataset.format,
            "pictures": len(examples),
            "captions": sum(len(example.captions) for example in examples),
            "embeddings": sum(len(e.embeddings) for e in examples if e.embeddings is not None),
            "classes": len({example.label for example in examples} - {None}),
            "splits": {"train": len(prepared.rows("train")), "test": len(prepared.rows("test"))},
            "skipped": [{"path": entry.path, "reason": entry.reason} for entry in prepared.skipped],
            "examples": [
                {"picture": example.name, "captions": list(example.captions)}
                for example in examples[:_EXAMPLES_SHOWN]
            ],
        }


def inspect(data: str | Path, options: DataOptions | None = None, *, size: int = 64) -> Inspection:
    """List and decode `data` as training would, which also fills the cache for it."""
    return Inspection(prepare(open_dataset(data, options), size))
