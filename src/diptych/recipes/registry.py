"""The recipes that there are: Diptych's own, those registered, and those of installed packages."""

from diptych.config.fields import plain_spelling
from diptych.config.settings import setting_names
from diptych.recipes import fast, paper
from diptych.recipes.spec import RecipeSpec
from diptych.runtime.errors import ModelError, UsageError

ENTRY_POINTS = "diptych.recipes"
DEFAULT_RECIPE = fast.SPEC.name
BUILT_IN = (fast.SPEC, *paper.SPECS)

_RECIPES: dict[str, RecipeSpec] = {}


class UnknownRecipeError(UsageError):
    """No recipe of that name is registered or installed."""


def register_recipe(spec: RecipeSpec) -> RecipeSpec:
    """Make a recipe known to this process, in place of any earlier one of its name, and return it.

    For the command line to find it too, name the spec in an entry point: see `docs/extending.md`.
    """
    key = plain_spelling(spec.name)
    if key in _RECIPES and _RECIPES[key] in BUILT_IN:
        raise UsageError(f"The recipe {spec.name} is Diptych's own. Choose another name.")
    if capitals := [name for name in setting_names(spec.config) if name != name.lower()]:
        raise UsageError(f"Settings are known in lower case, so rename {capitals[0]}.")
    _RECIPES[key] = spec
    return spec


def find_recipe(name: object) -> RecipeSpec:
    """The recipe of that name. Another package is imported only if its recipe is asked for."""
    if (key := plain_spelling(name)) in _RECIPES:
        return _RECIPES[key]
    from importlib.metadata import entry_points  # slow to import

    installed = {plain_spelling(point.name): point for point in entry_points(group=ENTRY_POINTS)}
    if key not in installed:
        raise UnknownRecipeError(
            f"recipe is '{name}'. Use one of: {', '.join(_RECIPES | installed)}."
        )
    try:
        spec = installed[key].load()
    except (ImportError, AttributeError) as error:
        spec = error
    if not isinstance(spec, RecipeSpec) or plain_spelling(spec.name) != key:
        raise ModelError(
            f"The entry point {installed[key].value} should give a RecipeSpec named {name}, but "
            f"gives {spec!r}. Mend that package, or install it again."
        )
    return register_recipe(spec)


for _spec in BUILT_IN:
    register_recipe(_spec)
