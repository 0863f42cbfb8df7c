"""Data sets: recognising a layout, listing it, and decoding it once into a cache.

Imports go one way: `opening` uses `published`, which uses `downloads` and `readers`, which uses
`formats`. `loading` uses none of them. The names below are imported on first use.
"""

from typing import TYPE_CHECKING

from diptych.config import DataOptions
from diptych.runtime.lazy import lazy_names

if TYPE_CHECKING:
    from diptych.data.dataset import Dataset, Example, Skipped
    from diptych.data.downloads.catalogue import download
    from diptych.data.inspection import Inspection, inspect
    from diptych.data.loading.prepared import Prepared, prepare
    from diptych.data.opening import open_dataset


_MODULES = {
    "Dataset": "diptych.data.dataset",
    "Example": "diptych.data.dataset",
    "Inspection": "diptych.data.inspection",
    "Prepared": "diptych.data.loading.prepared",
    "Skipped": "diptych.data.dataset",
    "download": "diptych.data.downloads.catalogue",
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

__getattr__ = lazy_names(__name__, _MODULES)
