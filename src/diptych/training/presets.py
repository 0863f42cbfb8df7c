"""Which of a recipe's presets suits a new run's pictures."""

from collections.abc import Set

from diptych.config import Config
from diptych.config.settings import settings_of
from diptych.data import Prepared
from diptych.recipes.configs import make_config
from diptych.runtime.progress import say

_FEWEST_ICONS, _OWN_NAMES = 50, 0.9
_FLAT, _SAMPLE = 0.3, 50


def choose_preset(config: Config, data: Prepared, free: Set[str], inherits: bool) -> Config:
    """`config` with its preset's values for the settings that are `free`. Icons need networks of
    their own, so a run that `inherits` another model's has that preset only if it asks for it."""
    if not (free and config.preset("photos")):
        return config
    suited = kind_of(data)
    preset = config.preset("none" if inherits and suited == "icons" else suited)
    if preset.get("train.preset") == "icons":
        say(
            "Training as for icons: a name will redraw its picture, or one with a like name. "
            "--set train.preset=none turns that off."
        )
    chosen = {name: preset[name] for name in preset if name in free or name == "train.preset"}
    return make_config(settings_of(config) | chosen)


def kind_of(data: Prepared) -> str:
    """`photos` are not flat. `icons` are, on a clear ground, and nearly each has one name of its
    own. Other pictures are of `none`."""
    if not _are_flat(data):
        return "photos"
    examples = [data.examples[row] for row in data.rows("train")]
    names = {
        e.captions[0] if e.made_from is None else e.made_from
        for e in examples
        if len(e.captions) == 1
    }
    named = len(examples) >= _FEWEST_ICONS and len(names) >= _OWN_NAMES * len(examples)
    return "icons" if data.frame.alpha and named else "none"


def _are_flat(data: Prepared) -> bool:
    """Whether they are pixel art, or many of their solid pixels equal the pixel beside them."""
    rows = data.rows("train")
    pixels = data.centre(rows[:: max(len(rows) // _SAMPLE, 1)])
    solid = (pixels[:, :, 1:, 3:] == 255).all(3)
    same = (pixels[:, :, 1:] == pixels[:, :, :-1]).all(3)
    return data.frame.pixel_art or bool(same[solid].sum() > _FLAT * solid.sum())
