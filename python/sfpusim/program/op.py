"""One op of the installed ttnn, for --release ttnn. kernels/language/ttnn/ is the other end.

A request is a line of fields with tabs between: an expression, "result DTYPE SHAPE", "NAME DTYPE SHAPE" for each
operand, and "NAME VALUE" for each parameter. The operands follow as 32-bit words. The answer is a line that is empty
or says what went wrong, and then the result's words, and the card's cycles and launches in 64 bits each.
"""

from __future__ import annotations

import ast
import atexit
import math
import os
import shutil
import socket
import struct
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import Error, UsageError
from . import environment
from .settings import Target

_NAMES = {"recip": "reciprocal", "max": "maximum", "min": "minimum"}
_CONSTANTS = {"true": True, "false": False, "none": None, "pi": math.pi, "e": math.e, "inf": math.inf, "nan": math.nan}
# The op, and the one that takes a scalar on the left as its second argument.
_OPERATORS: dict[type, tuple[str, str]] = {
    ast.Add: ("add", "add"),
    ast.Sub: ("subtract", "rsub"),
    ast.Mult: ("multiply", "multiply"),
    ast.Div: ("divide", "rdiv"),
    ast.Pow: ("pow", "rpow"),
    ast.Lt: ("lt", "gt"),
    ast.LtE: ("le", "ge"),
    ast.Gt: ("gt", "lt"),
    ast.GtE: ("ge", "le"),
    ast.Eq: ("eq", "eq"),
    ast.NotEq: ("ne", "ne"),
}
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: lambda a, b: a + b,
    ast.Sub: lambda a, b: a - b,
    ast.Mult: lambda a, b: a * b,
    ast.Div: lambda a, b: a / b,
    ast.Pow: lambda a, b: a**b,
}


@dataclass
class Request:
    expression: str
    types: dict[str, tuple[str, tuple[int, ...]]] = field(default_factory=dict)  # The result's, then the operands'.
    params: dict[str, float] = field(default_factory=dict)

    @property
    def operands(self) -> list[str]:
        return list(self.types)[1:]


def parse_request(line: str) -> Request:
    expression, *fields = line.rstrip("\n").split("\t")
    request = Request(expression)
    for name, *rest in map(str.split, fields):
        if len(rest) == 2:
            request.types[name] = rest[0], () if rest[1] == "scalar" else tuple(map(int, rest[1].split(",")))
        else:
            request.params[name] = int(rest[0]) if rest[0].lstrip("-").isdigit() else float(rest[0])
    return request


class _Code(str):
    """Python for a tensor. Any other value is a plain one."""


def _text(value: Any) -> str:
    if isinstance(value, float) and not math.isfinite(value):
        return f'float("{value}")'
    return value if isinstance(value, _Code) else repr(value)


def _call(name: str, *arguments: Any, **keywords: Any) -> _Code:
    words = [*map(_text, arguments), *(f"{key}={_text(value)}" for key, value in keywords.items())]
    return _Code(f"ttnn.{name}({', '.join(words)})")


def _translated(node: ast.expr, names: dict[str, Any]) -> Any:
    """Only numbers, the request's names and calls of ttnn get through."""
    match node:
        case ast.Constant(value=int() | float() as value):
            return value
        case ast.Name(id=name) if name in names or name.lower() in _CONSTANTS:
            return names[name] if name in names else _CONSTANTS[name.lower()]
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            inner = _translated(operand, names)
            return _call("neg", inner) if isinstance(inner, _Code) else -inner
        case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]) if type(op) in _OPERATORS:
            a, b = _translated(left, names), _translated(right, names)
            if isinstance(a, _Code):
                return _call(_OPERATORS[type(op)][0], a, b)
            if isinstance(b, _Code):
                return _call(_OPERATORS[type(op)][1], b, a)
            if type(op) in _ARITHMETIC:
                return _ARITHMETIC[type(op)](a, b)
        case ast.Call(ast.Name(id=name) | ast.Attribute(attr=name), arguments, keywords) if name[0] != "_":
            values = [_translated(each, names) for each in arguments]
            named = {str(each.arg): _translated(each.value, names) for each in keywords}
            if name == "typecast":
                return values[0]
            if name == "rand":
                return _call(name, _Code("shape"), device=_Code("device"), dtype=_Code("dtype"), **named)
            return _call(_NAMES.get(name, name) if len(values) > 1 or name == "recip" else name, *values, **named)
    raise UsageError(f"--release ttnn cannot turn '{ast.unparse(node)}' into a call of ttnn")


def python_of(request: Request) -> str:
    """An expression over the operands, `ttnn`, `device`, and the result's `shape` and `dtype`."""
    try:
        tree = ast.parse(request.expression.strip(), mode="eval")
    except SyntaxError as error:
        raise UsageError(f"--release ttnn cannot read '{request.expression}': {error.msg}") from error
    return _text(_translated(tree.body, {**request.params, **{name: _Code(name) for name in request.operands}}))


def _run(request: Request, data: list[bytes], device: Any) -> bytes:
    import numpy as np
    import torch
    import ttnn

    from . import card

    def activity() -> card.Activity:
        ttnn.synchronize_device(device)
        since = card.activity()
        since.raise_errors(request.expression)
        return since

    dtype, shape = request.types["result"]
    names = {"ttnn": ttnn, "device": device, "shape": shape, "dtype": getattr(ttnn, dtype)}
    for name, words in zip(request.operands, data, strict=True):
        own, extents = request.types[name]
        values = torch.from_numpy(np.frombuffer(words, np.int32).copy())
        if own == "bfloat16":
            values = (values >> 16).to(torch.int16).view(torch.bfloat16)
        elif "int" not in own:
            values = values.view(torch.float32)
        names[name] = ttnn.from_torch(
            values.reshape(extents), dtype=getattr(ttnn, own), layout=ttnn.TILE_LAYOUT, device=device
        )
    activity()
    result = eval(python_of(request), names)
    if result.dtype != names["dtype"]:
        result = ttnn.typecast(result, names["dtype"])
    counted = activity()
    values = ttnn.to_torch(result).contiguous()
    if values.numel() != math.prod(shape):
        raise UsageError(f"it gives shape {list(values.shape)}, and not {list(shape)}")
    if values.dtype == torch.bfloat16:
        values = values.view(torch.int16).to(torch.int32) << 16
    answer = bytes((values if values.is_floating_point() else values.to(torch.int32)).numpy().tobytes())
    return answer + struct.pack("=QQ", round(counted.cycles or 0), counted.timing.get("launches", 0))


def serve(arch: str) -> int:
    """Answers on standard input, which is a socket, until it closes or an op fails."""
    device = None
    with socket.socket(fileno=os.dup(0)) as connection, connection.makefile("rb") as requests:
        while line := requests.readline():
            request = parse_request(line.decode(errors="replace"))
            data = [requests.read(4 * math.prod(request.types[name][1])) for name in request.operands]
            try:
                device = device or _opened(arch)
                connection.sendall(b"\n" + _run(request, data, device))
            except (Error, ImportError, AttributeError, TypeError, ValueError, RuntimeError, ArithmeticError) as error:
                reason = " ".join(str(error).partition("backtrace:")[0].split())[:600]
                connection.sendall(f"ttnn cannot run {request.expression}: {reason}\n".encode())
                break
    if device is not None:
        import ttnn

        ttnn.close_device(device)
    return 0


def _opened(arch: str) -> Any:
    if advice := environment.compiler_advice():
        raise UsageError(advice)
    variables = environment.applied(environment.variables(Target(arch, cycles=True)))
    os.environ.clear()
    os.environ.update(variables)
    import ttnn

    return ttnn.open_device(device_id=0)


def write_program(program: Path) -> None:
    """The request and the operands' .npy files are in its folder, which is removed when this process ends."""
    request = parse_request(program.with_name("request").read_text())
    atexit.register(shutil.rmtree, program.parent, ignore_errors=True)
    dtype, shape = request.types["result"]
    lines = [
        "import os, numpy, torch, ttnn",
        f"device, dtype, shape = ttnn.open_device(device_id=0), ttnn.{dtype}, {shape}",
    ]
    for index, name in enumerate(request.operands):
        values = f'torch.from_numpy(numpy.load(os.path.join(os.path.dirname(__file__), "{index}.npy")))'
        own = request.types[name][0]
        values += ".int()" if "int" in own else ".float()"
        lines.append(f"{name} = ttnn.from_torch({values}, ttnn.{own}, layout=ttnn.TILE_LAYOUT, device=device)")
    lines += [
        f"result = {python_of(request)}",
        "ttnn.to_torch(result if result.dtype == dtype else ttnn.typecast(result, dtype))",
        "ttnn.close_device(device)",
    ]
    program.write_text("\n".join(lines) + "\n")
