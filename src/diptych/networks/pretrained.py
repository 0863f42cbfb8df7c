"""Pretrained weights from the Hub, and the fingerprint that ties a model to them."""

from collections.abc import Callable, Mapping

import safetensors
from torch import Tensor

from diptych.io.hub import download_command, fetch
from diptych.io.tensor_files import fingerprint
from diptych.runtime.errors import ModelError


def load_weights(repo: str, wanted: Callable[[str], bool]) -> dict[str, Tensor]:
    """The tensors of `repo` whose names are `wanted`."""
    path = fetch(repo, "model.safetensors")
    try:
        with safetensors.safe_open(path, "pt") as file:
            return {name: file.get_tensor(name) for name in filter(wanted, file.keys())}
    except safetensors.SafetensorError as error:
        raise damaged(repo, error) from None


def damaged(repo: str, cause: Exception) -> ModelError:
    """The error for a cached file of `repo` that does not open."""
    return ModelError(
        f"The cached copy of {repo} is damaged ({cause}). "
        f"Fetch it again with `{download_command(repo, '--force-download')}`."
    )


def identity(repo: str, weights: Mapping[str, Tensor]) -> dict[str, str]:
    """How a model's config names a frozen part. It covers only the weights that are used."""
    return {"repo": repo, "fingerprint": fingerprint(weights)}
