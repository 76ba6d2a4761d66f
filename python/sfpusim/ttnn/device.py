"""A simulated card: a chip, and the release of tt-metal whose kernels run on it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from sfpusim import _native
from sfpusim._case import name_of
from sfpusim.ttnn.types import Arch as Arch
from sfpusim.ttnn.types import CoreGrid

_GRIDS = {"grayskull": CoreGrid(12, 9), "wormhole": CoreGrid(8, 8), "blackhole": CoreGrid(13, 10)}


@dataclass(frozen=True)
class Device:
    chip: str = "wormhole"
    release: str | None = None
    board: str | None = None

    def options(self) -> dict[str, Any]:
        """As keywords of `sfpusim.run`."""
        return {"arch": self.board or self.chip, "release": self.release}

    def arch(self) -> Arch:
        return Arch.WORMHOLE_B0 if self.chip == "wormhole" else Arch[self.chip.upper()]

    def id(self) -> int:
        return 0

    @property
    def core_grid(self) -> CoreGrid:
        return CoreGrid(*(_native.board_grid(self.board or "") or _GRIDS[self.chip]))

    def compute_with_storage_grid_size(self) -> CoreGrid:
        return self.core_grid

    def sfpu_nan(self) -> float:
        """The finite number that ttnn's composites once returned for NaN."""
        return 7.004e19

    def sfpu_inf(self) -> float:
        return 1.7014e38

    def enable_program_cache(self) -> None:
        """Accepted and ignored: there is no dispatch to cache."""

    disable_and_clear_program_cache = enable_program_cache


MeshDevice = Device
_default = Device()


def open_device(device_id: int = 0, *, arch: str | Arch | None = None, release: str | None = None, **_: Any) -> Device:
    """What is left out is taken from the default device. ttnn's other settings are accepted and ignored."""
    named = name_of(arch or _default.board or _default.chip).lower()
    chip, date = _native.check_device(named, release or _default.release)
    return Device(chip, date, named if _native.board_grid(named) else None)


def close_device(device: Device) -> None:
    """There is nothing to release or to wait for."""


def SetDefaultDevice(device: Device | None) -> None:
    """Tensors that are on no device use this one."""
    global _default
    _default = device or Device()


def GetDefaultDevice() -> Device:
    return _default


def get_arch_name() -> str:
    return _default.arch().name.lower()


def get_num_devices() -> int:
    return 1


def is_grayskull(device: Device | None = None) -> bool:
    return (device or _default).chip == "grayskull"


def is_wormhole_b0(device: Device | None = None) -> bool:
    return (device or _default).chip == "wormhole"


def is_blackhole(device: Device | None = None) -> bool:
    return (device or _default).chip == "blackhole"


CreateDevice = open_device
CloseDevice = synchronize_device = close_device
GetNumAvailableDevices = get_num_devices
