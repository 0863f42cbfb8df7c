"""Real pictures a second in training on one CUDA card, with and without CUDA graphs.

    python benchmarks/gpu.py OXFORD_102_FOLDER [--cases fast,128,256 hdgan,512,16]

It times whole steps at 64 px: the batch, its captions, the updates and the moving average, with the
losses read back every tenth step as for the log. Starting and saving are left out.
"""

import argparse
import gc
import os
import statistics
import time

import torch

from diptych.data import open_dataset, prepare
from diptych.data.loading.batches import Batches
from diptych.recipes.configs import make_config
from diptych.runtime.devices import choose_device
from diptych.training.trainer import Trainer

CASES = ["fast,128,128", "fast,128,256", "fast,128,512", "hdgan,512,16", "paper,512,16"]
WARM_UP = 80
"""Steps after which the graphs that recur have been recorded."""


def make_trainer(data, case, device):
    recipe, width, batch = case.split(",")
    settings = {"recipe": recipe, "size": 64, "networks.width": width, "train.batch": batch}
    settings |= {"train.mirror": "always"} | ({"train.align_steps": 4} if recipe == "fast" else {})
    trainer = Trainer(Batches(data, data.rows("train"), make_config(settings), device))
    trainer.start()
    return trainer


def seconds_each(trainer, steps):
    started = time.perf_counter()
    for _ in range(steps):
        terms = trainer.step(0.5)
    assert torch.stack(list(terms.values())).isfinite().all()  # this waits for the card
    return (time.perf_counter() - started) / steps


def rates(trainer, rounds):
    """Pictures a second, in each of some rounds of ten steps."""
    seconds_each(trainer, WARM_UP if trainer.graphs else 5)
    return [trainer.config.train.batch / seconds_each(trainer, 10) for _ in range(rounds)]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data")
    parser.add_argument("--cases", nargs="+", default=CASES, metavar="RECIPE,WIDTH,BATCH")
    parser.add_argument("--rounds", type=int, default=5, help="of ten steps, for each figure")
    given = parser.parse_args()
    device, data = choose_device("cuda"), prepare(open_dataset(given.data), 64)
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}, {os.cpu_count()} cores")
    for case in given.cases:
        for switch, label in {"0": "plain", "1": "graphs"}.items():
            os.environ["DIPTYCH_CUDA_GRAPHS"] = switch
            gc.collect()
            torch.cuda.empty_cache()
            torch.cuda.reset_peak_memory_stats()
            found = rates(make_trainer(data, case, device), given.rounds)
            print(
                f"{case:14} {label:6} {statistics.median(found):7,.0f} pictures/s "
                f"({min(found):,.0f} to {max(found):,.0f}), "
                f"{torch.cuda.max_memory_reserved() / 1e9:.1f} GB",
                flush=True,
            )


if __name__ == "__main__":
    main()
