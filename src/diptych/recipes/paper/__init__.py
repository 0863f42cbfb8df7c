"""The paper's recipe, its baseline, and the baseline's detached encoder. See `docs/paper.md`."""

from diptych.recipes.paper.config import DetachedConfig, HdganConfig, PaperConfig
from diptych.recipes.spec import RecipeSpec
from diptych.runtime.lazy import deferred

SPECS = tuple(
    RecipeSpec(
        name=name,
        config=config,
        networks=deferred(f"diptych.recipes.paper.networks:{networks}"),
        step=deferred(f"diptych.recipes.paper.step:{step}"),
    )
    for name, config, networks, step in [
        ("paper", PaperConfig, "DualNetworks", "PaperRecipe"),
        ("hdgan", HdganConfig, "HdganNetworks", "HdganRecipe"),
        ("detached", DetachedConfig, "DetachedNetworks", "DetachedRecipe"),
    ]
)
