"""The ways in which Python can name an op: by text, by a ttnn op, by a function, or by a result."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from sfpusim import _arrays, _native
from sfpusim._case import call_golden, is_list, is_path, make_job, name_of, take_params
from sfpusim.errors import UsageError
from sfpusim.ttnn.device import open_device
from sfpusim.ttnn.operations import Operation
from sfpusim.ttnn.tensor import Tensor, origin_of
from sfpusim.ttnn.types import DataType


@dataclass(frozen=True)
class Kernel:
    """SFPI source with its own `init`, `call` and further `defines`, as one of several that are set side by side."""

    source: str | os.PathLike[str] = "compute-api.h"
    _: KW_ONLY
    init: str | None = None
    call: str | None = None
    defines: str | Sequence[str] = ()
    label: str = ""

    def options(self, shared: Mapping[str, Any]) -> dict[str, Any]:
        own = {key: value for key, value in (("init", self.init), ("call", self.call)) if value is not None}
        return {**shared, **own, "defines": [*_macros(shared.get("defines")), *_macros(self.defines)]}

    def __str__(self) -> str:
        return self.label or " ".join([self.call or name_of(self.source), *_macros(self.defines)])


def _macros(defines: Any) -> list[str]:
    return [defines] if isinstance(defines, str) else list(defines or ())


def names_ops(op: Any) -> bool:
    """Whether it is a list of ops, and not a tensor."""
    return is_list(op) and len(op) > 0 and all(is_path(item) or isinstance(item, (Operation, Kernel)) for item in op)


def labelled_jobs(ops: Sequence[Any], options: Mapping[str, Any]) -> list[tuple[_native.Job, str]]:
    """Only their ops are used."""
    own = {key: options.get(key) for key in ("init", "call", "defines", "include_dirs", "tt_metal", "op_text")}
    return [(job_for(op, [], own), str(op) if isinstance(op, Kernel) else "") for op in ops]


def _uploads(inputs: Sequence[Any], options: dict[str, Any]) -> list[Tensor]:
    """The inputs as ttnn tensors. Files and generators are read as they would be for any op."""
    dtype = options.pop("dtype", "bfloat16")
    shape = options.pop("shape", None)
    values = [value.values() if isinstance(value, Tensor) else value for value in inputs]
    operands = [f"x{i}" for i in range(len(inputs))]
    reading = {"op_text": f"op inputs({', '.join(operands)})\n  return x0", "seed": options.get("seed")}
    arrays = make_job("inputs", values, reading | {"dtype": dtype, "shape": shape}).inputs()
    device = open_device(arch=options.get("arch"), release=options.get("release"))
    dtypes = [
        DataType[_native.check_dtype(name_of(d)).upper()] for d in (dtype if is_list(dtype) else [dtype] * len(inputs))
    ]
    return [
        value if isinstance(value, Tensor) else Tensor(_arrays.to_numpy(array), each, device)
        for value, array, each in zip(inputs, arrays, dtypes, strict=True)
    ]


def _record(function: Any, inputs: Sequence[Any], options: dict[str, Any]) -> Tensor:
    """Calls a composite on ttnn tensors, with the parameters as its keywords."""
    if not inputs:
        raise UsageError("a function given as the op needs its inputs too")
    tensors = _uploads(inputs, options)
    params = take_params(options)
    golden = options.get("golden")
    if callable(golden):
        # A recorded graph has its own operands, in its own order.
        options["golden"] = call_golden(golden, inputs, [tensor.uploaded() for tensor in tensors])
    result = function(*tensors, **params)
    if not isinstance(result, Tensor):
        raise UsageError(f"a function given as the op must return a ttnn tensor, not a {type(result).__name__}")
    return result


def job_for(op: Any, inputs: Sequence[Any], given: Mapping[str, Any]) -> _native.Job:
    options = {key: value for key, value in given.items() if value is not None}
    if isinstance(op, Kernel):
        op, options = op.source, op.options(options)
    if is_path(op) or isinstance(op, Operation):
        return make_job(op, [value.values() if isinstance(value, Tensor) else value for value in inputs], options)
    if not callable(op) and inputs:
        raise UsageError("the first argument is the op: a name, an expression, a file or a function")
    result = _record(op, inputs, options) if callable(op) else origin_of(op)
    if result is None:
        raise UsageError("this tensor did not come from sfpusim.ttnn, so name its op, as in explain('log', x)")
    recorded = result.recording()
    name = getattr(op, "__name__", recorded.name).replace("<lambda>", recorded.name)
    return make_job(name, recorded.inputs, recorded.options | options)
