"""A device that is not the CPU, though the CPU does its arithmetic.

It refuses to mix its tensors with the CPU's, even as indices, and like MPS it has no float64. It
notes in `waits` each time that a GPU would keep the host waiting. PyTorch cannot forget a device,
so call `install` only in a process of its own.
"""

import traceback
from pathlib import Path

import torch
from torch.utils._pytree import tree_leaves, tree_map
from torch.utils.backend_registration import (
    _DummyBackendModule as Backend,
    _setup_privateuseone_for_python_backend as set_up,
)

aten, CPU, NAME = torch.ops.aten, torch.device("cpu"), "pretend"
waits = []


class LeftBehindError(Exception):
    pass


class OnDevice(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, values):
        assert values.dtype != torch.float64, "float64 on the device"
        layout = values.shape, values.stride(), values.storage_offset()
        self = cls._make_wrapper_subclass(cls, *layout, dtype=values.dtype, device=f"{NAME}:0")
        self.held = values
        return self

    def __repr__(self):
        return f"OnDevice({self.held})"

    @property
    def data(self):
        return self.detach()

    @data.setter
    def data(self, other):
        torch.Tensor.data.__set__(self, other)
        self.held = other.held

    def tolist(self):
        return self.cpu().tolist()

    @classmethod
    def __torch_dispatch__(cls, op, types, args=(), kwargs=None):
        return _run(op, *args, **kwargs or {})


def _run(op, *args, **kwargs):
    tensors = [x for x in tree_leaves((args, kwargs)) if isinstance(x, torch.Tensor)]
    stays = kwargs.get("device") != CPU
    if op is aten.copy_.default:
        _copying(args[1], isinstance(args[0], OnDevice), *args[2:])
    elif op is aten._to_copy.default:
        _copying(args[0], stays)
    elif any(x.ndim and not isinstance(x, OnDevice) for x in tensors):
        raise LeftBehindError(f"{op} got a tensor that is on the CPU")
    elif _needs_values(op, args):
        _wait(op)

    given = {id(_held(x)): x for x in tensors}  # an operation in place returns its argument
    kwargs |= {"device": CPU} if "device" in kwargs else {}
    result = op(*tree_map(_held, args), **tree_map(_held, kwargs))
    if torch.Tag.inplace_view in op.tags:
        with torch._C._DisableTorchDispatch():
            args[0].as_strided_(result.shape, result.stride(), result.storage_offset())

    def wrap(x):
        if not isinstance(x, torch.Tensor) or not stays:
            return x
        return given[id(x)] if op._schema.is_mutable and id(x) in given else OnDevice(x)

    return tree_map(wrap, result)


def _held(x):
    return x.held if isinstance(x, OnDevice) else x


def _copying(source, to_device, non_blocking=False):
    if isinstance(source, OnDevice):
        if not to_device:
            _wait("read")
    elif not (non_blocking and hasattr(source, "pinned")):
        _wait("blocking upload")


def _needs_values(op, args):
    """Whether its result is a Python value, or has a shape that follows from the values."""
    if op in (aten.index.Tensor, aten.index_put_.default, aten._index_put_impl_.default):
        return any(index is not None and index.dtype == torch.bool for index in args[1])
    return bool({torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape} & {*op.tags})


def _wait(why):
    ours = [f for f in traceback.extract_stack() if "diptych" in Path(f.filename).parts[-4:-1]]
    waits.append(f"{why}: {ours[-1].line if ours else ''}")


def _pin_memory(tensor):
    pinned = tensor.clone()
    pinned.pinned = True
    return pinned


class _Backend(Backend):
    """Its random numbers are the CPU's."""

    def get_amp_supported_dtype(self):
        return [torch.bfloat16]

    def get_rng_state(self, device):
        return torch.get_rng_state()

    def set_rng_state(self, state, device):
        pass


def install():
    """Returns the device."""
    global _kernels
    set_up(NAME, _Backend())
    _kernels = torch.library.Library("aten", "IMPL")
    makers = [aten.empty.memory_format, aten.empty_strided.default, aten.eye.default]
    for op in [*makers, aten.arange.default, aten.arange.start, aten.arange.start_step]:
        _kernels.impl(op, lambda *args, op=op, **kwargs: _run(op, *args, **kwargs), "PrivateUse1")
    # `torch.tensor(..., device=)` goes past `__torch_dispatch__`.
    _kernels.impl(
        aten._copy_from.default,
        lambda source, target, non_blocking=False: _run(aten.copy_.default, target, source),
        "PrivateUse1",
    )
    torch.Tensor.pin_memory = _pin_memory
    return torch.device(NAME)
