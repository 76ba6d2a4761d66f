"""ttnn's element-wise API on the simulator. docs/ttnn.md describes it.

>>> from sfpusim import ttnn
>>> device = ttnn.open_device(arch="wormhole", release="2023-12")
>>> y = ttnn.to_torch(ttnn.log(ttnn.from_torch(x, ttnn.bfloat16, device=device)))
"""

import difflib

from sfpusim import _native
from sfpusim.errors import UnsupportedError
from sfpusim.ttnn import operations
from sfpusim.ttnn.data import *  # noqa: F403
from sfpusim.ttnn.device import *  # noqa: F403
from sfpusim.ttnn.draws import *  # noqa: F403
from sfpusim.ttnn.operations import Operation as Operation
from sfpusim.ttnn.operations import find_operation
from sfpusim.ttnn.operations import get_golden_function as get_golden_function
from sfpusim.ttnn.tensor import StandInWarning as StandInWarning
from sfpusim.ttnn.tensor import Tensor as Tensor
from sfpusim.ttnn.types import *  # noqa: F403


class MissingOpError(UnsupportedError, AttributeError):
    """ttnn has this, or may have, and sfpusim does not."""


def __getattr__(name: str) -> Operation:
    """The ops are those of the library, so a new .op file needs nothing here."""
    operation = find_operation(name)
    if operation is None:
        close = difflib.get_close_matches(name, __dir__(), n=1, cutoff=0.8)
        hint = f"; did you mean ttnn.{close[0]}?" if close else ""
        raise MissingOpError(f"sfpusim does not simulate ttnn.{name}{hint}")
    return globals().setdefault(name, operation)  # type: ignore[no-any-return]


def __dir__() -> list[str]:
    return sorted({*globals(), *_native.op_names()} - operations.LEFT_TO_THE_CARD)
