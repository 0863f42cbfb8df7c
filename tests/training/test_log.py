"""What runs log, and what the manual says they do."""

import json
import re
from pathlib import Path

import pytest
from support import RECIPES, train_narrow, train_tiny
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

MANUAL = Path(__file__).parents[2] / "docs" / "log.md"


@pytest.fixture(scope="module")
def runs(folder, tmp_path_factory):
    root = tmp_path_factory.mktemp("logs")
    train_narrow(folder, root / "paper", "paper", {"train.halving_epochs": 0.1}, steps=2)
    baseline = train_narrow(folder, root / "hdgan", "hdgan", steps=1)
    train_narrow(folder, root / "detached", "detached", steps=1, start_from=baseline)
    train_tiny(folder, root / "fast", {"loss.enlarged": 1}, steps=12)
    return {path.name: path for path in root.iterdir()}


def lines_of(run):
    return [json.loads(line) for line in (run / "log.jsonl").read_text().splitlines()]


def documented(phase):
    rows = re.findall(r"^\| `([\w/]+)` \| ([^|]+) \|", MANUAL.read_text("utf-8"), re.M)
    return {name for name, phases in rows if phases == "all" or f"`{phase}`" in phases}


@pytest.mark.parametrize("phase", [*RECIPES, "text"])
def test_the_manual_gives_just_the_names_that_are_logged(runs, phase):
    teaching = phase == "text"
    lines = lines_of(runs["paper" if teaching else phase])
    logged = {name for line in lines if (line["step"] == 0) == teaching for name in line}
    assert logged == documented(phase)


def test_tensorboard_has_the_same_names(runs):
    board = EventAccumulator(str(runs["paper"] / "tensorboard")).Reload()
    assert {"step", *board.Tags()["scalars"]} == documented("paper") | documented("text")
    assert board.Tags()["images"] == ["preview"]


def last_rates(run, step):
    line = [line for line in lines_of(run) if line["step"] == step and "seconds" in line][-1]
    return {name[5:]: value for name, value in line.items() if name.startswith("rate/")}


def test_the_rates_follow_their_schedules(runs):
    factor = 12 / 30 * (1 / 12) / 0.3  # the last of 12 steps: still warming up, and decaying
    full = {"generator": 3e-3, "encoder": 1e-3, "discriminator": 2e-3}
    assert last_rates(runs["fast"], 12) == pytest.approx({n: r * factor for n, r in full.items()})
    assert set(last_rates(runs["paper"], 2).values()) == {1e-4}
    assert last_rates(runs["paper"], 0) == {"text": 7e-4}
