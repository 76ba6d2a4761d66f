"""The libraries beside the package: the card, and sfpusim's measures and reports behind a C interface."""

from __future__ import annotations

import ctypes
import functools
import json
import math
from pathlib import Path
from typing import Any

from ..errors import InputError
from .settings import Checks

PACKAGE = Path(__file__).absolute().parent.parent

Document = dict[str, Any]


def library_path(name: str) -> Path:
    path = PACKAGE / f"libsfpusim_{name}.so"
    if not path.exists():
        raise InputError(f"{path} is missing: run 'make' in a checkout, or install sfpusim again")
    return path.resolve()


@functools.cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL(str(library_path("program")))
    text, number, address = ctypes.c_char_p, ctypes.c_double, ctypes.c_void_p
    library.sfpusim_program_judge.argtypes = [address, address, ctypes.c_size_t, text, number, number]
    library.sfpusim_program_render.argtypes = [text, text]
    library.sfpusim_program_judge.restype = library.sfpusim_program_render.restype = text
    library.sfpusim_program_gather.restype = text
    library.sfpusim_program_sort.argtypes = [address, ctypes.c_size_t, ctypes.c_size_t, address]
    library.sfpusim_program_relative_errors.argtypes = [address, address, ctypes.c_size_t, address]
    library.sfpusim_program_sort.restype = library.sfpusim_program_relative_errors.restype = text
    return library


def _answer(text: bytes) -> Any:
    answer = json.loads(text)
    if "error" in answer:
        raise InputError(answer["error"])
    return answer["value"]


def judge(golden: Any, values: Any, dtype: str, checks: Checks) -> Document:
    """`passed`, `checks`, `warnings` and the metrics, as in the JSON of `run`, for two tensors of one size."""
    golden, values = golden.double().contiguous(), values.double().contiguous()
    assert golden.numel() == values.numel()
    limits = (math.nan if limit is None else limit for limit in (checks.pcc, checks.max_ulp))
    addresses = golden.data_ptr(), values.data_ptr()
    return dict(_answer(_library().sfpusim_program_judge(*addresses, values.numel(), dtype.encode(), *limits)))


def relative_errors(golden: Any, values: Any) -> Any:
    """Each is capped at 1."""
    golden, values = golden.double().contiguous(), values.double().contiguous()
    assert golden.numel() == values.numel()
    errors = golden.new_empty(golden.shape)
    addresses = golden.data_ptr(), values.data_ptr()
    _answer(_library().sfpusim_program_relative_errors(*addresses, errors.numel(), errors.data_ptr()))
    return errors


def sorted_changes(rows: Any) -> dict[str, Any]:
    """The elements whose change is a kind of its own. `rows` stacks the values before, those after and the operands."""
    rows = rows.double().contiguous()
    classes = rows.new_empty(rows.shape[1:])
    _answer(_library().sfpusim_program_sort(rows.data_ptr(), len(rows) - 2, classes.numel(), classes.data_ptr()))
    return {"special-value": classes == 1, "range": classes == 2}


def gather(rungs: list[tuple[float, int]]) -> list[list[int]]:
    """From each rung's share and likeness to causes, largest first. Each lists its rungs, the leading one first."""
    return list(_answer(_library().sfpusim_program_gather(json.dumps(rungs).encode())))


def plain(value: Any) -> Any:
    """In sfpusim's JSON a non-finite number is "nan", "inf" or "-inf", and all text is Unicode."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def render(document: Document, form: str) -> str:
    """`form` is "text" or "html", or for the document of `diff`, "diff-text", "diff-markdown" or "diff-junit"."""
    return str(_answer(_library().sfpusim_program_render(json.dumps(plain(document)).encode(), form.encode())))
