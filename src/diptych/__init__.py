"""Diptych: a sentence decides what is drawn, and a picture decides how it is laid out.

Names load on first use, so that importing the package does not import torch.
"""

from typing import TYPE_CHECKING

from diptych.errors import DataError, DiptychError, ModelError, RunError, UsageError
from diptych.lazy import lazy_names
from diptych.version import __version__

if TYPE_CHECKING:
    from diptych.data import inspect
    from diptych.experiments.diagnosis import diagnose
    from diptych.experiments.study.launch import reproduce
    from diptych.export import export_onnx
    from diptych.metrics.evaluation import evaluate
    from diptych.networks.base import Codes
    from diptych.pipeline import Model, load
    from diptych.training.launch import train

_HOMES = {
    "Codes": "networks.base",
    "Model": "pipeline",
    "diagnose": "experiments.diagnosis",
    "evaluate": "metrics.evaluation",
    "export_onnx": "export",
    "inspect": "data",
    "load": "pipeline",
    "reproduce": "experiments.study.launch",
    "train": "training.launch",
}

__all__ = [
    "Codes",
    "DataError",
    "DiptychError",
    "Model",
    "ModelError",
    "RunError",
    "UsageError",
    "__version__",
    "diagnose",
    "evaluate",
    "export_onnx",
    "inspect",
    "load",
    "reproduce",
    "train",
]

__getattr__ = lazy_names(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
