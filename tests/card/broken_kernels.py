"""Kernels that no card could finish, each followed by an op that must still work. test_plugin.py runs this."""

import pytest
import torch
import ttnn

MOVER = """#include "api/dataflow/dataflow_api.h"
void kernel_main() {{
    {}
}}
"""
COMPUTE = """#include "api/compute/common.h"
void kernel_main() {{
    MATH(({}));
}}
"""
KERNELS = {
    "deadlock": (MOVER.format("cb_wait_front(0, 1);"), ttnn.ReaderConfigDescriptor),
    "address": (MOVER.format("*reinterpret_cast<volatile int*>(0x7654320) = 1;"), ttnn.WriterConfigDescriptor),
    "opcode": (COMPUTE.format("ckernel::instrn_buffer[0] = 0xfe000000"), ttnn.ComputeConfigDescriptor),
}


@pytest.fixture(scope="module")
def device():
    device = ttnn.open_device(device_id=0)
    yield device
    ttnn.close_device(device)


@pytest.mark.parametrize("broken", [True, False], ids=["broken", "after"])
@pytest.mark.parametrize("name", KERNELS)
def test_kernel(device, name, broken):
    values = -torch.ones(32, 64).bfloat16()
    x = ttnn.from_torch(values, layout=ttnn.TILE_LAYOUT, device=device)
    if not broken:
        assert (ttnn.to_torch(ttnn.abs(x)) == 1).all()
        return
    cores = ttnn.CoreRangeSet([ttnn.CoreRange(ttnn.CoreCoord(1, 2), ttnn.CoreCoord(1, 2))])
    page = ttnn.CBFormatDescriptor(buffer_index=0, data_format=ttnn.bfloat16, page_size=2048)
    source, config = KERNELS[name]
    kernel = ttnn.KernelDescriptor(
        kernel_source=source,
        source_type=ttnn.KernelDescriptor.SourceType.SOURCE_CODE,
        core_ranges=cores,
        config=config(),
    )
    buffer = ttnn.CBDescriptor(total_size=2048, core_ranges=cores, format_descriptors=[page])
    ttnn.generic_op([x, x], ttnn.ProgramDescriptor(kernels=[kernel], semaphores=[], cbs=[buffer]))
