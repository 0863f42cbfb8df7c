"""What names a recipe's parts. It loads without torch, so that settings are checked at once."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from diptych.config import Config

if TYPE_CHECKING:
    from diptych.networks.base import Networks
    from diptych.recipes.base import Recipe


@dataclass(frozen=True, kw_only=True)
class RecipeSpec:
    """A recipe, for `register_recipe` or for the entry point group `diptych.recipes`."""

    name: str
    """What `--recipe` takes, and what its models store."""

    config: type[Config]

    networks: "Callable[..., Networks]"  # noqa: UP037
    """Called with the config and the device. It makes what a model folder holds."""

    step: "Callable[..., Recipe]"  # noqa: UP037
    """Called with the config, those networks and the device. It makes what trains them."""

    added_settings: Mapping[str, object] = field(default_factory=dict)
    """For each setting that older files lack, the value under which they were made."""
