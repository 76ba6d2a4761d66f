"""A three-layer perceptron in ttnn that misses its accuracy target: `sfpusim explain examples/mlp.py` says why."""

import torch
import ttnn
from torch.nn.functional import gelu


def upload(tensor: torch.Tensor) -> ttnn.Tensor:
    return ttnn.from_torch(tensor, layout=ttnn.TILE_LAYOUT, device=device)


def config(fidelity: ttnn.MathFidelity) -> ttnn.WormholeComputeKernelConfig:
    return ttnn.WormholeComputeKernelConfig(math_fidelity=fidelity, math_approx_mode=False, fp32_dest_acc_en=True)


torch.manual_seed(0)
x = torch.randn(32, 64).bfloat16()
w1, w2, w3 = ((torch.randn(64, 64) / 8).bfloat16() for _ in range(3))
reference = gelu(gelu(x.double() @ w1.double()) @ w2.double()) @ w3.double()

device = ttnn.open_device(device_id=0)
precise, quick = config(ttnn.MathFidelity.HiFi4), config(ttnn.MathFidelity.LoFi)
h = ttnn.gelu(ttnn.matmul(upload(x), upload(w1), compute_kernel_config=precise))
h = ttnn.gelu(ttnn.matmul(h, upload(w2), compute_kernel_config=quick))
y = ttnn.matmul(h, upload(w3), compute_kernel_config=precise)
result = ttnn.to_torch(y).double()
ttnn.close_device(device)

error = ((result - reference).norm() / reference.norm()).item()
assert error < 0.01, f"relative error {error:.4g}"
