"""A summary of exactly what training will see of a data set."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from diptych.config import DataOptions, PictureConfig
from diptych.config.sizes import allowed_shape
from diptych.data.captions.summary import made_up
from diptych.data.framing import choose_frame
from diptych.data.loading.prepared import Prepared, prepare
from diptych.data.opening import open_dataset

_EXAMPLES_SHOWN = 10


@dataclass(frozen=True)
class Inspection:
    """The result of `inspect`."""

    prepared: Prepared

    def to_json(self) -> dict[str, Any]:
        """Totals, some made-up captions, every skipped picture, and the first examples."""
        prepared, examples = self.prepared, self.prepared.examples
        return {
            "name": prepared.dataset.name,
            "format": prepared.dataset.format,
            "frame": asdict(prepared.frame),
            "pictures": len(examples),
            "captions": sum(len(example.captions) for example in examples),
            "made_up": made_up(examples),
            "embeddings": sum(len(e.embeddings) for e in examples if e.embeddings is not None),
            "classes": len({example.label for example in examples} - {None}),
            "splits": {"train": len(prepared.rows("train")), "test": len(prepared.rows("test"))},
            "skipped": [{"path": entry.path, "reason": entry.reason} for entry in prepared.skipped],
            "examples": [
                {"picture": example.name, "captions": list(example.captions)}
                for example in examples[:_EXAMPLES_SHOWN]
            ],
        }


def inspect(
    data: str | Path,
    options: DataOptions | None = None,
    *,
    size: int | str | tuple[int, int] | None = None,
    pictures: PictureConfig | None = None,
) -> Inspection:
    """List and decode `data` as training would, which also fills the cache for it."""
    shape, dataset = allowed_shape("auto" if size is None else size), open_dataset(data, options)
    return Inspection(prepare(dataset, choose_frame(dataset, shape, pictures)))
