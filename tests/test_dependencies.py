"""`pyproject.toml` declares what the package imports, and nothing else."""

import ast
import re
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "src" / "diptych"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
EXTRAS = PROJECT["optional-dependencies"]
DISTRIBUTIONS = {"PIL": "pillow", "sklearn": "scikit-learn"}
"""By module, where the two names differ."""


def names(requirements):
    return {re.match(r"[\w-]+", requirement)[0] for requirement in requirements}


def imported(files):
    """The distributions that `files` import, at the top or within a function."""
    modules = set()
    for file in files:
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                modules |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                modules.add(node.module)
    tops = {name.partition(".")[0] for name in modules} - sys.stdlib_module_names - {"diptych"}
    return {DISTRIBUTIONS.get(top, top.replace("_", "-")) for top in tops}


def test_the_dependencies_are_what_the_package_imports():
    studio, required = set((PACKAGE / "studio").rglob("*.py")), names(PROJECT["dependencies"])
    export = set((PACKAGE / "export").rglob("*.py"))
    assert imported(set(PACKAGE.rglob("*.py")) - studio - export) == required
    assert imported(export) - required == names(EXTRAS["onnx"]) - {"onnxruntime"}
    assert imported(studio) - required == names(EXTRAS["studio"])


def test_a_sheet_has_matplotlibs_font_without_importing_it():
    script = """
import sys
from PIL import Image
from diptych.inference.sheets import Label, make_sheet

make_sheet([Image.new("RGB", (8, 8))], [Label("une fleur très bleue")], [Label("seed 0")])
assert "matplotlib" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
