"""Diptych: a sentence decides what is drawn, and a picture decides how it is laid out.

Names load on first use, so that importing the package does not import torch.
"""

from typing import TYPE_CHECKING

from diptych.runtime.errors import DataError, DiptychError, ModelError, RunError, UsageError
from diptych.runtime.lazy import lazy_names
from diptych.version import __version__

if TYPE_CHECKING:
    from diptych.data import caption as caption, inspect as inspect
    from diptych.experiments.diagnosis import diagnose as diagnose
    from diptych.experiments.study.launch import reproduce as reproduce
    from diptych.export.onnx import export_onnx as export_onnx
    from diptych.export.web.site import export_web as export_web
    from diptych.inference.model import Model as Model, load as load
    from diptych.inference.model_folder import add_words as add_words
    from diptych.metrics.evaluation import evaluate as evaluate
    from diptych.networks.base import Codes as Codes
    from diptych.recipes.registry import register_recipe as register_recipe
    from diptych.recipes.spec import RecipeSpec as RecipeSpec
    from diptych.training.launch import train as train

_HOMES = {
    "Codes": "diptych.networks.base",
    "Model": "diptych.inference.model",
    "RecipeSpec": "diptych.recipes.spec",
    "add_words": "diptych.inference.model_folder",
    "caption": "diptych.data",
    "diagnose": "diptych.experiments.diagnosis",
    "evaluate": "diptych.metrics.evaluation",
    "export_onnx": "diptych.export.onnx",
    "export_web": "diptych.export.web.site",
    "inspect": "diptych.data",
    "load": "diptych.inference.model",
    "register_recipe": "diptych.recipes.registry",
    "reproduce": "diptych.experiments.study.launch",
    "train": "diptych.training.launch",
}

__all__ = ["DataError", "DiptychError", "ModelError", "RunError", "UsageError", "__version__"]
__all__ += _HOMES

__getattr__ = lazy_names(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
