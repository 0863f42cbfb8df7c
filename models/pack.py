"""Put a trained model into the package, in float16.

    python models/pack.py start RUN
    python models/pack.py NAME MODEL DATA [--credit TEXT]

The first makes the pretrained start. The second makes a bundled model, with a subject finder from
more of DATA than a run takes. Its card is written by hand.
"""

import argparse
import dataclasses
import json
from pathlib import Path

import diptych
from diptych import bundled
from diptych.data import open_dataset, prepare
from diptych.editing.finder import Finder
from diptych.inference.model_names import CONFIG, FINDER, HAS_FINDER, WEIGHTS, WORDS
from diptych.io.files import write_json
from diptych.io.tensor_files import read_tensors, write_tensors
from diptych.recipes.fast import start
from diptych.training.run.folder import RunFolder

FINDER_PICTURES = 192


def halved(tensors):
    """A batch norm's statistics may be too large for float16."""
    return {
        name: tensor.half() if tensor.is_floating_point() and "running_" not in name else tensor
        for name, tensor in tensors.items()
    }


def pack_start(run):
    model = diptych.load(run, device="cpu")
    tensors = model.networks.state_dict(prefix="networks.")
    for name, tensor in read_tensors(RunFolder(run).checkpoint)[0].items():
        if name.startswith(("live.critics.", "live.detail_critic.", "live.leak_reader.")):
            tensors[name.removeprefix("live.")] = tensor
    notes = {"settings": dataclasses.asdict(model.config), "command": model.record.command}
    write_tensors(start.FILE, halved(tensors), notes)


def pack_model(name, source, data, credit):
    model, folder = diptych.load(source, device="cpu"), Path(bundled.__file__).with_name(name)
    write_tensors(folder / WEIGHTS, halved(model.networks.state_dict()))
    model.words.write(folder / WORDS)
    pictures = prepare(open_dataset(data), model.frame)
    Finder.of_data(pictures, model.device, FINDER_PICTURES).write(folder / FINDER)
    document = json.loads((model.path / CONFIG).read_bytes()) | {HAS_FINDER: True}
    document["training"]["credit"] = credit or model.record.credit
    write_json(folder / CONFIG, document)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("name")
    parser.add_argument("source", type=Path)
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--credit")
    given = parser.parse_args()
    if given.name == "start":
        pack_start(given.source)
    else:
        pack_model(given.name, given.source, given.data, given.credit)
