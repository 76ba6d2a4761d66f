"""The settings that can be changed at a call. They come from its signature, never from its name."""

from __future__ import annotations

import contextlib
import dataclasses
import enum
import functools
import inspect
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import ttnn

from .calls import Call
from .goldens import FLOATS, golden
from .loss import same
from .rerun import Edit, rerun
from .source import rewritten

_FLAGS = ("math_approx_mode", "fp32_dest_acc_en", "packer_l1_acc", "dst_full_sync_en")
CONFIG_FIELDS = ("math_fidelity", *_FLAGS)
_MOST_VARIANTS = 4

# A parameter with a default in one of nanobind's signatures, such as "exact: bool = \0".
_PARAMETER = re.compile(r"(\w+): ((?:(?!, \w+: |, \*).)*?) = \\(\d+)")


@dataclass(frozen=True)
class Change:
    """New values for arguments, or for fields of a compute config."""

    where: str
    name: str
    text: str
    settings: tuple[tuple[Call, str | int, Any], ...]


@functools.cache
def _parameters(operation: Any) -> dict[str, tuple[str, Any]]:
    """The type and default of each optional one, over all overloads."""
    function = operation.function
    overloads = getattr(function, "__nb_signature__", None) or getattr(function.__call__, "__nb_signature__", None)
    if overloads:
        matches = ((found, defaults) for text, _, defaults in overloads for found in _PARAMETER.findall(text))
        return {name: (kind, defaults[int(place)]) for (name, kind, place), defaults in matches}
    with contextlib.suppress(TypeError, ValueError):
        found = inspect.signature(function).parameters.values()
        return {each.name: (str(each.annotation), each.default) for each in found if each.default is not each.empty}
    return {}


def _config_keyword(call: Call) -> str | None:
    return next((name for name, (kind, _) in _parameters(call.function).items() if "ComputeKernelConfig" in kind), None)


def _default_config(call: Call) -> dict[str, Any]:
    """An op chooses its own, by its operands and its other arguments. ttnn's graph capture shows the choice."""
    ttnn.graph.begin_graph_capture(ttnn.graph.RunMode.NORMAL)
    try:
        rerun(call)
    finally:
        captured = str(ttnn.graph.end_graph_capture())
    seen = re.findall(r"math_fidelity=(?:\w+::)?(\w+)([^)]*)", captured)
    fidelity, rest = seen[-1] if seen else ("HiFi4", "")
    flags = {name: re.search(rf"{name}=(1|true)", rest) is not None for name in _FLAGS}
    return {"math_fidelity": getattr(ttnn.MathFidelity, fidelity), **flags}


def spelled(value: Any) -> str:
    if isinstance(value, ttnn.DataType):
        return f"ttnn.{value.name.lower()}"
    return f"ttnn.{type(value).__name__}.{value.name}" if isinstance(value, enum.Enum) else repr(value)


def _wider(call: Call) -> Iterator[tuple[Call, str | int, Any]]:
    dtype = call.outputs[0].spec.dtype
    given = [key for key, each in [*enumerate(call.args), *call.kwargs.items()] if isinstance(each, ttnn.DataType)]
    if dtype in FLOATS and (given or "dtype" in _parameters(call.function)):
        for wider in FLOATS[FLOATS.index(dtype) + 1 :]:
            if wider != ttnn.float32 or dtype == ttnn.bfloat16:
                yield call, given[-1] if given else "dtype", wider  # type: ignore[misc]


def _keeps_meaning(call: Call, name: str, value: Any) -> bool:
    own, other = golden(call, {}), golden(dataclasses.replace(call, kwargs=call.kwargs | {name: value}), {})
    return own is None or (other is not None and all(same(a, b).all() for a, b in zip(own, other, strict=True)))


class Settings:
    """Proposes changes, and turns them into edits. It may run an op, to learn its default compute config."""

    def __init__(self) -> None:
        self._config = functools.cache(self._config_of)

    def _config_of(self, call: Call) -> dict[str, Any]:
        given = call.kwargs.get(_config_keyword(call) or "")
        return _default_config(call) if given is None else {name: getattr(given, name) for name in CONFIG_FIELDS}

    def _of_config(self, call: Call) -> Iterator[tuple[str, Any]]:
        config, fidelity = self._config(call), ttnn.MathFidelity
        now = config["math_fidelity"]
        for each in (fidelity.HiFi2, fidelity.HiFi3, fidelity.HiFi4):
            if each != now and not (each == fidelity.HiFi2 and now in (fidelity.HiFi3, fidelity.HiFi4)):
                yield "math_fidelity", each
        for name, better in (("fp32_dest_acc_en", True), ("packer_l1_acc", True), ("math_approx_mode", False)):
            if config[name] != better:
                yield name, better

    def _of_keywords(self, call: Call, any_meaning: bool) -> Iterator[tuple[str, Any]]:
        for name, (kind, default) in _parameters(call.function).items():
            now = call.kwargs.get(name, default)
            choices: list[Any] = [True, False] if isinstance(now, bool) or kind == "bool | None" else []
            if isinstance(now, enum.Enum) and not isinstance(now, (ttnn.DataType, ttnn.Layout)):
                choices = list(type(now))[:_MOST_VARIANTS]
            for value in choices:
                if value != now and (any_meaning or _keeps_meaning(call, name, value)):
                    yield name, value

    def proposals(self, calls: list[Call], where: str, any_meaning: bool) -> Iterator[Change]:
        """For calls from one place. With `any_meaning`, also the keywords that change what the op computes."""
        call = calls[0]
        found = list(self._of_config(call)) if _config_keyword(call) and not any_meaning else []
        for name, value in [*found, *self._of_keywords(call, any_meaning)]:
            text = f"{name}={value.name if isinstance(value, enum.Enum) else value}"
            yield Change(where, name, text, tuple((each, name, value) for each in calls))
        if any_meaning:
            return
        for _, key, dtype in _wider(call):
            yield Change(where, "dtype", f"dtype={spelled(dtype)}", tuple((each, key, dtype) for each in calls))
        sources = dict.fromkeys(value.producer for each in calls for value in each.operands)
        uploads = [
            wider[-1]
            for each in sources
            if each and each.is_upload and each.index is not None and (wider := list(_wider(each)))
        ]
        if uploads:
            names = " and ".join(dict.fromkeys(dtype.name.lower() for _, _, dtype in uploads))
            yield Change(where, "operands", f"its operands uploaded as {names}", tuple(uploads))

    def _arguments(self, changes: Iterable[Change]) -> dict[Call, dict[str | int, Any]]:
        """A compute config is still a dictionary here."""
        arguments: dict[Call, dict[str | int, Any]] = {}
        for call, key, value in (setting for change in changes for setting in change.settings):
            own = arguments.setdefault(call, {})
            if key in CONFIG_FIELDS and (keyword := _config_keyword(call)):
                own.setdefault(keyword, dict(self._config(call)))[key] = value
            else:
                own[key] = value
        return arguments

    def edits(self, changes: Iterable[Change]) -> dict[Call, Edit]:
        def made(value: Any) -> Any:
            return ttnn.WormholeComputeKernelConfig(**value) if isinstance(value, dict) else value

        found = self._arguments(changes).items()
        return {call: Edit({key: made(value) for key, value in own.items()}) for call, own in found}

    def lines(self, changes: Iterable[Change]) -> list[str]:
        """To paste, each with a comment that says where."""

        def text(value: Any) -> str:
            if not isinstance(value, dict):
                return spelled(value)
            shown = (name for name in value if name != "dst_full_sync_en" or value[name])
            return f"ttnn.WormholeComputeKernelConfig({', '.join(f'{name}={spelled(value[name])}' for name in shown)})"

        lines = (
            rewritten(call.site, call.name, {key: text(value) for key, value in own.items()})
            + f"  # {call.site.written}"
            for call, own in self._arguments(changes).items()
        )
        return list(dict.fromkeys(lines))
