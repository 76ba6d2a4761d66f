"""The unary ops of ttnn 0.81.1's compute API. As a program under the card, it runs some on every 16-bit input.

    python compute_api.py FOLDER NAME...

A batch of ops shares one build of ttnn's own unary kernel, in which a run-time argument chooses the op.
"""

import sys
from pathlib import Path

HALF, ONE, TWO, TWENTY = "0x3f000000u", "0x3f800000u", "0x40000000u", "0x41a00000u"

PLAIN = """abs acos acosh alt_complex_rotate90 asin asinh atan atanh cbrt cos cosh digamma eqz erf erfc erfinv exp exp2
expm1 gelu gelu_derivative gelu_tanh gez gtz hardmish hardsigmoid i0 i1 identity isfinite isinf isnan isneginf isposinf
lez lgamma_stirling log log1p ltz negative nez recip relu rsqrt sigmoid sign signbit silu sin sinh softsign sqrt square
tan tanh tanh_derivative tanhshrink tiled_prod"""
WITH_ARGUMENTS = {
    **dict.fromkeys(["elu", "fill", "hardshrink", "heaviside", "leaky_relu", "prelu", "relu_min", "softshrink"], HALF),
    **dict.fromkeys(["log_with_base", "power", "rdiv", "relu_max", "rpow", "rsub"], TWO),
    **{f"unary_{name}": HALF for name in ("eq", "ne", "gt", "ge", "lt", "le", "max", "min")},
    **dict.fromkeys(["clamp", "hardtanh", "selu", "threshold", "xielu"], f"{HALF}, {TWO}"),
    **dict.fromkeys(["celu", "softcap"], f"{TWO}, {HALF}"),
    "fill": "0.5f",
    "polygamma": f"{ONE}, {ONE}",
    "power_iterative": "3",
    "softplus": f"{ONE}, {ONE}, {TWENTY}",
}
OPS = {name: (f"{name}_tile_init()", f"{name}_tile(0)") for name in PLAIN.split()}
OPS |= {name: (f"{name}_tile_init()", f"{name}_tile(0, {more})") for name, more in WITH_ARGUMENTS.items()}
OPS |= {name: ("rounding_op_tile_init()", f"{name}_tile(0)") for name in ("ceil", "floor", "frac", "trunc")}
OPS |= {name: (f"{name}_tile_init({TWO}, {HALF})", f"{name}_tile(0)") for name in ("fmod", "remainder")}
OPS |= {
    f"{name}_unary": ("binop_with_scalar_tile_init()", f"{name}_unary_tile(0, 0x3fa66666u)")
    for name in ("add", "sub", "mul", "div", "rsub")
}
OPS |= {
    "round": ("rounding_op_tile_init()", "round_tile(0, 1)"),
    "fill_bitcast": ("fill_tile_init()", f"fill_tile_bitcast(0, {HALF})"),
    "logical_not": ("logical_not_tile_init()", "logical_not_tile<DataFormat::Float16_b>(0)"),
    "mish": ("mish_tile_init<false>()", "mish_tile<false>(0)"),
    "exp_approx": ("exp_tile_init<true>()", "exp_tile<true>(0)"),
    "gelu_accurate": ("gelu_tile_init<false>()", "gelu_tile<false>(0)"),
}
BLACKHOLE_ONLY = {"softcap"}

KERNELS = "ttnn/cpp/ttnn/operations/eltwise/unary/device/kernels"
BATCH = 10


def compute_source(root, names):
    import re

    api = root / "tt_metal/hw/inc/api/compute"
    called = {re.match(r"\w+", code)[0] for name in names for code in OPS[name]}
    headers = [api / "compute_kernel_api.h"]
    for header in sorted(api.glob("eltwise_unary/*.h")):
        if called & set(re.findall(r"void\s+(\w+)\(", header.read_text())) and header.name != "reverseops.h":
            headers.append(header)
    cases = "".join(f"case {i}: {'; '.join(OPS[name])}; break; " for i, name in enumerate(names))
    return "\n".join(
        [
            '#include "api/compute/common.h"',
            *(f'#include "{header.relative_to(api.parents[1])}"' for header in headers),
            f"#define SFPU_OP_CHAIN_0 switch (get_arg_val<uint32_t>(1)) {{ {cases} }}",
            f'#include "{root / KERNELS}/compute/eltwise_sfpu.cpp"',
        ]
    )


def run_on_card(folder, names):
    import numpy as np
    import torch
    import ttnn

    root = Path(ttnn.__file__).parent
    device = ttnn.open_device(device_id=0)
    every = torch.from_numpy(np.arange(65536, dtype=np.uint16).view(np.int16)).view(torch.bfloat16).reshape(256, 256)
    x = ttnn.from_torch(every, layout=ttnn.TILE_LAYOUT, device=device)
    y = ttnn.from_torch(every, layout=ttnn.TILE_LAYOUT, device=device)
    core = ttnn.CoreCoord(0, 0)
    cores = ttnn.CoreRangeSet([ttnn.CoreRange(core, core)])
    buffers = [
        ttnn.CBDescriptor(
            total_size=4096,
            core_ranges=cores,
            format_descriptors=[ttnn.CBFormatDescriptor(buffer_index=i, data_format=ttnn.bfloat16, page_size=2048)],
        )
        for i in (0, 2)
    ]

    def kernel(source, config, compiled, arguments, **more):
        given = ttnn.RuntimeArgs()
        given[0][0] = arguments
        return ttnn.KernelDescriptor(
            kernel_source=source,
            core_ranges=cores,
            compile_time_args=compiled,
            runtime_args=given,
            config=config,
            **more,
        )

    def mover(name, config, before, tensor):
        compiled = before + ttnn.TensorAccessorArgs(tensor).get_compile_time_args()
        source = f"{KERNELS}/dataflow/{name}_unary_interleaved_start_id.cpp"
        return kernel(source, config, compiled, [tensor.buffer_address(), 64, 0])

    inline = {"source_type": ttnn.KernelDescriptor.SourceType.SOURCE_CODE, "defines": [("INP_FLOAT", "1")]}
    for first in range(0, len(names), BATCH):
        batch = names[first : first + BATCH]
        source = compute_source(root, batch)
        for index, name in enumerate(batch):
            kernels = [
                mover("reader", ttnn.ReaderConfigDescriptor(), [], x),
                mover("writer", ttnn.WriterConfigDescriptor(), [2], y),
                kernel(source, ttnn.ComputeConfigDescriptor(math_approx_mode=False), [], [64, index], **inline),
            ]
            ttnn.generic_op([x, y], ttnn.ProgramDescriptor(kernels=kernels, semaphores=[], cbs=buffers))
            np.save(folder / f"{name}.npy", ttnn.to_torch(y).view(torch.int16).numpy().view(np.uint16))
    ttnn.close_device(device)


if __name__ == "__main__":
    run_on_card(Path(sys.argv[1]), sys.argv[2:])
