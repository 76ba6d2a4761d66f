"""Records a program's ops: their arguments, lines, results and what the card said of each."""

from __future__ import annotations

import contextlib
import math
import os
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
import ttnn

from . import card, hooks
from .calls import Call, Device, Tensor, Value, alias, leaves, mapped, sha256, snapshot
from .host import HostLog
from .loss import equal, relative_error
from .native import Document
from .progress import status
from .source import Site, current_site

__tracebackhide__ = True

_WORST_UPLOAD = 0.5  # A relative error that even bfloat4_b stays under.


def settle() -> card.Activity:
    """What the card has to report once it is idle. Even under slow dispatch, an op returns before it has run."""
    if card.library():
        for device in hooks.open_devices():
            ttnn.synchronize_device(device)
    return card.activity()


def is_reader(operation: Any) -> bool:
    return isinstance(operation, str) or operation is ttnn.to_torch


def in_trace_capture() -> bool:
    """Nothing runs then, and nothing may be read."""
    active = getattr(ttnn, "is_trace_capture_active", None)
    return active is not None and any(active(device) for device in hooks.open_devices())


def _diagnostic_text(site: str, found: Document) -> str:
    places = [(found.get(f"{which}file"), found.get(f"{which}line")) for which in ("kernel_", "")]
    sources = (f"{os.path.basename(file)}:{line}" for file, line in dict.fromkeys(places) if file)
    return f"{', '.join(filter(None, [site, found['core'], *sources]))}: {found['kind']}: {found['message']}"


class Recorder:
    """`program` is the file whose lines the ops get. With `quiet` the card leaves its messages to the recorder."""

    def __init__(self, program: str, quiet: bool = True) -> None:
        self.program = program
        self.ops: list[Call] = []
        self.host = HostLog(program)
        self.errors: list[str] = []
        self.traced = 0  # Ops that went into a trace, and are not in `ops`.
        self.stray_cycles = 0.0  # Of kernels that ran outside the ops.
        self._quiet = quiet
        self._diagnostics: list[tuple[Call | None, Document]] = []
        self._by_id: dict[Any, Value] = {}
        self._by_digest: dict[str, Value] = {}

    @contextlib.contextmanager
    def recording(self) -> Iterator[Recorder]:
        with hooks.observing(self._observe), self.host:
            yield self
        with hooks.unobserved():
            self._take(settle(), None, "outside the ops")

    def value_of(self, tensor: Any, site: Site) -> Value:
        """Read each time, since a view or a method that is no op may have changed it."""
        now = snapshot(tensor)
        if now.on_device and now.data is not None:
            hooks.adopt(tensor.device())
        known = self._by_id.get(tensor.tensor_id)
        if known and known.digest == now.digest and known.spec == now.spec and known.on_device == now.on_device:
            return known
        if now.data is not None and (twin := self._by_digest.get(now.digest)) and twin.data.dtype == now.data.dtype:
            alias(twin, now, site)
            now.data = twin.data.reshape(now.data.shape)
        elif now.data is not None:
            self._trace_to_a_constructor(now)
        self._by_id[tensor.tensor_id] = now
        return now

    def _trace_to_a_constructor(self, value: Value) -> None:
        """`ttnn.Tensor(data, dtype)` is no op, but it rounds as an upload does."""
        exports = (each for each in reversed(self.host.exports) if each[0].data.numel() == value.data.numel())
        errors = (
            (relative_error(source.data.reshape(value.data.shape), value.data), source, site)
            for source, site in exports
        )
        error, source, site = min(errors, key=lambda each: each[0], default=(math.inf, None, None))
        if source and site and error < _WORST_UPLOAD:
            Call("ttnn.Tensor", torch.reshape, (source, tuple(value.data.shape)), {}, site).produce([value])
            self._by_digest[value.digest] = value

    def last_value_of(self, tensor: Any) -> Value | None:
        """Without reading it, so its device may be closed."""
        return self._by_id.get(tensor.tensor_id)

    def value_like(self, data: Tensor) -> Value | None:
        """The last output with these elements, in whatever dtype."""
        outputs = (value for call in reversed(self.ops) for value in call.outputs if value.data is not None)
        return next((value for value in outputs if equal(value.data, data)), None)

    def _saved(self, argument: Any, site: Site) -> Any:
        if isinstance(argument, ttnn.Tensor):
            return self.value_of(argument, site)
        if isinstance(argument, ttnn.MeshDevice):
            hooks.adopt(argument)
            return Device()
        if isinstance(argument, np.ndarray):
            return Value(torch.tensor(argument)) if argument.dtype.kind in "biuf" else argument
        return self.host.upload(argument)

    def _observe(self, operation: Any, perform: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        if in_trace_capture():
            self.traced += 1
            return perform(*args, **kwargs)
        site = current_site(self.program)
        if self._quiet:
            card.silence()
        self._take(settle(), None, f"before {site}")
        if is_reader(operation):
            result = perform(*args, **kwargs)
            value = self.value_of(leaves((args, kwargs), ttnn.Tensor)[0], site)
            if value.data is not None:
                self.host.read_back(value, result, site)
            return result

        kinds = ttnn.Tensor, ttnn.MeshDevice, torch.Tensor, np.ndarray
        saved_args, saved_kwargs = mapped((args, kwargs), kinds, lambda each: self._saved(each, site))
        call = Call(operation.python_fully_qualified_name, operation, saved_args, saved_kwargs, site, len(self.ops))
        self.ops.append(call)
        with status(f"op {len(self.ops)}: {call.name}, {site}"):
            card.activity()  # Reading the operands is no part of the op.
            result = perform(*args, **kwargs)
            call.activity = settle()
            self._take(call.activity, call, f"{call.name}, {site}")
            tensors = leaves(result, ttnn.Tensor)
            call.produce([snapshot(tensor) for tensor in tensors])
        for tensor, value in zip(tensors, call.outputs, strict=True):
            self._by_id[tensor.tensor_id] = self._by_digest[value.digest] = value
        return result

    def _take(self, activity: card.Activity, call: Call | None, during: str) -> None:
        self._diagnostics += [(call, diagnostic) for diagnostic in activity.diagnostics]
        self.stray_cycles += 0 if call else activity.cycles or 0
        self.errors += [f"{during}: {error}" for error in activity.errors]
        activity.raise_errors(during)

    def diagnostics(self) -> list[Document]:
        """Each with its op. One that a line causes again and again is listed once."""
        merged: dict[Any, Document] = {}
        for call, found in self._diagnostics:
            site = f"{call.name}, {call.site}" if call else ""
            place = {"op": call and call.name, "op_line": call and call.site.line, "site": site, "count": 0}
            key = site, found["kind"], found["file"], found["line"]
            entry = merged.setdefault(key, found | place | {"text": _diagnostic_text(site, found)})
            entry["count"] += found["count"]
        return list(merged.values())


def op_entry(call: Call) -> Document:
    readable = [value for value in call.outputs if value.data is not None]
    digest = readable[0].digest if len(readable) == 1 else sha256(value.data for value in readable)
    return {
        "op": call.name,
        "line": call.site.line,
        "source": call.site.source,
        "cycles": call.activity.cycles,
        "bound": call.activity.bound,
        "sha256": digest,
    }
