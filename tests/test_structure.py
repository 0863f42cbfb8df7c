"""The code keeps to what the manual says of it."""

import ast
import inspect
import re
from importlib.util import resolve_name
from pathlib import Path

import pytest
from support import RECIPES

import diptych
from diptych.config.base import CHOSEN_ONCE
from diptych.metrics.names import METRICS
from diptych.recipes.configs import defaults_of

DOCS = Path(__file__).parents[1] / "docs"
PACKAGE = Path(diptych.__file__).parent


def manual(page):
    return (DOCS / page).read_text(encoding="utf-8")


LAYERS = {
    name: number
    for number, line in enumerate(manual("architecture.md").split("```")[1].strip().splitlines())
    for name in re.findall(r"(\w+)(?:/|\.py)", line)
}


def imported(source, module):
    """The parts of the package that `source` imports, in whatever form. `module` is its name."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
            names += [f"{base}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            names += re.findall(
                r"^diptych(?:\.\w+)+(?=:|$)(?<!\.json)", node.value
            )  # imported by name
    parts = [name.split(".")[:2] for name in names if name.partition(".")[0] == "diptych"]
    return {part[-1] if part[-1] in LAYERS else "diptych" for part in parts}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import diptych.training.state as s", "training"),
        ("from diptych.training import state", "training"),
        ("from diptych import training", "training"),
        ("from ..training import state", "training"),
        ("from .. import training", "training"),
        ("def f():\n    from diptych.training.state import TrainState", "training"),
        ("import_module('diptych.training.state')", "training"),
        ("deferred(f'diptych.training.state:{name}')", "training"),
        ("from diptych import Model", "diptych"),
        ("import diptych", "diptych"),
    ],
)
def test_every_form_of_import_is_seen(source, expected):
    assert imported(source, "diptych.io.files") == {expected}


def test_imports_go_one_way():
    level = LAYERS | {"diptych": LAYERS["cli"] + 0.5, "__init__": LAYERS["cli"], "__main__": -1}
    for path in PACKAGE.rglob("*.py"):
        parts = path.relative_to(PACKAGE).with_suffix("").parts
        for used in imported(path.read_text(encoding="utf-8"), ".".join(["diptych", *parts])):
            assert used == parts[0] or level[used] > level[parts[0]], f"{path} imports {used}"


def test_the_public_functions_show_their_signatures():
    public = [getattr(diptych, name) for name in diptych.__all__]
    assert all(inspect.signature(f).parameters for f in filter(inspect.isfunction, public))


def settings_in(page):
    return dict(re.findall(r"^\| `([\w.]+)` \| ([^|]*?) ?\|", manual(page), re.MULTILINE))


@pytest.mark.parametrize("recipe", RECIPES)
def test_the_manual_gives_every_setting_with_its_default(recipe):
    rows = settings_in("training.md") | ({} if recipe == "fast" else settings_in("paper.md"))
    for name, default in (defaults_of(recipe) | {"recipe": "fast"}).items():
        written = f"{default:g}" if isinstance(default, float) else str(default)
        assert rows[name].strip("`") == ("auto" if CHOSEN_ONCE.get(name) == default else written)


def test_the_manual_gives_every_metric():
    assert [name for name in METRICS if f"`{name}`" not in manual("scores.md")] == []
