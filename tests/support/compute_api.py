"""The unary ops of ttnn 0.81.1's compute API. As a program under the card, it runs some on 65,536 inputs.

    python compute_api.py FOLDER NAME...

Ops with the same dtypes share one build of ttnn's own unary kernel, in which a run-time argument chooses the op.
"""

import itertools
import re
import sys
from pathlib import Path

import numpy as np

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

# Their init seeds the generator, so it runs only before the first tile.
RANDOM = {
    "rand": ("rand_tile_init(7)", f"rand_tile(0, {HALF}, {TWO})"),
    "dropout": ("dropout_kernel_init(7)", f"dropout_tile(0, 0x20000000u, {TWO})"),
    "stochastic_round": ("rand_tile_init(7)", "stochastic_round_tile(0)"),
}
OPS |= RANDOM

# The dtypes of the operand and the result, where they are not bfloat16.
DTYPES = {"stochastic_round": ("float32", "float32"), "rand": ("float32", "float32")}
FORMATS = {
    "bfloat16": "Float16_b",
    "float32": "Float32",
    "int32": "Int32",
    "uint32": "UInt32",
    "uint16": "UInt16",
    "bfloat8_b": "Bfp8_b",
    "bfloat4_b": "Bfp4_b",
}
TILE_BYTES = {"bfloat16": 2048, "uint16": 2048, "bfloat8_b": 1088, "bfloat4_b": 576}


def add_integer_op(dtypes, name, call, init=None):
    for dtype in dtypes.split():
        texts = (f"{init or name + '_tile_init'}()", call)
        OPS[f"{name}_{dtype}"] = tuple(text.format(name=name, dtype=dtype, format=FORMATS[dtype]) for text in texts)
        DTYPES[f"{name}_{dtype}"] = (dtype, dtype)


INTEGERS = "int32 uint32 uint16"
for name in ("abs", "gez", "gtz", "lez", "ltz", "negative", "relu"):
    add_integer_op("int32", name, "{name}_tile_{dtype}(0)")
for name in ("eq", "ne", "gt", "ge", "lt", "le"):
    add_integer_op("int32", f"unary_{name}", "{name}_tile_{dtype}(0, -300)")
for name in ("eqz", "nez"):
    add_integer_op(INTEGERS, name, "{name}_tile_{dtype}(0)")
for name in ("relu_min", "relu_max"):
    add_integer_op(INTEGERS, name, "{name}_tile_{dtype}(0, 300)")
for name in ("bitwise_and", "bitwise_or", "bitwise_xor", "left_shift", "right_shift"):
    add_integer_op(INTEGERS, name, "{name}_tile<DataFormat::{format}>(0, 5)")
for name in ("unary_max", "unary_min"):
    add_integer_op("int32 uint32", name, "{name}_{dtype}_tile(0, 300)", "{name}_{dtype}_tile_init")
for name in ("add_unary", "sub_unary"):
    add_integer_op("int32", name, "{name}_tile_{dtype}(0, 300)", "binop_with_scalar_tile_init")
for name in ("sum_col", "sum_row"):
    add_integer_op("int32", name, f"sfpu_sum_int_{name[4:]}(0)", "sfpu_sum_int_init")
add_integer_op(INTEGERS, "fill", "fill_tile_int<DataFormat::{format}>(0, 300)")
add_integer_op(INTEGERS, "logical_not", "logical_not_tile<DataFormat::{format}>(0)")
add_integer_op("int32", "bitwise_not", "bitwise_not_tile(0)")
add_integer_op("int32", "clamp", "clamp_tile_int32(0, -300, 70000)")
add_integer_op("int32", "rsub_unary", "rsub_unary_int32_tile(0, 300)", "rsub_unary_int32_tile_init")
add_integer_op("int32", "signbit", "signbit_tile_int32(0)", "signbit_tile_int32_init")
add_integer_op("uint32", "identity", "identity_tile_uint32(0)")
add_integer_op("uint32", "remainder", "remainder_tile_uint32(0, 300)", "remainder_tile_uint32_init")

for pair in itertools.permutations(FORMATS, 2):
    # Between other float dtypes the call is empty, and the packer converts.
    if "int" in "".join(pair) or pair == ("float32", "bfloat16"):
        formats = ", ".join(f"(uint32_t)DataFormat::{FORMATS[dtype]}" for dtype in pair)
        OPS["_to_".join(pair)] = (f"typecast_tile_init<{formats}>()", f"typecast_tile<{formats}>(0)")
        DTYPES["_to_".join(pair)] = pair


def dtypes_of(name):
    return DTYPES.get(name, ("bfloat16", "bfloat16"))


def operand(dtype):
    """Every 16-bit input. Of a wider dtype: every upper half, the edges, and small values."""
    every = np.arange(65536, dtype=np.uint32)
    words = every << 16
    if dtype == "uint16":
        words = every
    elif dtype in ("bfloat8_b", "bfloat4_b"):
        words = ((every - 30000.0) ** 3 / 2**28).astype(np.float32).view(np.uint32)
    elif dtype != "bfloat16":
        words |= np.random.default_rng(0).integers(0, 65536, 65536, dtype=np.uint32) * (every % 4 != 0)
        words[1::64] = np.arange(-512, 512).astype(np.uint32)
    return words.view(np.int32 if "int" in dtype else np.float32).reshape(256, 256)


KERNELS = "ttnn/cpp/ttnn/operations/eltwise/unary/device/kernels"
BATCH = 10


def compute_source(root, names):
    api = root / "tt_metal/hw/inc/api/compute"
    called = {re.match(r"\w+", code)[0] for name in names for code in OPS[name]}
    headers = [api / "compute_kernel_api.h"]
    for header in sorted(api.glob("eltwise_unary/*.h")):
        if called & set(re.findall(r"void\s+(\w+)\(", header.read_text())) and header.name != "reverseops.h":
            headers.append(header)
    codes = [("if (i == 0) " if name in RANDOM else "") + "; ".join(OPS[name]) for name in names]
    cases = "".join(f"case {i}: {code}; break; " for i, code in enumerate(codes))
    return "\n".join(
        [
            '#include "api/compute/common.h"',
            *(f'#include "{header.relative_to(api.parents[1])}"' for header in headers),
            f"#define SFPU_OP_CHAIN_0 switch (get_arg_val<uint32_t>(1)) {{ {cases} }}",
            f'#include "{root / KERNELS}/compute/eltwise_sfpu.cpp"',
        ]
    )


def run_on_card(folder, names, device):
    """They have the same dtypes. Each result is saved as 32-bit words."""
    import torch
    import ttnn

    def uploaded(dtype):
        values = torch.from_numpy(operand(dtype))
        if dtype == "bfloat16":
            values = (values.view(torch.int32) >> 16).to(torch.int16).view(torch.bfloat16)
        return ttnn.from_torch(values, getattr(ttnn, dtype), layout=ttnn.TILE_LAYOUT, device=device)

    root = Path(ttnn.__file__).parent
    dtypes = dtypes_of(names[0])
    x, y = map(uploaded, dtypes)
    core = ttnn.CoreCoord(0, 0)
    cores = ttnn.CoreRangeSet([ttnn.CoreRange(core, core)])
    buffers = [
        ttnn.CBDescriptor(
            total_size=2 * size,
            core_ranges=cores,
            format_descriptors=[ttnn.CBFormatDescriptor(buffer_index=i, data_format=tensor.dtype, page_size=size)],
        )
        for i, tensor, size in zip((0, 2), (x, y), (TILE_BYTES.get(dtype, 4096) for dtype in dtypes), strict=True)
    ]
    config = ttnn.ComputeConfigDescriptor(math_approx_mode=False, fp32_dest_acc_en="32" in "".join(dtypes))
    if dtypes[0] == "float32":
        config.unpack_to_dest_mode = [ttnn.UnpackToDestMode.UnpackToDestFp32] + [ttnn.UnpackToDestMode.Default] * 63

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

    macro = dtypes[0].upper() if "32" in dtypes[0] else "FLOAT"
    inline = {"source_type": ttnn.KernelDescriptor.SourceType.SOURCE_CODE, "defines": [(f"INP_{macro}", "1")]}
    for first in range(0, len(names), BATCH):
        batch = names[first : first + BATCH]
        source = compute_source(root, batch)
        for index, name in enumerate(batch):
            kernels = [
                mover("reader", ttnn.ReaderConfigDescriptor(), [], x),
                mover("writer", ttnn.WriterConfigDescriptor(), [2], y),
                kernel(source, config, [], [64, index], **inline),
            ]
            ttnn.generic_op([x, y], ttnn.ProgramDescriptor(kernels=kernels, semaphores=[], cbs=buffers))
            values = ttnn.to_torch(y)
            if values.dtype == torch.bfloat16:
                values = values.view(torch.int16).to(torch.int32) << 16
            values = values if values.is_floating_point() else values.to(torch.int32)
            np.save(folder / f"{name}.npy", values.numpy().view(np.uint32))


def main(folder, *names):
    import ttnn

    device = ttnn.open_device(device_id=0)
    for _, alike in itertools.groupby(sorted(names, key=dtypes_of), dtypes_of):
        run_on_card(Path(folder), list(alike), device)
    ttnn.close_device(device)


if __name__ == "__main__":
    main(*sys.argv[1:])
