"""Data sets: recognising a layout, listing it, and decoding it once into a cache.

Names load on first use, so that reading `DataOptions` costs a command nothing.
"""

from typing import TYPE_CHECKING

from diptych.data.options import DataOptions
from diptych.lazy import lazy_names

if TYPE_CHECKING:
    from diptych.data.dataset import Dataset, Example, Skipped
    from diptych.data.downloads import download
    from diptych.data.inspection import Inspection, inspect
    from diptych.data.opening import open_dataset
    from diptych.data.prepared import Prepared, prepare

_HOMES = {
    "Dataset": "dataset",
    "Example": "dataset",
    "Inspection": "inspection",
    "Prepared": "prepared",
    "Skipped": "dataset",
    "download": "downloads",
    "inspect": "inspection",
    "open_dataset": "opening",
    "prepare": "prepared",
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
