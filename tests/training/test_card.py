"""What a model's card says of its training and its data."""

import shutil
import subprocess

import pytest
from support import train_tiny, write_folder

import diptych
from diptych.data import Dataset
from diptych.recipes.configs import make_config
from diptych.training.budget import Budget
from diptych.training.publishing import training_command


def card(model):
    return (model.path / "README.md").read_text(encoding="utf-8")


def test_the_terms_of_a_source_pass_on_through_every_model_and_every_resume(folder, tmp_path):
    few = {"settings": {"train.batch": 2}, "device": "cpu"}
    diptych.train(folder, tmp_path / "child", start_from="flowers", steps=1, **few)
    child = diptych.train(folder, tmp_path / "child", steps=2, device="cpu")
    grandchild = diptych.train(folder, tmp_path / "grandchild", start_from=child, steps=1, **few)
    for model in (child, grandchild):
        assert card(model).count("Nilsback") == card(model).count("as for research") == 1


def test_the_command_for_a_table_makes_the_same_model(cli, tmp_path, monkeypatch):
    data = write_folder(tmp_path / "my set", 4)
    rows = "".join(f"{number:04d}.png,a weed\n" for number in range(4))
    (data / "mine.csv").write_text(f"file_name,text\n{rows}")
    model = train_tiny(data / "mine.csv", tmp_path / "first", steps=1)
    assert "\n    diptych train 'my set/mine.csv' --out RUN " in card(model)
    monkeypatch.chdir(tmp_path)
    flags = model.record.command.partition(" --out")[2].split()
    assert cli("train", "my set/mine.csv", "--device=cpu", "--out", *flags)[0] == 0
    assert diptych.load("RUN").fingerprint == model.fingerprint


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize(
    ("name", "typed"),
    [
        *((name, name) for name in ("a\r# b", "a\n\n<b>'\u2028", "$(x) `y`")),
        *((name, f"./{name}") for name in ("-rf", "garden")),
    ],
)
def test_the_command_is_one_line_that_a_shell_reads_right(name, typed):
    data = Dataset(name=name, format="sidecar", examples=())
    command = training_command(make_config({}), data, Budget("steps", 1), None)
    assert len(command.splitlines()) == 1
    script = f'diptych() {{ printf %s "$2"; }}; {command}'
    assert subprocess.check_output(["bash", "-c", script]).decode() == typed
