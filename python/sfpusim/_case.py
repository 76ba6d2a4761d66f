"""From Python's arguments to a Case."""

from __future__ import annotations

import json
import math
import numbers
import operator
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from sfpusim import _arrays, _native
from sfpusim.errors import UsageError

# The options, by how they are converted. Any other keyword is a parameter of the op.
_NAMES = ("arch", "release", "dtype", "output_dtype", "fidelity", "after", "init", "call", "op_text")
_FLAGS = ("fp32_dest", "approx", "raw", "round_inputs")
_PATH_LISTS = ("include_dirs", "defines")
_OTHERS = ("seed", "cores", "pcc", "max_ulp", "tosa", "golden", "shape", "tt_metal", "threads")


def is_path(value: object) -> bool:
    return isinstance(value, (str, os.PathLike))


def is_list(value: object) -> bool:
    return isinstance(value, (list, tuple))


def name_of(value: Any) -> str:
    """A name as the command takes it, from a string, a path, an enumerator, or a dtype of NumPy or PyTorch."""
    if is_path(value):
        return os.fsdecode(value)
    name = getattr(value, "name", None) or getattr(value, "__name__", None) or value
    return str(name).removeprefix("torch.").lower()


def number_of(name: str, value: Any) -> float | str:
    if not isinstance(value, numbers.Real) and not hasattr(value, "item"):
        raise UsageError(f"'{name}' is not an option, so it is a parameter of the op and needs a number, not {value!r}")
    number = float(value)
    return number if math.isfinite(number) else str(number)


def _whole(name: str, value: Any) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise UsageError(f"{name} needs whole numbers, not {value!r}") from None


def _shape(value: Any) -> list[int]:
    return [_whole("shape", extent) for extent in (value if is_list(value) else [value])]


def _fields(options: dict[str, Any]) -> dict[str, Any]:
    """Takes the options that need no more than converting."""
    case: dict[str, Any] = {key: name_of(options.pop(key)) for key in _NAMES if key in options}
    case |= {key: bool(options.pop(key)) for key in _FLAGS if key in options}
    case |= {key: _whole(key, options.pop(key)) for key in ("seed", "cores") if key in options}
    for key in _PATH_LISTS:
        items = options.pop(key, [])
        case[key] = [name_of(item) for item in (items if is_list(items) else [items])]
    checks: dict[str, Any] = {key: number_of(key, options.pop(key)) for key in ("pcc", "max_ulp") if key in options}
    case["checks"] = checks | {"tosa": bool(options.pop("tosa", False))}
    return case


def _for_each_input(options: dict[str, Any], inputs: list[dict[str, Any]]) -> None:
    """A list of dtypes, or of shapes, has one for each input."""
    shape = options.get("shape", ())
    lists = {"dtype": is_list(options.get("dtype")), "shape": is_list(shape) and any(map(is_list, shape))}
    for key in filter(lists.get, lists):
        values = options.pop(key)
        if len(values) != len(inputs):
            raise UsageError(f"there are {len(inputs)} inputs, but {len(values)} of {key}")
        for entry, value in zip(inputs, values, strict=True):
            entry[key] = name_of(value) if key == "dtype" else _shape(value)
        if key == "dtype" and values:
            options[key] = values[0]


def take_params(options: dict[str, Any]) -> dict[str, Any]:
    params = dict(options.pop("params", {}))
    return params | {
        key: options.pop(key) for key in list(options) if key not in _NAMES + _FLAGS + _PATH_LISTS + _OTHERS
    }


def call_golden(golden: Callable[..., Any], inputs: Sequence[Any], arguments: Sequence[Any]) -> Any:
    """It sees at least float32, so that its own rounding is not taken for the device's."""
    from_torch = str(getattr(golden, "__module__", "")).partition(".")[0] == "torch"
    if from_torch or any(map(_arrays.is_torch, inputs)):
        return golden(*(_arrays.to_torch(argument, bfloat16=False) for argument in arguments))
    return golden(*arguments)


def make_job(op: Any, inputs: Sequence[Any], given: Mapping[str, Any]) -> _native.Job:
    """An input that is `...` has only a shape and a dtype."""
    options = {key: value for key, value in given.items() if value is not None}
    params = take_params(options)
    golden = options.pop("golden", None)
    tt_metal = name_of(options.pop("tt_metal", ""))
    threads = _whole("threads", options.pop("threads", 0))
    entries = [{"spec": name_of(value) if is_path(value) else f"input {i + 1}"} for i, value in enumerate(inputs)]
    data = [None if value is ... or is_path(value) else _arrays.to_native(value) for value in inputs]
    _for_each_input(options, entries)

    case = _fields(options) | {"op": name_of(op), "inputs": entries}
    if "shape" in options:
        case["shape"] = _shape(options.pop("shape"))
    case["params"] = {name: number_of(name, value) for name, value in params.items() if value is not None}

    def job(golden_data: Any = None) -> _native.Job:
        native = None if golden_data is None else _arrays.to_native(golden_data)
        return _native.Job(_native.in_default_float_mode(json.dumps, case), data, native, tt_metal, threads)

    if is_path(golden):
        case["golden"] = name_of(golden)
        return job()
    if callable(golden):
        golden = call_golden(golden, inputs, [_arrays.to_numpy(array) for array in job().inputs()])
    return job(golden)
