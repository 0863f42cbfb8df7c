"""The default recipe: the paper's method, rebuilt to learn in minutes. See `docs/method.md`."""

from diptych.recipes.fast.config import FastConfig
from diptych.recipes.spec import RecipeSpec
from diptych.runtime.lazy import deferred

SPEC = RecipeSpec(
    name="fast",
    config=FastConfig,
    networks=deferred("diptych.recipes.fast.networks:FastNetworks"),
    step=deferred("diptych.recipes.fast.step:FastRecipe"),
    added_settings={
        "loss.enlarged": 0.0,
        "loss.cycle_enlarged": 0.0,
        "train.enlarged_side": 160,
        "train.enlarged_every": 1,
        "train.start": "none",
        "train.augment": "never",
        "train.colour_dropout": 0.0,
        "train.preset": "none",
        "networks.prior_size": 2048,
        "networks.style_match": 0,
    },
)
