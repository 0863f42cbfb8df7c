"""Choosing a device on machines that are simulated, with the errors that PyTorch gives there."""

import warnings

import pytest
import torch
from support import train_narrow, train_tiny

from diptych.runtime import devices
from diptych.runtime.devices import choose_device, true_float32, upload
from diptych.runtime.errors import UsageError

OLD_DRIVER = "The NVIDIA driver on your system is too old (found version 11040). Please update"
OLD_CARD = "CUDA error: no kernel image is available for execution on the device\nFor debugging"
FULL = "CUDA error: out of memory\nFor debugging"
HIDDEN = "No CUDA GPUs are available"
NO_DRIVER = "Found no NVIDIA driver on your system. Please check"

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture
def machine(monkeypatch):
    """Give it each card's error, or None for one that works. Returns the list of cards tried."""

    def build(*errors, counted=True, smi=True, built=True):
        tried = []

        def try_out(card):
            tried.append(card)
            if error := errors[torch.device(card).index or 0]:
                warnings.warn("Found GPU0, which PyTorch has its own words on", stacklevel=1)
                raise RuntimeError(error)

        monkeypatch.setattr(devices, "_try_out", try_out)
        monkeypatch.setattr("shutil.which", lambda name: name if smi else None)
        monkeypatch.setattr("torch.backends.cuda.is_built", lambda: built)
        monkeypatch.setattr("torch.backends.mps.is_available", lambda: False)
        monkeypatch.setattr("torch.cuda.device_count", lambda: len(errors) * counted)
        monkeypatch.setattr("torch.cuda.get_device_name", lambda card: "GTX 1080")
        monkeypatch.setattr("torch.cuda.get_device_capability", lambda card: (6, 1))
        return tried

    def forget():
        devices._fault.cache_clear()
        devices._say_once.cache_clear()

    forget()
    yield build
    forget()


@pytest.mark.parametrize(
    ("errors", "options", "cause"),
    [
        ([OLD_DRIVER], {"smi": False}, "driver is too old"),
        ([OLD_DRIVER], {"counted": False}, "driver is too old"),
        ([OLD_CARD], {}, "not built for the GTX 1080, of compute capability 6.1"),
        ([FULL], {}, r"does not work \(CUDA error: out of memory\)"),
        ([], {"built": False}, "built without CUDA.*pytorch.org/get-started"),
    ],
)
def test_a_gpu_that_cannot_be_used_is_explained_once(machine, capsys, errors, options, cause):
    machine(*errors, **options)
    assert choose_device() == choose_device("auto") == torch.device("cpu")
    (remark,) = capsys.readouterr().err.splitlines()
    with pytest.raises(UsageError, match=cause) as refusal:
        choose_device("cuda")
    assert remark.removeprefix("Using the CPU. ") in str(refusal.value)
    with pytest.raises(UsageError, match=r"Use one of: cpu\."):
        choose_device("tpu")


@pytest.mark.parametrize(
    ("error", "options"),
    [(NO_DRIVER, {"smi": False}), (HIDDEN, {}), (None, {"smi": False, "built": False})],
)
def test_nothing_is_said_where_there_is_no_gpu(machine, capsys, error, options):
    machine(error, counted=False, **options)
    assert choose_device().type == "cpu"
    assert capsys.readouterr().err == ""
    with pytest.raises(UsageError, match="finds no GPU"):
        choose_device("cuda")


def test_a_card_that_works_is_tried_once_and_alone(machine):
    tried = machine(None, None)
    assert choose_device() == choose_device("CUDA") == torch.device("cuda")
    assert tried == ["cuda"]


def test_an_old_card_is_passed_over_for_one_that_works(machine):
    machine(OLD_CARD, None)
    assert choose_device() == torch.device("cuda:1")


def test_the_trial_of_a_card_runs():
    devices._try_out("cpu")
    with pytest.raises(RuntimeError):
        devices._try_out("meta")  # which takes the work, but gives no result


def as_rank(monkeypatch, rank):
    for name, value in {"TORCHELASTIC_RUN_ID": 1, "WORLD_SIZE": 3, "LOCAL_RANK": rank}.items():
        monkeypatch.setenv(name, str(value))


def test_a_rank_takes_its_own_card_or_is_refused(machine, monkeypatch):
    tried = machine(OLD_CARD, None)
    as_rank(monkeypatch, 1)
    assert choose_device() == torch.device("cuda:1")
    assert tried == ["cuda:1"]
    for rank, cause in [(0, "not built for"), (2, "a card of its own")]:
        as_rank(monkeypatch, rank)
        with pytest.raises(UsageError, match=cause):
            choose_device()


def test_ranks_with_no_card_that_works_all_use_the_cpu(machine, monkeypatch, capsys):
    machine(OLD_DRIVER, OLD_DRIVER)
    for rank in range(3):
        as_rank(monkeypatch, rank)
        devices._say_once.cache_clear()  # as in a process of its own
        assert choose_device().type == "cpu"
    assert capsys.readouterr().err.count("too old") == 1


def test_training_on_the_cpu_leaves_cuda_alone(folder, tmp_path, monkeypatch):
    touched = []
    for name in ("_lazy_init", "device_count", "is_available", "manual_seed_all"):
        monkeypatch.setattr(torch.cuda, name, lambda *_, name=name: touched.append(name))
    train_tiny(folder, tmp_path / "fast", steps=1).generate("red")
    train_narrow(folder, tmp_path / "paper", "paper", steps=1)
    assert touched == []


def test_autograd_does_not_warn_of_an_old_driver_on_the_cpu():
    with warnings.catch_warnings(record=True, action="always") as shown:
        choose_device("cpu")
        for text in (f"CUDA initialization: {OLD_DRIVER}", "another"):
            warnings.warn(text, stacklevel=1)
    assert [str(warning.message) for warning in shown] == ["another"]


def test_an_upload_to_mps_blocks(monkeypatch):
    monkeypatch.setattr(torch.Tensor, "to", lambda self, device, **options: options)
    assert upload(torch.ones(1), torch.device("mps")) == {}


@pytest.mark.parametrize(
    "program",
    [
        "pass",
        "backends.cuda.matmul.allow_tf32 = backends.cudnn.allow_tf32 = True",
        "backends.cudnn.allow_tf32 = False",
        "torch.set_float32_matmul_precision('high')",
        "backends.fp32_precision = 'tf32'",
        "backends.cudnn.fp32_precision = 'tf32'",
        "backends.cudnn.conv.fp32_precision = backends.cuda.matmul.fp32_precision = 'tf32'",
        "backends.cudnn.rnn.fp32_precision = 'tf32'; backends.cudnn.benchmark = True",
    ],
)
def test_tf32_is_off_within_and_the_programs_settings_come_back(program, monkeypatch):
    backends, cudnn = torch.backends, torch.backends.cudnn
    monkeypatch.setattr(cudnn, "benchmark", False)

    def state():
        return backends._get_fp32_precision_state(), cudnn.deterministic, cudnn.benchmark

    original = state()[0]
    try:
        exec(program, {"torch": torch, "backends": backends})
        before = state()
        with pytest.raises(KeyError), true_float32(torch.device("cuda")):
            inside = {op.fp32_precision for op in (cudnn.conv, cudnn.rnn, backends.cuda.matmul)}
            repeating = state()[1:]
            raise KeyError
        assert (inside, repeating) == ({"ieee"}, (True, False))
        assert state() == before
    finally:
        backends._set_fp32_precision_state(original)
