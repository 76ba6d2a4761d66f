"""Follows the program's own PyTorch code, to find its reference and the steps that it takes between two ops."""

from __future__ import annotations

import collections
import contextlib
import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.utils.weak import WeakIdKeyDictionary

from . import hooks
from .calls import Call, Tensor, Value, alias, leaves, mapped, sha256
from .source import Site, current_site

__tracebackhide__ = True

# A program that hands one of these a result and another tensor of its size is taken to compare the two.
_DIFFERENCES = {"sub", "rsub", "subtract", "div", "rdiv", "truediv", "rtruediv", "dist", "mse_loss", "l1_loss"}
_COMPARING = _DIFFERENCES | {"eq", "ne", "equal", "allclose", "isclose", "stack", "cosine_similarity"}
_LEAVING_TORCH = frozenset({"numpy", "array", "detach"})
_ESCAPING = frozenset({"numpy", "array", "tolist"})
_ENTERING = frozenset({"tensor", "as_tensor", "asarray", "from_numpy"})
_CASTS = frozenset({"to", "type", "bfloat16", "half", "float"})
_MOST_CANDIDATES = 4
_MOST_EXPORTS = 8
_SAMPLES = 64


@dataclass(eq=False)
class Candidate:
    """A tensor that may be the program's reference."""

    data: Tensor
    roots: int
    site: Site
    compared_with: Value | None  # None if it only left PyTorch, as it does for a check written in NumPy.
    uploaded: bool = False  # What came of the comparison went to the device, so it was part of the computation.


@dataclass(eq=False)
class Reading:
    """A tensor that the program read back."""

    value: Value
    site: Site
    candidates: list[Candidate] = field(default_factory=list)

    @property
    def dtype(self) -> str:
        """The device's, even if the program has since converted the tensor."""
        value = self.value
        while value.spec is None and value.producer:
            value = next(each for each in value.producer.operands if each.producer or each.spec)
        return value.dtype


@dataclass
class _Lineage:
    roots: int  # A bit for each tensor, made from no other, on which this one depends.
    value: Value | None = None  # Set if it depends on a reading, as is `reading`.
    reading: Reading | None = None
    comparisons: frozenset[Candidate] = frozenset()
    unrounded: Tensor = None


def sample(tensor: Tensor) -> Tensor:
    """The same few elements of any tensor of this size."""
    return torch.take(tensor.detach(), torch.arange(_SAMPLES) * 2654435761 % tensor.numel())


def _copy(tensor: Tensor) -> Tensor:
    return tensor.detach().as_subclass(torch.Tensor).clone()


def _result_of(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """An assignment to elements returns nothing, and its result is the tensor."""
    result = function(*args, **kwargs)
    return args[0] if result is None else result


class HostLog(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    def __init__(self, program: str) -> None:
        super().__init__()
        self.readings: list[Reading] = []
        self.samples: dict[int, list[Tensor]] = {}  # Of each tensor that owes nothing to the device, by size.
        self.roots: dict[Value, int] = {}  # Of what was uploaded.
        # What PyTorch last handed to other code, as it does to the constructor of a ttnn.Tensor.
        self.exports: collections.deque[tuple[Value, Site]] = collections.deque(maxlen=_MOST_EXPORTS)
        self._escaped: Reading | None = None  # The last reading that left PyTorch.
        self._foreign: dict[int, Reading] = {}  # The roots that came into it after that.
        self._program = program
        self._lineages = WeakIdKeyDictionary()
        self._root_count = 0

    def _lineage(self, tensor: Tensor, made_in_sight: bool = False) -> _Lineage:
        if tensor not in self._lineages:
            if self._escaped and not made_in_sight:
                self._foreign[1 << self._root_count] = self._escaped
            self._lineages[tensor] = _Lineage(1 << self._root_count)
            self._root_count += 1
        lineage: _Lineage = self._lineages[tensor]
        return lineage

    def read_back(self, value: Value, result: Any, site: Site) -> None:
        reading = Reading(value, site)
        self.readings.append(reading)
        if isinstance(result, torch.Tensor) and result.numel() == value.data.numel():
            self._lineages[result] = _Lineage(0, alias(value, Value(_copy(result)), site), reading)
        elif not isinstance(result, torch.Tensor):
            self._escaped = reading

    def unseen_source(self, value: Value) -> Reading | None:
        """A reading from which code outside PyTorch, such as NumPy's, may have made this upload."""
        return next((reading for root, reading in self._foreign.items() if root & self.roots.get(value, 0)), None)

    def value_of(self, tensor: Tensor) -> Value | None:
        """If it came from the device, and has not changed unseen."""
        value = self._lineage(tensor).value
        return value if value and sha256([value.data]) == sha256([tensor]) else None

    def upload(self, tensor: Tensor) -> Value:
        lineage = self._lineage(tensor)
        for candidate in lineage.comparisons:
            candidate.uploaded = True
        if known := self.value_of(tensor):
            return known
        value = Value(_copy(tensor))
        wide = lineage.unrounded
        if wide is not None and wide.shape == tensor.shape and torch.equal(wide.to(tensor.dtype), tensor):
            value.unrounded = wide
        self.roots[value] = lineage.roots
        return value

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        name = getattr(function, "__name__", "")
        if not hooks.is_observed() or name == "__get__" and function.__self__ not in (torch.Tensor.T, torch.Tensor.mT):
            return function(*args, **kwargs)
        finish = None
        # PyTorch refuses even to copy some tensors, such as those inside vmap. They are simply not followed.
        with contextlib.suppress(RuntimeError):
            finish = self._begin(function, name, args, kwargs)
        result = function(*args, **kwargs)
        if finish:
            with contextlib.suppress(RuntimeError):
                finish(leaves(args[0] if name == "__setitem__" else result, torch.Tensor))
        return result

    def _begin(self, function: Any, name: str, args: Any, kwargs: Any) -> Callable[[list[Tensor]], None]:
        name = name.strip("_")
        operands = leaves((args, kwargs), torch.Tensor)
        lineages = [self._lineage(operand) for operand in operands]
        roots = functools.reduce(int.__or__, (lineage.roots for lineage in lineages), 0)
        reading = next((lineage.reading for lineage in lineages if lineage.reading), None)
        if name == "dlpack":
            self.exports.append((self.upload(operands[0]), current_site(self._program)))
        if reading is None:
            if not operands and name not in _ENTERING:
                return self._note_made
            if name in _LEAVING_TORCH and self.readings and operands:
                self._propose(self.readings[-1], operands[0], None, self.readings[-1].value.data.numel())
            return functools.partial(self._note_own, roots, operands[0] if name in _CASTS and operands else None)

        if name in _ESCAPING:
            self._escaped = reading
        comparisons = frozenset[Candidate]().union(*(lineage.comparisons for lineage in lineages))
        own = [operand for operand, lineage in zip(operands, lineages, strict=True) if lineage.reading is None]
        if name in _COMPARING and len(operands) == 2 and len(own) == 1 and not comparisons:
            (value,) = (lineage.value for lineage in lineages if lineage.value)
            comparisons = self._propose(reading, own[0], value, value.data.numel())
        saved_args, saved_kwargs = mapped(
            (tuple(args), kwargs), torch.Tensor, lambda each: self._lineage(each).value or Value(_copy(each))
        )
        call = Call(
            f"torch.{name}",
            functools.partial(_result_of, function),
            saved_args,
            saved_kwargs,
            current_site(self._program),
        )

        def finish(results: list[Tensor]) -> None:
            call.produce([Value(_copy(result)) for result in results])
            for result, value in zip(results, call.outputs, strict=True):
                self._lineages[result] = _Lineage(roots, value, reading, comparisons)

        return finish

    def _propose(self, reading: Reading, tensor: Tensor, value: Value | None, size: int) -> frozenset[Candidate]:
        rivals = (each for each in reading.candidates if each.data.numel() >= size)
        alike = sum((each.compared_with is None) == (value is None) for each in rivals)
        if tensor.numel() != size or tensor.is_complex() or alike >= _MOST_CANDIDATES:
            return frozenset()
        candidate = Candidate(_copy(tensor), self._lineage(tensor).roots, current_site(self._program), value)
        reading.candidates.append(candidate)
        return frozenset([candidate])

    def _note_made(self, results: list[Tensor]) -> None:
        for result in results:
            self._lineage(result, made_in_sight=True)
        self._note_own(0, None, results)

    def _note_own(self, roots: int, cast_from: Tensor, results: list[Tensor]) -> None:
        for result in results:
            if roots and result is not cast_from:
                floats = cast_from is not None and cast_from.is_floating_point() and result.is_floating_point()
                narrowed = floats and result.element_size() < cast_from.element_size()
                self._lineages[result] = _Lineage(roots, unrounded=cast_from.detach() if narrowed else None)
            if result.is_floating_point() and result.numel() > 1 and result.device.type == "cpu":
                self.samples.setdefault(result.numel(), []).append(sample(result))
