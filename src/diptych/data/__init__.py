"""Data sets: recognising a layout, listing it, and decoding it once into a cache.

Imports go one way: `opening` uses `published`, which uses `downloads` and `readers`, which uses
`formats`. `loading` uses only `captions`. The names below are imported on first use.
"""

from typing import TYPE_CHECKING

from diptych.config import DataOptions
from diptych.runtime.lazy import lazy_names

if TYPE_CHECKING:
    from diptych.data.captioning import Captions as Captions, caption as caption
    from diptych.data.dataset import Dataset as Dataset, Example as Example, Skipped as Skipped
    from diptych.data.downloads.catalogue import download as download
    from diptych.data.frames import Frame as Frame
    from diptych.data.framing import choose_frame as choose_frame
    from diptych.data.inspection import Inspection as Inspection, inspect as inspect
    from diptych.data.loading.prepared import Prepared as Prepared, prepare as prepare
    from diptych.data.opening import open_dataset as open_dataset


_HOMES = {
    "Captions": "diptych.data.captioning",
    "Dataset": "diptych.data.dataset",
    "Example": "diptych.data.dataset",
    "Frame": "diptych.data.frames",
    "Inspection": "diptych.data.inspection",
    "Prepared": "diptych.data.loading.prepared",
    "Skipped": "diptych.data.dataset",
    "caption": "diptych.data.captioning",
    "choose_frame": "diptych.data.framing",
    "download": "diptych.data.downloads.catalogue",
    "inspect": "diptych.data.inspection",
    "open_dataset": "diptych.data.opening",
    "prepare": "diptych.data.loading.prepared",
}

__all__ = ["DataOptions"]
__all__ += _HOMES

__getattr__ = lazy_names(__name__, _HOMES)
