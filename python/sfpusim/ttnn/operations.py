"""The library's ops under ttnn's names and signatures."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from sfpusim import _native
from sfpusim.errors import UnsupportedError
from sfpusim.ttnn._golden import golden
from sfpusim.ttnn.device import Device, GetDefaultDevice
from sfpusim.ttnn.tensor import Tensor, apply
from sfpusim.ttnn.types import DataType, MathFidelity, MemoryConfig, SigmoidMode

_OPERAND_KEYWORDS = (
    "input_tensor",
    "input",
    "input_tensor_a",
    "input_tensor_b",
    "predicate",
    "true_value",
    "false_value",
)
_PLACEMENT_KEYWORDS = ("queue_id", "sub_core_grids", "use_legacy", "output_mem_config")
_NO_ALPHA = "2026-12"
_WHOLE_TILE = 4  # Of vector_mode. The others leave some faces of each tile as they are.
_FUSED_KEYWORDS = ("activations", "input_tensor_a_activations", "input_tensor_b_activations")

# Their bits depend on how ttnn cuts up the work, which only the real ttnn knows.
LEFT_TO_THE_CARD = frozenset({"matmul", "sum"})

Arguments = tuple[list[Any], dict[str, Any]]


def _as_given(*arguments: Any, **keywords: Any) -> Arguments:
    return list(arguments), keywords


def _typecast(input_tensor: Any, *dtypes: DataType, **keywords: Any) -> Arguments:
    return [input_tensor], keywords | ({"dtype": dtypes[-1]} if dtypes else {})


def _sum(a: Any, b: Any, *, alpha: float = 1, **keywords: Any) -> Arguments:
    if alpha != 1 and isinstance(a, Tensor) and (a.device().release or _NO_ALPHA) >= _NO_ALPHA:
        raise UnsupportedError(f"ttnn's add and subtract take no alpha in release {_NO_ALPHA}; write a + b * alpha")
    return [a, b if alpha == 1 else b * alpha], keywords


def _sigmoid(input_tensor: Any, *, mode: Any = None, **keywords: Any) -> Arguments:
    if mode is SigmoidMode.AccurateWithFastExp:
        raise UnsupportedError("sfpusim does not simulate ttnn.SigmoidMode.AccurateWithFastExp")
    return [input_tensor], keywords | (
        {"fast_and_approximate_mode": True} if mode is SigmoidMode.FastApproximate else {}
    )


def _prod(input_tensor: Any, dim: Any = None, keepdim: bool = False, **keywords: Any) -> Arguments:
    if (dims := keywords.pop("dims", None)) is not None:
        if len(dims) != 1:
            raise UnsupportedError("ttnn.prod over several dims is not simulated; reduce them one after another")
        return [input_tensor], {"dim": dims[0], "keepdim": True, "output_tensor": dim} | keywords
    return [input_tensor], {"dim": dim, "keepdim": keepdim} | keywords


# The ops whose signature in ttnn is not simply their operands and then their parameters.
_SIGNATURES: dict[str, Callable[..., Arguments]] = {
    "typecast": _typecast,
    "prod": _prod,
    "sigmoid": _sigmoid,
    "add": _sum,
    "sub": _sum,
    "subtract": _sum,
}


def _settings(keywords: dict[str, Any]) -> dict[str, Any]:
    """ttnn's keywords as those of a call in a graph."""
    if config := keywords.pop("compute_kernel_config", None):
        fidelity = None if config.math_fidelity is MathFidelity.Invalid else config.math_fidelity
        own = {"fidelity": fidelity, "approx": vars(config).get("math_approx_mode", False)}
        keywords = own | {"fp32_dest": config.fp32_dest_acc_en or None} | keywords
    if keywords.pop("vector_mode", None) not in (None, _WHOLE_TILE):
        raise UnsupportedError(f"only vector_mode={_WHOLE_TILE}, the whole tile, is simulated")
    if mode := keywords.pop("rounding_mode", None) or keywords.pop("round_mode", None):
        raise UnsupportedError(f"rounding_mode={mode!r} is not simulated")
    for key in _FUSED_KEYWORDS:
        if keywords.pop(key, None):
            raise UnsupportedError(f"'{key}' is not simulated; a launch in a .op file can fuse kernels")
    return {key: value for key, value in keywords.items() if value is not None and key not in _PLACEMENT_KEYWORDS}


class Operation:
    """One op. Calling it records a step; nothing runs until the result is read."""

    def __init__(self, name: str, in_place: bool = False) -> None:
        self.name = name
        self.in_place = in_place
        self.__name__ = name + "_" * in_place

    def __repr__(self) -> str:
        return f"ttnn.{self.__name__}"

    def _bind(self, arguments: Sequence[Any], keywords: dict[str, Any]) -> Arguments:
        operands = [keywords.pop(key) for key in _OPERAND_KEYWORDS if key in keywords]
        return _SIGNATURES.get(self.name, _as_given)(*arguments, *operands, **keywords)

    def __call__(self, *given: Any, memory_config: MemoryConfig | None = None, **named: Any) -> Tensor:
        arguments, keywords = self._bind(given, named)
        target: Tensor | None = arguments[0] if self.in_place else keywords.pop("output_tensor", None)
        if target is None:
            return apply(self.name, arguments, _settings(keywords)).to(memory_config)
        target.become(apply(self.name, arguments, _settings(keywords | {"dtype": target.dtype})))
        return target

    def golden_function(self, *given: Any, device: Device | None = None, **named: Any) -> Any:
        """What ttnn's tests expect of the op, on PyTorch tensors or NumPy arrays, in the dtype of the first."""
        return golden(self.name, *self._bind(given, named), device or GetDefaultDevice())


def find_operation(name: str) -> Operation | None:
    """`add_` is `add`, in place."""
    op = name.removesuffix("_")
    return Operation(op, op != name) if _native.has_op(op) and op not in LEFT_TO_THE_CARD else None


def get_golden_function(operation: Any) -> Callable[..., Any]:
    return operation.golden_function  # type: ignore[no-any-return]
