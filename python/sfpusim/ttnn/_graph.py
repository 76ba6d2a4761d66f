"""The recorded history of a tensor, and its translation into a .op graph."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, field
from typing import Any

from sfpusim import _arrays
from sfpusim._case import make_job, name_of
from sfpusim.errors import UnsupportedError
from sfpusim.ttnn.device import Device
from sfpusim.ttnn.types import DataType, MathFidelity

_MISSING_DTYPES = (DataType.UINT8, DataType.INT8, DataType.FP8_E4M3)


@dataclass(frozen=True, eq=False)
class Node:
    """An upload, with `values` as they were before rounding, or a call of `op`."""

    shape: tuple[int, ...]
    dtype: DataType
    values: Any = None
    pad: float = 0.0
    op: str = ""
    arguments: tuple[Any, ...] = ()
    keywords: dict[str, Any] = field(default_factory=dict)
    stand_ins: frozenset[str] = frozenset()  # Anywhere in its history.
    serial: int = field(default_factory=itertools.count().__next__)

    def __post_init__(self) -> None:
        dtype_name(self.dtype)

    def sources(self) -> list[Node]:
        return [value for value in (*self.arguments, *self.keywords.values()) if isinstance(value, Node)]


def dtype_name(dtype: DataType) -> str:
    if dtype in _MISSING_DTYPES:
        raise UnsupportedError(f"sfpusim does not simulate the dtype ttnn.{name_of(dtype)}")
    return name_of(dtype)


def _literal(value: Any, names: dict[Node, str]) -> str:
    if isinstance(value, Node):
        return names[value]
    if isinstance(value, DataType):
        return dtype_name(value)
    if value is None or isinstance(value, (bool, MathFidelity)):
        return name_of(value)
    if isinstance(value, str):
        raise UnsupportedError(f"sfpusim does not simulate the setting {value!r}")
    try:
        return repr(float(value)).removesuffix(".0")
    except (TypeError, ValueError, RuntimeError):
        raise TypeError(f"expected a ttnn tensor or a number, not a {type(value).__name__}") from None


def call_text(call: Node, names: dict[Node, str]) -> str:
    parts = [_literal(value, names) for value in call.arguments]
    parts += [f"{key}={_literal(value, names)}" for key, value in call.keywords.items()]
    return f"{call.op}({', '.join(parts)})"


def operand_names(nodes: list[Node]) -> dict[Node, str]:
    return {node: "xyz"[i] if i < 3 else f"x{i}" for i, node in enumerate(dict.fromkeys(nodes))}


def _in_order(result: Node) -> list[Node]:
    """The nodes that `result` depends on, as they were made: so x is the first upload, and y the second."""
    found = {result}
    waiting = [result]
    while waiting:
        sources = set(waiting.pop().sources()) - found
        found |= sources
        waiting += sources
    return sorted(found, key=lambda node: node.serial)


def _op_text(operands: dict[Node, str], calls: list[Node], result: Node) -> str:
    names = operands | {call: f"t{i + 1}" for i, call in enumerate(calls)}
    lines = [f"pad {node.pad!r}" for node in operands if node.pad != 0][:1]
    lines += [f"{names[call]} = {call_text(call, names)}" for call in calls]
    lines.append(f"return {names[result]}")
    if len(operands) > 3:
        lines = [f"op composite({', '.join(operands.values())})", *("  " + line for line in lines)]
    return "\n".join(lines) + "\n"


@dataclass(frozen=True)
class Recording:
    """A tensor's history as the arguments of `sfpusim.run`."""

    name: str
    inputs: list[Any]
    options: dict[str, Any]


def recording(result: Node, device: Device) -> Recording:
    nodes = _in_order(result)
    uploads = [node for node in nodes if not node.op]
    calls = [node for node in nodes if node.op]
    options = {"op_text": _op_text(operand_names(uploads), calls, result), "dtype": [node.dtype for node in uploads]}
    name = calls[0].op if len(calls) == 1 else "composite" if calls else "upload"
    return Recording(name, [node.values for node in uploads], options | device.options())


def simulate(result: Node, device: Device) -> Any:
    recorded = recording(result, device)
    return _arrays.to_numpy(make_job(recorded.name, recorded.inputs, recorded.options).simulate())


def typed_call(call: Node, device: Device) -> tuple[Node, list[str]]:
    """The call with its shape and dtype, and the stand-ins that it needs. A bad call fails here, as on a card."""
    operands = operand_names(call.sources())
    types = {"dtype": [node.dtype for node in operands], "shape": [node.shape for node in operands]}
    options = {"op_text": _op_text(operands, [call], call)} | types | device.options()
    shape, dtype, stand_ins = make_job(f"ttnn.{call.op}", [...] * len(operands), options).result_type()
    history = frozenset(stand_ins).union(*(node.stand_ins for node in operands))
    typed = Node(tuple(shape), DataType[dtype.upper()], None, 0.0, call.op, call.arguments, call.keywords, history)
    return typed, stand_ins
