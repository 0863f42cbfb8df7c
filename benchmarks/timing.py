"""Running a command in a process of its own, and taking its time and memory. Linux and macOS."""

import os
import platform
import subprocess
import sys
import time
from typing import NamedTuple

DIPTYCH = [sys.executable, "-m", "diptych"]


class Measured(NamedTuple):
    seconds: float
    gigabytes: float
    out: str


def measure(command, folder):
    """Run `command` in `folder`, which also holds its cache of pictures."""
    environment = os.environ | {"DIPTYCH_CACHE": str(folder / "cache")}
    start = time.perf_counter()
    with subprocess.Popen(
        list(map(str, command)), cwd=folder, env=environment, stdout=subprocess.PIPE, text=True
    ) as process:
        out = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    unit = 1e9 if sys.platform == "darwin" else 1e9 / 1024
    return Measured(time.perf_counter() - start, usage.ru_maxrss / unit, out)


def machine():
    import torch

    from diptych.devices import has_bfloat16

    return {
        "system": f"{platform.system()} {platform.machine()}",
        "threads": torch.get_num_threads(),
        "instructions": torch.backends.cpu.get_cpu_capability(),
        "bfloat16": has_bfloat16(torch.device("cpu")),
        "torch": torch.__version__,
    }
