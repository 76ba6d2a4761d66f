"""Kernels that only move data, beside measurements from silicon. bench/card_cycles.py runs them."""

import random
import statistics
from collections.abc import Iterator
from typing import Any

import ttnn
from card_figures import Figure, cycles_of, tensor

# Cycles for 64 and 2,048 bytes, from tt-metal's noc_latencies.yaml at 54b95585.
NOC = {
    ("read", "L1", 1): {"wormhole": (293, 366), "blackhole": (373, 414)},
    ("read", "L1", 64): {"wormhole": (1874, 4939), "blackhole": (2558, 2594)},
    ("write", "L1", 1): {"wormhole": (293, 375), "blackhole": (358, 403)},
    ("write", "L1", 64): {"wormhole": (1684, 4611), "blackhole": (1811, 2541)},
    ("read", "DRAM", 1): {"wormhole": (397, 478), "blackhole": (481, 538)},
    ("read", "DRAM", 64): {"wormhole": (1745, 6266), "blackhole": (1874, 3602)},
}

# As in the measured kernels, the count, the size and the address are constants. The argument picks one loop, or none.
LOOPS = """
#include "api/dataflow/dataflow_api.h"
constexpr uint32_t here = get_compile_time_arg_val(0);
template <uint32_t count, uint32_t size>
__attribute__((noipa)) void transfers(uint64_t there) {
    for (uint32_t i = 0; i < count; ++i) noc_async_KIND(ENDS, size);
    noc_async_KIND_barrier();
}
void kernel_main() {
    const uint64_t l1 = get_noc_addr(get_arg_val<uint32_t>(1), get_arg_val<uint32_t>(2), here);
    const uint64_t there = get_arg_val<uint32_t>(3) ? get_noc_addr_from_bank_id<true>(0, here) : l1;
    const uint32_t loop = get_arg_val<uint32_t>(0);
    if (loop & 1) transfers<1, 64>(there);
    if (loop & 2) transfers<1, 2048>(there);
    if (loop & 4) transfers<64, 64>(there);
    if (loop & 8) transfers<64, 2048>(there);
}
"""

# GB/s of cores that each move 1 MiB, by their number and place and the NoC. Wormhole's are from DRAMTile/README.md of
# the ISA documentation, and Blackhole's from tt-metal's #47885.
STREAMS = {
    "wormhole": {
        ("read", 12, "best", 0): 265.5,
        ("read", 12, "random", 0): 189.8,
        ("read", 12, "random", 1): 82.1,
        ("read", 48, "random", 0): 200.3,
        ("read", 48, "random", 1): 78.2,
        ("write", 12, "random", 0): 56.5,
        ("write", 12, "random", 1): 154.5,
        ("write", 48, "random", 0): 52.3,
        ("write", 48, "random", 1): 133.7,
    },
    "blackhole": {("read", 8, "first", 0): 344, ("read", 8, "best", 0): 500},
}

STREAM = """
#include "api/dataflow/dataflow_api.h"
constexpr uint32_t here = get_compile_time_arg_val(0);
void kernel_main() {
    uint64_t there = get_noc_addr_from_bank_id<true>(get_arg_val<uint32_t>(0), 1 << 26);
    for (uint32_t left = 1 << 20; left != 0; left -= NOC_MAX_BURST_SIZE, there += NOC_MAX_BURST_SIZE)
        noc_async_KIND(ENDS, NOC_MAX_BURST_SIZE);
    noc_async_KIND_barrier();
}
"""

Core = tuple[int, int]


def _cycles(device: Any, source: str, kind: str, noc: int, arguments: dict[Core, list[int]]) -> int:
    room = tensor(device, (256, 32 * 130), "float32", ttnn.L1_MEMORY_CONFIG)  # 16 KiB or more of every core.
    per_core = ttnn.RuntimeArgs()
    for (x, y), own in arguments.items():
        per_core[x][y] = own
    cores = [ttnn.CoreCoord(*core) for core in arguments]
    processor = ttnn.DataMovementProcessor.RISCV_1 if kind == "read" else ttnn.DataMovementProcessor.RISCV_0
    kernel = ttnn.KernelDescriptor(
        kernel_source=source.replace("KIND", kind).replace("ENDS", "there, here" if kind == "read" else "here, there"),
        source_type=ttnn.KernelDescriptor.SourceType.SOURCE_CODE,
        core_ranges=ttnn.CoreRangeSet([ttnn.CoreRange(core, core) for core in cores]),
        compile_time_args=[room.buffer_address()],
        runtime_args=per_core,
        config=ttnn.DataMovementConfigDescriptor(processor, (ttnn.NOC.NOC_0, ttnn.NOC.NOC_1)[noc]),
    )
    program = ttnn.ProgramDescriptor(kernels=[kernel], semaphores=[], cbs=[])
    return cycles_of(device, lambda: ttnn.generic_op([room, room], program))["cycles"]


def noc(device: Any, chip: str) -> Iterator[Figure]:
    """The measurements time only the loop and its barrier, so the same kernel with no loop is taken off."""
    far = device.worker_core_from_logical_core(ttnn.CoreCoord(1, 1))

    def cycles(kind: str, memory: str, loop: int) -> int:
        return _cycles(device, LOOPS, kind, int(kind == "read"), {(0, 0): [loop, far.x, far.y, int(memory == "DRAM")]})

    for (kind, memory, count), figures in NOC.items():
        for large, size in enumerate((64, 2048)):
            model = cycles(kind, memory, 1 << 2 * (count > 1) + large) - cycles(kind, memory, 0)
            yield Figure(f"{count} x {size} B, {kind}, {memory}", figures[chip][large], model)


def _placements(device: Any, count: int, place: str) -> list[list[Core]]:
    if place == "best":
        best = ttnn.device.get_optimal_dram_bank_to_logical_worker_assignment(device, ttnn.NOC.NOC_0)
        return [[(core.x, core.y) for core in best]]
    grid = device.compute_with_storage_grid_size()
    cores = [(x, y) for y in range(grid.y) for x in range(grid.x)]
    return [cores[:count]] if place == "first" else [random.Random(seed).sample(cores, count) for seed in range(15)]


def dram(device: Any, chip: str) -> Iterator[Figure]:
    """The random places that were measured are not published, so the model's figure is the median of fifteen."""
    banks, clock = {"wormhole": (12, 1.0), "blackhole": (8, 1.35)}[chip]
    for (kind, count, place, on_noc), rate in STREAMS[chip].items():
        runs = [
            _cycles(device, STREAM, kind, on_noc, {core: [i % banks] for i, core in enumerate(cores)})
            for cores in _placements(device, count, place)
        ]
        spread = f"{min(runs):,} to {max(runs):,}" if len(runs) > 1 else ""
        name = f"{count} cores {kind} DRAM, {place} places, NoC {on_noc}"
        yield Figure(name, count * 2**20 / rate * clock, statistics.median(runs), spread)
