"""What both kinds of export do first, and what both say of the model."""

from pathlib import Path
from typing import Any

import torch

from diptych.inference.model import Model, as_model
from diptych.recipes.building import build_networks
from diptych.runtime.errors import UsageError

_FRAME = ("width", "height", "channels", "crop", "pixel_art")
_SIZES = ("style_size", "style_noise_size", "content_size")


def as_folder(folder: str | Path, option: str) -> Path:
    folder = Path(folder).expanduser()
    if folder.is_file():
        raise UsageError(f"{folder} is a file. Give {option} a folder.")
    return folder


def on_the_cpu(given: Model | str | Path) -> Model:
    model = as_model(given, "cpu")
    if model.device.type == "cpu":
        return model
    networks = build_networks(model.config, torch.device("cpu"))
    networks.load_state_dict(model.networks.state_dict())
    networks.eval().requires_grad_(False)
    return Model(networks, model.config, path=model.path, record=model.record, words=model.words)


def describe(model: Model) -> dict[str, Any]:
    """Its fingerprint, its frame and the sizes of its codes."""
    described = {"model_fingerprint": model.fingerprint, "size": model.size}
    described |= {name: getattr(model.frame, name) for name in _FRAME}
    return described | {name: getattr(model.networks, name) for name in _SIZES}
