"""Put a finished run into the package, in float16. See docs/measurements.md for the runs.

python models/pack.py RUN --start
"""

import argparse
import dataclasses
from pathlib import Path

import diptych
from diptych.io.tensor_files import read_tensors, write_tensors
from diptych.recipes.fast import start
from diptych.training.run.folder import RunFolder


def halved(tensors):
    """A batch norm's statistics may be too large for float16."""
    return {
        name: tensor.half() if tensor.is_floating_point() and "running_" not in name else tensor
        for name, tensor in tensors.items()
    }


def pack_start(run, out):
    model = diptych.load(run, device="cpu")
    tensors = model.networks.state_dict(prefix="networks.")
    for name, tensor in read_tensors(RunFolder(run).checkpoint)[0].items():
        if name.startswith(("live.critics.", "live.detail_critic.", "live.leak_reader.")):
            tensors[name.removeprefix("live.")] = tensor
    notes = {"settings": dataclasses.asdict(model.config), "command": model.record.command}
    write_tensors(out, halved(tensors), notes)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("run", type=Path)
    parser.add_argument("--out", type=Path, default=start.FILE)
    given = parser.parse_args()
    pack_start(given.run, given.out)
