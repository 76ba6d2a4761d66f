"""The card's cycles beside measurements from silicon. docs/timing.md has the results and the sources.

sfpusim card --arch n150 -- python bench/card_cycles.py [PART...]
sfpusim card --arch blackhole -- python bench/card_cycles.py [PART...]
"""

import argparse
import functools
import os
from collections.abc import Callable, Iterator
from typing import Any

import ttnn
from card_figures import Figure, cycles_of, tensor
from card_transfers import dram, noc

# Microseconds, from tt-metal's GEMM_FLOPS.md: Wormhole's at a950cbd0, and Blackhole's at 09a6ed09.
WORMHOLE_SETTINGS = (("bfloat16", "HiFi4"), ("bfloat16", "HiFi2"), ("bfloat8_b", "LoFi"))
WORMHOLE_MATMULS = {
    (1024, 1024, 1024): (46.30, 36.85, 23.44),
    (1024, 2048, 2048): (169.6, 120.2, 65.99),
    (2048, 2048, 2048): (326.5, 218.2, 119.7),
    (4096, 4096, 4096): (2720, 1983, 999.8),
}
BLACKHOLE_MATMULS = {
    (1280, 3328, 3328): 68.6,
    (2560, 3328, 3328): 117.5,
    (2560, 4992, 4992): 237.6,
    (3840, 4992, 4992): 340.5,
}

# The launches of each, and millions of cycles of all the math processors in bfloat16 and float32.
COMPOSITES = {
    ("reciprocal_bw", 2, "#53888"): (11, {"wormhole": (10.82, 23.29), "blackhole": (8.65, 14.06)}),
    ("erf_bw", 2, "#53887"): (5, {"wormhole": (4.44, 9.28), "blackhole": (3.76, 5.89)}),
    ("logaddexp_bw", 3, "#53877"): (10, {"wormhole": (9.36, 20.98), "blackhole": (6.39, 13.57)}),
}


def timed(device: Any, name: str, nanoseconds: float, work: Callable[[], object]) -> Figure:
    report = cycles_of(device, work)
    return Figure(name, nanoseconds * report["timing"]["clock_ghz"], report["cycles"], f"bound by {report['bound']}")


def block_sharded(shape: tuple[int, int]) -> Any:
    return ttnn.create_sharded_memory_config(shape, ttnn.CoreGrid(x=8, y=8), ttnn.ShardStrategy.BLOCK)


def one_matmul(device: Any, chip: str, shape: tuple[int, int, int], dtype: str, fidelity: str) -> Callable[[], object]:
    """With the blocks of tt-metal's test_matmul_2d_host_perf."""
    m, k, n = shape
    columns, rows = (8, 8) if chip == "wormhole" else (13, 10)
    sharded = chip == "wormhole" and m < 4096
    blocks = 2 if m == 4096 else 1
    height, width = m // 32 // rows, n // 32 // columns
    a = tensor(device, (m, k), dtype, block_sharded((m, k)) if sharded else ttnn.DRAM_MEMORY_CONFIG)
    b = tensor(device, (k, n), dtype)
    config = ttnn.MatmulMultiCoreReuseMultiCastProgramConfig(
        compute_with_storage_grid_size=(columns, rows),
        in0_block_w=k // 32 // columns,
        out_subblock_h=1 if sharded else 4,
        out_subblock_w=width if sharded else 2,
        out_block_h=height // blocks,
        out_block_w=width // blocks,
        per_core_M=height,
        per_core_N=width,
        transpose_mcast=False,
    )
    compute = ttnn.WormholeComputeKernelConfig(
        math_fidelity=getattr(ttnn.MathFidelity, fidelity), math_approx_mode=True, packer_l1_acc=True
    )
    memory = ttnn.L1_BLOCK_SHARDED_MEMORY_CONFIG if sharded else ttnn.DRAM_MEMORY_CONFIG
    return lambda: ttnn.matmul(a, b, program_config=config, memory_config=memory, compute_kernel_config=compute)


def matmul(device: Any, chip: str, largest: int) -> Iterator[Figure]:
    cases = [(shape, ("bfloat4_b", "LoFi"), micro) for shape, micro in BLACKHOLE_MATMULS.items()]
    if chip == "wormhole":
        rows = WORMHOLE_MATMULS.items()
        cases = [(shape, *case) for shape, times in rows for case in zip(WORMHOLE_SETTINGS, times, strict=True)]
    for shape, (dtype, fidelity), micro in cases:
        if max(shape) <= largest:
            name = f"matmul {shape}, {dtype}, {fidelity}"
            yield timed(device, name, 1000 * micro, one_matmul(device, chip, shape, dtype, fidelity))


def ops(device: Any, chip: str) -> Iterator[Figure]:
    """The numbers are those of tt-metal's issues and pull requests."""

    def gelu_bw(shape: tuple[int, int], dtype: str) -> Callable[[], object]:
        x = tensor(device, shape, dtype)
        return lambda: ttnn.gelu_bw(x, x, variant=ttnn.GeluVariant.Tanh)

    if chip == "wormhole":
        for shape, nano in {(32, 32): 12613, (64, 128): 13437, (1024, 1024): 172646}.items():
            yield timed(device, f"gelu_bw {shape}, bfloat16, #49498", nano, gelu_bw(shape, "bfloat16"))
        for dtype, nano in {"float32": 137986, "bfloat16": 74224, "bfloat8_b": 51907, "bfloat4_b": 43149}.items():
            x = tensor(device, (2048, 4608), dtype)
            work = functools.partial(ttnn.interleaved_to_sharded, x, block_sharded((2048, 4608)))
            yield timed(device, f"interleaved_to_sharded, {dtype}, #6729", nano, work)
        return
    for tiles, nano in {64: 6811, 256: 17885, 1024: 48540}.items():
        yield timed(device, f"gelu_bw, {tiles} tiles, float32, #54397", nano, gelu_bw((tiles, 1024), "float32"))
    for dtype, tile_bytes, rate in (("bfloat8_b", 1088, 411), ("bfloat4_b", 576, 289)):
        work = functools.partial(ttnn.neg, tensor(device, (8192, 8192), dtype))
        yield timed(device, f"neg (8192, 8192), {dtype}, #55898", 2 * 65536 * tile_bytes / rate, work)


def attention(device: Any, chip: str) -> Iterator[Figure]:
    if chip != "blackhole":
        return
    compute = ttnn.WormholeComputeKernelConfig(math_fidelity=ttnn.MathFidelity.HiFi2)
    query = tensor(device, (1, 8, 32, 128), "bfloat16")
    for dtype, micro in {"bfloat16": 748, "bfloat8_b": 416, "bfloat4_b": 327}.items():
        keys, values = (tensor(device, (8, 8, 8192, 128), dtype) for _ in range(2))
        decode = ttnn.transformer.scaled_dot_product_attention_decode
        work = functools.partial(decode, query, keys, values, cur_pos=[8191] * 8, compute_kernel_config=compute)
        yield timed(device, f"sdpa_decode, {dtype}, #57161", 1000 * micro, work)


def math_cycles(spans: list[list[Any]]) -> int:
    """From the start of each launch until each core's math processor has finished. Spans come core by core."""
    total = start = latest = 0
    ends: dict[tuple[int, int], int] = {}
    before = (0, 0)
    for x, y, track, _, _, end in [*spans, [-1, -1, "", "", 0, 0]]:
        if (y, x) < before:
            total += sum(each - start for each in ends.values())
            start, ends = latest, {}
        before, latest = (y, x), max(latest, end)
        if track in ("trisc1", "math thread"):
            ends[x, y] = max(end, ends.get((x, y), 0))
    return total


def composites(device: Any, chip: str) -> Iterator[Figure]:
    for (op, operands, source), (launches, figures) in COMPOSITES.items():
        for dtype, millions in zip(("bfloat16", "float32"), figures[chip], strict=True):
            tensors = [tensor(device, (1, 1, 512, 512), dtype) for _ in range(operands)]
            report = cycles_of(device, functools.partial(getattr(ttnn, op), *tensors))
            timing = report["timing"]
            remark = f"{timing['launches']} launches, where {launches} were measured"
            yield Figure(f"{op}, {dtype}, {source}", 1e6 * millions, math_cycles(timing["spans"]), remark)


def main() -> None:
    parts = {"noc": noc, "dram": dram, "matmul": matmul, "ops": ops, "attention": attention, "composites": composites}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=list(parts), metavar="PART", help=", ".join(parts))
    parser.add_argument("--largest", type=int, default=4992, help="the largest side of a matmul")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part {', '.join(sorted(unknown))}")
    parts["matmul"] = functools.partial(matmul, largest=options.largest)
    os.environ |= {"SFPUSIM_CYCLES": "1", "SFPUSIM_TIMELINE": str(int("composites" in options.parts))}
    device = ttnn.open_device(device_id=0)
    chip = ttnn.get_arch_name().partition("_")[0]
    print(f"{chip:52}{'measured':>11}{'model':>11}{'error':>7}")
    for part in options.parts:
        for name, measured, model, remark in parts[part](device, chip):
            print(f"{name:52}{measured:11,.0f}{model:11,.0f}{model / measured - 1:+7.0%}  {remark}", flush=True)
    ttnn.close_device(device)


if __name__ == "__main__":
    main()
