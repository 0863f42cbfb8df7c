"""What `torchrun` tells each process that it starts. Without it, a process is rank 0 of 1."""

import os


def world_size() -> int:
    return int(os.environ.get("WORLD_SIZE", 1)) if "TORCHELASTIC_RUN_ID" in os.environ else 1


def is_main_process() -> bool:
    """Whether this is the process that writes and reports."""
    return world_size() == 1 or os.environ["RANK"] == "0"


def local_rank() -> int:
    """This process's number among those on its machine."""
    return int(os.environ["LOCAL_RANK"]) if world_size() > 1 else 0
