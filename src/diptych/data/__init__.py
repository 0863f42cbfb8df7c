"""Data sets: recognising a layout, listing it, and decoding it once into a cache.

Names load on first use, so that reading `DataOptions` costs a command nothing.
"""

from typing import TYPE_CHECKING

from diptych.config import DataOptions
from diptych.runtime.lazy import lazy_names

if TYPE_CHECKING:
    from diptych.data.dataset import Dataset, Example, Skipped
    from diptych.data.inspection import Inspection, inspect
    from diptych.data.loading.prepared import Prepared, prepare
    from diptych.data.opening import open_dataset
    from diptych.data.published.downloads import download


_HOMES = {
    "Dataset": "diptych.data.dataset",
    "Example": "diptych.data.dataset",
    "Inspection": "diptych.data.inspection",
    "Prepared": "diptych.data.loading.prepared",
    "Skipped": "diptych.data.dataset",
    "download": "diptych.data.published.downloads",
    "inspect": "diptych.data.inspection",
    "open_dataset": "diptych.data.opening",
    "prepare": "diptych.data.loading.prepared",
}

__all__ = [
    "DataOptions",
    "Dataset",
    "Example",
    "Inspection",
    "Prepared",
    "Skipped",
    "download",
    "inspect",
    "open_dataset",
    "prepare",
]

__getattr__ = lazy_names(__name__, _HOMES)
