"""The card's cycles beside measurements from silicon. docs/timing.md has the results and the sources.

sfpusim card --arch n300 -- python bench/card_cycles.py [noc] [matmul] [ops]
"""

import argparse
import ctypes
import json
import os

os.environ["SFPUSIM_CYCLES"] = "1"

import torch
import ttnn

# Cycles for 64 and 2,048 bytes, from tt-metal's noc_latencies.yaml at 54b95585.
NOC = {
    ("read", "L1", 1): {"wormhole": (293, 366), "blackhole": (373, 414)},
    ("read", "L1", 64): {"wormhole": (1874, 4939), "blackhole": (2558, 2594)},
    ("write", "L1", 1): {"wormhole": (293, 375), "blackhole": (358, 403)},
    ("write", "L1", 64): {"wormhole": (1684, 4611), "blackhole": (1811, 2541)},
    ("read", "DRAM", 1): {"wormhole": (397, 478), "blackhole": (481, 538)},
    ("read", "DRAM", 64): {"wormhole": (1745, 6266), "blackhole": (1874, 3602)},
}

# Microseconds on 8x8 Wormhole cores, from tt-metal's GEMM_FLOPS.md at a950cbd0.
MATMUL_SETTINGS = (("bfloat16", "HiFi4"), ("bfloat16", "HiFi2"), ("bfloat8_b", "LoFi"))
MATMULS = {
    (1024, 1024, 1024): (46.30, 36.85, 23.44),
    (1024, 2048, 2048): (169.6, 120.2, 65.99),
    (2048, 2048, 2048): (326.5, 218.2, 119.7),
    (4096, 4096, 4096): (2720, 1983, 999.8),
}

# In the measured kernels the size is a constant, which leaves only the code for a single packet.
TRANSFERS = """
#include "api/dataflow/dataflow_api.h"
void kernel_main() {
    const uint32_t count = get_arg_val<uint32_t>(0), size = get_arg_val<uint32_t>(1), here = get_arg_val<uint32_t>(2);
    const uint64_t there = THERE;
    for (uint32_t i = 0; i < count; ++i) TRANSFER;
    BARRIER();
}
"""


def cycles_of(device, work):
    card = ctypes.CDLL(os.environ["TT_METAL_SIMULATOR"])
    card.sfpusim_card_report.restype = ctypes.c_char_p
    ttnn.synchronize_device(device)
    card.sfpusim_card_report()
    work()
    ttnn.synchronize_device(device)
    return json.loads(card.sfpusim_card_report())


def show(name, measured, report):
    model = report["cycles"]
    print(f"{name:52}{measured:11,.0f}{model:11,}{model / measured - 1:+7.0%}  {report['bound']}", flush=True)


def tensor(device, shape, dtype, memory=ttnn.DRAM_MEMORY_CONFIG):
    ones = torch.ones(shape, dtype=torch.bfloat16)
    return ttnn.from_torch(ones, getattr(ttnn, dtype), layout=ttnn.TILE_LAYOUT, device=device, memory_config=memory)


def transfer_program(kind, memory, arguments):
    source = TRANSFERS.replace("BARRIER", f"noc_async_{kind}_barrier")
    ends = "there, here" if kind == "read" else "here, there"
    source = source.replace("TRANSFER", f"noc_async_{kind}<2048>({ends}, size)")
    l1 = "get_noc_addr(get_arg_val<uint32_t>(3), get_arg_val<uint32_t>(4), here)"
    source = source.replace("THERE", l1 if memory == "L1" else "get_noc_addr_from_bank_id<true>(0, here)")
    core = ttnn.CoreCoord(0, 0)
    per_core = ttnn.RuntimeArgs()
    per_core[0][0] = arguments
    kernel = ttnn.KernelDescriptor(
        kernel_source=source,
        source_type=ttnn.KernelDescriptor.SourceType.SOURCE_CODE,
        core_ranges=ttnn.CoreRangeSet([ttnn.CoreRange(core, core)]),
        runtime_args=per_core,
        config=ttnn.ReaderConfigDescriptor() if kind == "read" else ttnn.WriterConfigDescriptor(),
    )
    return ttnn.ProgramDescriptor(kernels=[kernel], semaphores=[], cbs=[])


def noc(device, chip):
    """The measurements time only the loop and its barrier, so the same kernel with no transfers is taken off."""
    room = tensor(device, (32, 32), "bfloat16", ttnn.L1_MEMORY_CONFIG)
    far = device.worker_core_from_logical_core(ttnn.CoreCoord(1, 1))

    def run(kind, memory, count, size):
        program = transfer_program(kind, memory, [count, size, room.buffer_address(), far.x, far.y])
        return cycles_of(device, lambda: ttnn.generic_op([room, room], program))

    for (kind, memory, count), figures in NOC.items():
        for size, measured in zip((64, 2048), figures[chip], strict=True):
            report = run(kind, memory, count, size)
            report["cycles"] -= run(kind, memory, 0, size)["cycles"]
            show(f"{count} x {size} B, {kind}, {memory}", measured, report)


def matmul_cycles(device, shape, dtype, fidelity):
    m, k, n = shape
    sharded = m < 4096
    block = m // 256 if sharded else m // 512
    width = n // 256 if sharded else n // 512
    memory = ttnn.DRAM_MEMORY_CONFIG
    if sharded:
        memory = ttnn.create_sharded_memory_config((m, k), ttnn.CoreGrid(x=8, y=8), ttnn.ShardStrategy.BLOCK)
    a, b = tensor(device, (m, k), dtype, memory), tensor(device, (k, n), dtype)
    options = {
        "program_config": ttnn.MatmulMultiCoreReuseMultiCastProgramConfig(
            compute_with_storage_grid_size=(8, 8),
            in0_block_w=k // 256,
            out_subblock_h=1 if sharded else 4,
            out_subblock_w=width if sharded else 2,
            out_block_h=block,
            out_block_w=width,
            per_core_M=m // 256,
            per_core_N=n // 256,
            transpose_mcast=False,
        ),
        "memory_config": ttnn.L1_BLOCK_SHARDED_MEMORY_CONFIG if sharded else memory,
        "compute_kernel_config": ttnn.WormholeComputeKernelConfig(
            math_fidelity=getattr(ttnn.MathFidelity, fidelity), math_approx_mode=True, packer_l1_acc=True
        ),
    }
    return cycles_of(device, lambda: ttnn.matmul(a, b, **options))


def matmul(device, chip, largest):
    for shape, figures in MATMULS.items():
        if chip != "wormhole" or max(shape) > largest:
            continue
        for (dtype, fidelity), micro in zip(MATMUL_SETTINGS, figures, strict=True):
            show(f"matmul {shape}, {dtype}, {fidelity}", 1000 * micro, matmul_cycles(device, shape, dtype, fidelity))


def gelu_bw(device, shape, dtype):
    x = tensor(device, shape, dtype)
    return cycles_of(device, lambda: ttnn.gelu_bw(x, x, variant=ttnn.GeluVariant.Tanh))


def to_sharded(device, dtype):
    x = tensor(device, (2048, 4608), dtype)
    memory = ttnn.create_sharded_memory_config((2048, 4608), ttnn.CoreGrid(x=8, y=8), ttnn.ShardStrategy.BLOCK)
    return cycles_of(device, lambda: ttnn.interleaved_to_sharded(x, memory))


def neg(device, dtype):
    x = tensor(device, (8192, 8192), dtype)
    return cycles_of(device, lambda: ttnn.neg(x))


def ops(device, chip):
    """The numbers are those of tt-metal's issues and pull requests."""
    if chip == "wormhole":
        for shape, nano in {(32, 32): 12613, (64, 128): 13437, (1024, 1024): 172646}.items():
            show(f"gelu_bw {shape}, bfloat16, #49498", nano, gelu_bw(device, shape, "bfloat16"))
        for dtype, nano in {"float32": 137986, "bfloat16": 74224, "bfloat8_b": 51907, "bfloat4_b": 43149}.items():
            show(f"interleaved_to_sharded, {dtype}, #6729", nano, to_sharded(device, dtype))
        return
    for tiles, nano in {64: 6811, 256: 17885, 1024: 48540}.items():
        show(f"gelu_bw, {tiles} tiles, float32, #54397", 1.35 * nano, gelu_bw(device, (tiles, 1024), "float32"))
    for dtype, tile_bytes, rate in (("bfloat8_b", 1088, 411), ("bfloat4_b", 576, 289)):
        show(f"neg (8192, 8192), {dtype}, #55898", 1.35 * 2 * 65536 * tile_bytes / rate, neg(device, dtype))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["noc", "matmul", "ops"])
    parser.add_argument("--largest", type=int, default=4096, help="the largest side of a matmul")
    options = parser.parse_args()
    device = ttnn.open_device(device_id=0)
    chip = ttnn.get_arch_name().partition("_")[0]
    print(f"{chip:52}{'measured':>11}{'model':>11}{'error':>7}  bound by")
    parts = {"noc": noc, "matmul": lambda *where: matmul(*where, options.largest), "ops": ops}
    for part in options.parts:
        parts[part](device, chip)
    ttnn.close_device(device)


if __name__ == "__main__":
    main()
