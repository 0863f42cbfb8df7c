"""The manual's commands and snippets run as they stand, but on a tiny set and for two steps."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from support import TINY, write_folder

import diptych
from diptych.cli import commands
from diptych.config.settings import read_toml
from diptych.recipes import registry
from diptych.recipes.configs import make_config

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
LARGE_SETS = ("oxford102", "garden", "mnist-cb", "cub")
ONLY_PARSED = ("studio", "data", "reproduce", "export")
"""They serve until stopped, download, or take long. Tests of their own run them."""


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.fixture
def surroundings(run, photos, tmp_path, monkeypatch, quick):
    """All that the examples take for granted, and a `train` that is soon done."""
    monkeypatch.chdir(tmp_path)
    write_folder(tmp_path / "my-pictures" / "train", 16)
    write_folder(tmp_path / "my-pictures" / "test", 10, start=16)
    write_folder(tmp_path / "my-samples", 10, start=26)
    shutil.copytree(ROOT / "examples", "examples")
    for name, photo in zip(("photo.jpg", "other.jpg"), photos, strict=False):
        shutil.copy(photo, name)
    monkeypatch.setattr(registry, "_RECIPES", dict(registry._RECIPES))
    train = diptych.train

    def briefly(data, out, minutes=None, steps=None, epochs=None, settings=None, **options):
        if Path(out).is_symlink():
            Path(out).unlink()
        tiny = {name: TINY[name] for name in ("networks.width", "train.batch")}
        tiny = {"train.batch": 4} if options.get("start_from") else tiny
        if (options.get("recipe") or "fast").startswith("fast") and not options.get("config"):
            tiny["train.align_steps"] = 2
        return train(data, out, steps=2, settings=(settings or {}) | tiny, **options)

    monkeypatch.setattr(diptych, "train", briefly)
    Path("runs").mkdir()
    for name in ("mine", "garden"):
        Path("runs", name).symlink_to(run)


def run_line(line, cli):
    words = shlex.split(line, comments=True)
    for word in words:
        if word.startswith(("benchmarks/", "examples/")):
            assert (ROOT / word).exists(), line
    if "diptych" not in words:
        return
    name, *arguments = words[words.index("diptych") + 1 :]
    if name in ONLY_PARSED:
        commands.commands[name].make_context(name, arguments)
        return
    arguments = ["my-pictures" if word in LARGE_SETS else word for word in arguments]
    few = ["--samples=20", "--metrics=kid"] * (name == "evaluate")
    status, _, error = cli(name, *arguments, *few)
    assert status == 0, f"{line}\n{error}"


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p)], ids=lambda page: page.name)
def test_the_examples_run(page, surroundings, cli):
    names = {"diptych": diptych}
    for language, text in blocks(page):
        if language == "sh":
            for line in text.replace("\\\n", " ").splitlines():
                run_line(line, cli)
        elif language == "python":
            exec(text, names)
        elif language == "toml":
            Path("settings.toml").write_text(text)
            make_config(read_toml(Path("settings.toml")))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            slugs = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
            assert anchor in slugs, f"{target}#{anchor}"
