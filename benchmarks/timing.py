"""Running a command in a process of its own, and taking its time and memory. Linux and macOS."""

import os
import platform
import subprocess
import sys
from typing import NamedTuple

DIPTYCH = [sys.executable, "-m", "diptych"]


WATCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
"""A process starts with its parent's peak memory, so the parent must be small."""


class Measured(NamedTuple):
    seconds: float
    gigabytes: float
    out: str


def measure(command, folder):
    """Run `command` in `folder`, which also holds its cache of pictures."""
    environment = os.environ | {"DIPTYCH_CACHE": str(folder / "cache")}
    arguments = [sys.executable, "-S", "-c", WATCHER, *map(str, command)]
    done = subprocess.run(
        arguments, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True, check=True
    )
    *lines, figures = done.stdout.splitlines()
    seconds, peak = map(float, figures.split())
    return Measured(
        seconds, peak / (1e9 if sys.platform == "darwin" else 1e9 / 1024), "\n".join(lines)
    )


def machine():
    import torch

    from diptych.runtime.devices import has_bfloat16

    return {
        "system": f"{platform.system()} {platform.machine()}",
        "threads": torch.get_num_threads(),
        "instructions": torch.backends.cpu.get_cpu_capability(),
        "bfloat16": has_bfloat16(torch.device("cpu")),
        "torch": torch.__version__,
    }
