"""The code keeps to what the manual says of it."""

import ast
import inspect
import re
from pathlib import Path

import pytest

import diptych
from diptych.config import CHOSEN_ONCE, RECIPES
from diptych.metrics.names import METRICS
from diptych.settings import defaults_of

DOCS = Path(__file__).parents[1] / "docs"
PACKAGE = Path(diptych.__file__).parent


def manual(page):
    return (DOCS / page).read_text(encoding="utf-8")


def test_imports_go_one_way():
    lines = manual("architecture.md").split("```")[1].strip().splitlines()
    level = {
        name: n for n, line in enumerate(lines) for name in re.findall(r"(\w+)(?:/|\.py)", line)
    }
    for path in PACKAGE.rglob("*.py"):
        home = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import) and home != "cli":
                assert not any(name.name.startswith("diptych") for name in node.names), path
            if isinstance(node, ast.ImportFrom) and node.module.startswith("diptych."):
                used = node.module.split(".")[1]
                assert home.startswith("__") or used == home or level[used] > level[home], path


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
