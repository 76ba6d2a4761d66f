"""A recording: calls, and the tensors that pass between them."""

from __future__ import annotations

import hashlib
import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import torch
import ttnn

from .card import Activity
from .source import Site

Tensor = Any  # Of PyTorch.

_clock = itertools.count()


def leaves(tree: Any, kind: Any) -> list[Any]:
    """The instances of `kind` among nested lists, tuples and dictionaries."""
    if isinstance(tree, kind):
        return [tree]
    if isinstance(tree, (list, tuple, dict)):
        return [leaf for item in (tree.values() if isinstance(tree, dict) else tree) for leaf in leaves(item, kind)]
    return []


def mapped(tree: Any, kind: Any, change: Callable[[Any], Any]) -> Any:
    """A copy in which each of those is changed."""
    if isinstance(tree, kind):
        return change(tree)
    if type(tree) is dict:
        return {key: mapped(item, kind, change) for key, item in tree.items()}
    return type(tree)(mapped(item, kind, change) for item in tree) if type(tree) in (list, tuple) else tree


def sha256(tensors: Iterable[Tensor]) -> str:
    digest = hashlib.sha256()
    for tensor in tensors:
        digest.update(tensor.detach().contiguous().reshape(-1).view(torch.uint8).numpy())
    return digest.hexdigest()


@dataclass(eq=False)
class Value:
    """A tensor at one moment. It holds no memory of the device."""

    data: Tensor  # As `to_torch` gives it. None if it cannot be read.
    spec: Any = None  # Its dtype, layout and memory. None for a tensor of PyTorch.
    on_device: bool = False
    digest: str = ""
    producer: Call | None = field(default=None, repr=False)
    unrounded: Tensor = None  # The wider tensor of which the program made this one by a cast.

    @property
    def dtype(self) -> str:
        return str(self.spec.dtype.name.lower() if self.spec else self.data.dtype).removeprefix("torch.")


def snapshot(tensor: Any) -> Value:
    """Reads a tensor of ttnn. Call it unobserved."""
    on_device = ttnn.is_tensor_storage_on_device(tensor)
    if not tensor.is_allocated():
        return Value(None, tensor.spec, on_device)
    try:
        data = ttnn.to_torch(tensor)
    except RuntimeError:  # Such as one that is spread over several chips.
        return Value(None, tensor.spec, on_device)
    return Value(data if on_device else data.clone(), tensor.spec, on_device, sha256([data]))


class Device:
    """Stands for the device among a call's arguments."""


@dataclass(eq=False)
class Call:
    """An op of ttnn, or a step of PyTorch on a tensor that came from the device."""

    name: str
    function: Any = field(repr=False)
    args: tuple[Any, ...] = field(repr=False)  # With a Value for each tensor.
    kwargs: dict[str, Any] = field(repr=False)
    site: Site
    index: int | None = None  # Among the program's ops. None for a step of PyTorch, or a constructor.
    outputs: list[Value] = field(default_factory=list, repr=False)
    activity: Activity = field(default_factory=Activity)
    time: int = field(default_factory=lambda: next(_clock))

    def __post_init__(self) -> None:
        written = getattr(self.function, "output_tensor_kwarg_names", ())
        read = self.args, {name: value for name, value in self.kwargs.items() if name not in written}
        self.operands: list[Value] = leaves(read, Value)

    def produce(self, outputs: list[Value]) -> None:
        self.outputs = outputs
        for value in outputs:
            value.producer = self

    @property
    def is_upload(self) -> bool:
        return [value.spec for value in self.operands] == [None] and any(value.spec for value in self.outputs)


def alias(value: Value, other: Value, site: Site) -> Value:
    """Makes `other` the same elements as `value`, in its own shape."""
    Call("torch.reshape", torch.reshape, (value, tuple(other.data.shape)), {}, site).produce([other])
    return other


def upstream(values: Iterable[Value]) -> list[Call]:
    """The calls on which they depend, in the program's order."""
    found: set[Call] = set()
    pending = list(values)
    while pending:
        call = pending.pop().producer
        if call is not None and call not in found:
            found.add(call)
            pending += call.operands
    return sorted(found, key=lambda call: call.time)
