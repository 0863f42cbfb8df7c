"""Which device does the work, in which precision, and how tensors get there."""

import shutil
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import torch
from torch import Tensor
from torch.optim import Optimizer

from diptych.runtime.errors import UsageError
from diptych.runtime.progress import say
from diptych.runtime.torchrun import local_rank, world_size

_INSTALL = "https://pytorch.org/get-started/locally/"
_NO_CARD = "PyTorch finds no GPU."
_say_once = cache(say)

# Each precision comes before those that inherit from it, so that they can go on inheriting.
_EXACT = (
    (torch.backends, "fp32_precision", "ieee"),
    (torch.backends.cudnn, "fp32_precision", "ieee"),
    (torch.backends.cudnn.conv, "fp32_precision", "ieee"),  # type: ignore[attr-defined]
    (torch.backends.cudnn.rnn, "fp32_precision", "ieee"),
    (torch.backends.cuda.matmul, "fp32_precision", "ieee"),
    (torch.backends.cudnn, "deterministic", True),
    (torch.backends.cudnn, "benchmark", False),
)


def choose_device(name: str | None = None) -> torch.device:
    """The device of that name, or with none the best that works: CUDA, then MPS, then the CPU.

    Under `torchrun`, `cuda` is this rank's own card.
    """
    # Autograd counts the cards even for work on the CPU, and an old driver makes that warn.
    warnings.filterwarnings("ignore", "CUDA initialization")
    wanted = "auto" if name is None else str(name).strip().lower()
    others = ["mps"] * torch.backends.mps.is_available() + ["cpu"]
    if wanted in others:
        return torch.device(wanted)

    with warnings.catch_warnings(action="ignore"):
        cards = ["cuda", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    if wanted != "auto" and wanted not in cards:
        present = [card for card in cards if not _fault(card)] + others
        raise UsageError(f"There is no device '{name}' here. Use one of: {', '.join(present)}.")
    own = f"cuda:{local_rank()}"  # tried first, as trying a card takes some of its memory
    if world_size() > 1 and not all(map(_fault, sorted(cards, key=own.__ne__))):
        if wanted not in ("auto", "cuda", own) or own not in cards:
            raise UsageError(
                f"Each rank needs a card of its own, and this machine has {len(cards) - 1}. Leave "
                "--device out and start no more ranks than that with --nproc-per-node, or give "
                "--device cpu."
            )
        wanted = own  # ranks cannot mix cards with the CPU
    if wanted != "auto":
        if fault := _fault(wanted):
            raise UsageError(f"Cannot use {wanted}. {fault} To do without, give --device cpu.")
        return torch.device(wanted)
    chosen = next((card for card in cards if not _fault(card)), others[0])
    if chosen == "cpu" and _fault("cuda") != _NO_CARD and local_rank() == 0:
        _say_once(f"Using the CPU. {_fault('cuda')}")
    return torch.device(chosen)


@cache
def _fault(card: str) -> str | None:
    """Why `card` cannot be used, and what to do. Only running something on it tells for sure."""
    driver = shutil.which("nvidia-smi")
    if not torch.backends.cuda.is_built():
        if not driver:
            return _NO_CARD
        return (
            "This machine has an NVIDIA driver, but its PyTorch was built without CUDA. For the "
            f"GPU, install a build with CUDA from {_INSTALL}."
        )
    with warnings.catch_warnings(action="ignore"):
        try:
            _try_out(card)
        except (RuntimeError, torch.cuda.DeferredCudaCallError) as error:
            cause = str(error).strip().partition("\n")[0].rstrip(".")
            if "GPUs are available" in cause or not (driver or torch.cuda.device_count()):
                return _NO_CARD
            return _explained(card, cause)
    return None


def _try_out(card: str) -> None:
    ones = torch.ones(1, 1, 2, 2, device=card)
    torch.conv2d(ones, ones).item()


def _explained(card: str, cause: str) -> str:
    if "too old" in cause:
        return (
            f"The NVIDIA driver is too old for this PyTorch, which needs CUDA {torch.version.cuda}."
            f" For the GPU, update the driver, or install a build that suits it from {_INSTALL}."
        )
    if "no kernel image" in cause:
        major, minor = torch.cuda.get_device_capability(card)
        return (
            f"This PyTorch was not built for the {torch.cuda.get_device_name(card)}, of compute "
            f"capability {major}.{minor}. For the GPU, look for a build at {_INSTALL}."
        )
    return f"The GPU does not work ({cause}). See what nvidia-smi says of it."


def upload(tensor: Tensor, device: torch.device) -> Tensor:
    """A CPU tensor on `device`. A plain `to` would first wait for all that the device has to do."""
    if device.type in ("cpu", "mps"):  # MPS may read the source of such a copy after it is freed
        return tensor.to(device)
    return tensor.pin_memory().to(device, non_blocking=True)


def skip_graph_check(optimiser: Optimizer) -> None:
    """Keep `optimiser` from asking CUDA at each step whether a graph is being captured. That starts
    CUDA even for weights on the CPU, and fails if the card is full or taken."""
    vars(optimiser)["_accelerator_graph_capture_health_check"] = lambda: None


@contextmanager
def true_float32(device: torch.device) -> Iterator[None]:
    """Within this, CUDA does not round to TF32, and its convolutions repeat exactly."""
    with ExitStack() as undo:
        for owner, name, value in _EXACT if device.type == "cuda" else ():
            if (before := getattr(owner, name)) != value:
                undo.callback(setattr, owner, name, before)
                setattr(owner, name, value)
        yield


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware computes in bfloat16. Emulated, it is many times slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    return (
        device.type == "cpu"
        and torch.cpu._is_avx512_bf16_supported()
        and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )
