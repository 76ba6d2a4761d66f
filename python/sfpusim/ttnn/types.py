"""ttnn's enumerations and configuration objects."""

from __future__ import annotations

import enum
from dataclasses import dataclass
from typing import Any, NamedTuple


class _AlsoAMethod:
    """Until 2024 a tensor's `dtype`, `layout` and `shape` were methods."""

    def __call__(self) -> Any:
        return self


class DataType(_AlsoAMethod, enum.Enum):
    """The 8-bit types exist so that tests which list them can be collected. Using one is an UnsupportedError."""

    BFLOAT16 = enum.auto()
    FLOAT32 = enum.auto()
    BFLOAT8_B = enum.auto()
    BFLOAT4_B = enum.auto()
    INT32 = enum.auto()
    UINT32 = enum.auto()
    UINT16 = enum.auto()
    UINT8 = enum.auto()
    INT8 = enum.auto()
    FP8_E4M3 = enum.auto()


class Layout(_AlsoAMethod, enum.Enum):
    ROW_MAJOR = enum.auto()
    TILE = enum.auto()


class MathFidelity(enum.Enum):
    LoFi = enum.auto()
    HiFi2 = enum.auto()
    HiFi3 = enum.auto()
    HiFi4 = enum.auto()
    Invalid = enum.auto()


class SigmoidMode(enum.Enum):
    Accurate = enum.auto()
    AccurateWithFastExp = enum.auto()
    FastApproximate = enum.auto()


class Arch(enum.Enum):
    GRAYSKULL = enum.auto()
    WORMHOLE_B0 = enum.auto()
    BLACKHOLE = enum.auto()


class BufferType(enum.Enum):
    DRAM = enum.auto()
    L1 = enum.auto()
    L1_SMALL = enum.auto()


class TensorMemoryLayout(enum.Enum):
    INTERLEAVED = enum.auto()
    HEIGHT_SHARDED = enum.auto()
    WIDTH_SHARDED = enum.auto()
    BLOCK_SHARDED = enum.auto()


@dataclass(frozen=True)
class MemoryConfig:
    """Carried along with a tensor. Where a tensor lies does not change its values."""

    memory_layout: TensorMemoryLayout = TensorMemoryLayout.INTERLEAVED
    buffer_type: BufferType = BufferType.DRAM
    shard_spec: Any = None


class CoreGrid(NamedTuple):
    x: int
    y: int


@dataclass(init=False)
class ComputeKernelConfig:
    """It reads as ttnn's does. ttnn's element-wise ops take none, so ttnn's defaults change no op here either."""

    math_fidelity: MathFidelity | None = MathFidelity.Invalid
    math_approx_mode: bool = True
    fp32_dest_acc_en: bool = False
    packer_l1_acc: bool = False
    dst_full_sync_en: bool = False

    def __init__(
        self,
        math_fidelity: MathFidelity | None = None,
        math_approx_mode: bool | None = None,
        fp32_dest_acc_en: bool = False,
        packer_l1_acc: bool = False,
        dst_full_sync_en: bool = False,
    ) -> None:
        if math_fidelity is not None:
            self.math_fidelity = math_fidelity
        if math_approx_mode is not None:
            self.math_approx_mode = math_approx_mode
        self.fp32_dest_acc_en = fp32_dest_acc_en
        self.packer_l1_acc = packer_l1_acc
        self.dst_full_sync_en = dst_full_sync_en


class Shape(_AlsoAMethod, tuple[int, ...]):
    @property
    def rank(self) -> int:
        return len(self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, (list, tuple)) and tuple(self) == tuple(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __repr__(self) -> str:
        return f"Shape({list(self)})"


bfloat16 = DataType.BFLOAT16
float32 = DataType.FLOAT32
bfloat8_b = DataType.BFLOAT8_B
bfloat4_b = DataType.BFLOAT4_B
int32 = DataType.INT32
uint32 = DataType.UINT32
uint16 = DataType.UINT16
uint8 = DataType.UINT8
int8 = DataType.INT8
fp8_e4m3 = DataType.FP8_E4M3

TILE_SIZE = 32
TILE_LAYOUT = Layout.TILE
ROW_MAJOR_LAYOUT = Layout.ROW_MAJOR
DRAM_MEMORY_CONFIG = MemoryConfig()
L1_MEMORY_CONFIG = MemoryConfig(buffer_type=BufferType.L1)

GrayskullComputeKernelConfig = WormholeComputeKernelConfig = BlackholeComputeKernelConfig = ComputeKernelConfig
DeviceComputeKernelConfig = ComputeKernelConfig


def init_device_compute_kernel_config(
    arch: Arch, config: ComputeKernelConfig | None = None, **settings: Any
) -> ComputeKernelConfig:
    return config or ComputeKernelConfig(**settings)
