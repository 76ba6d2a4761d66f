"""Prints what finding the causes costs beside a plain run: CPU time, and peak memory.

Usage, in ttnn's interpreter: python explain_cost.py SFPUSIM [PROGRAM.py ...]
With no program it takes the planted ones, the model, and one network at three sizes. Run it twice, since the first
time compiles kernels.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

NETWORK = """
import torch, ttnn
torch.manual_seed(0)
device = ttnn.open_device(device_id=0)
up = lambda t: ttnn.from_torch(t.bfloat16(), layout=ttnn.TILE_LAYOUT, device=device)
h = up(torch.randn({rows}, 128))
for layer in range({layers}):
    fidelity = ttnn.MathFidelity.LoFi if layer == {layers} // 2 else ttnn.MathFidelity.HiFi3
    config = ttnn.WormholeComputeKernelConfig(math_fidelity=fidelity, fp32_dest_acc_en=True)
    h = ttnn.matmul(h, up(torch.linalg.qr(torch.randn(128, 128)).Q), compute_kernel_config=config)
ttnn.to_torch(h)
ttnn.close_device(device)
"""


def measure(sfpusim: str, program: Path, *command: str) -> tuple[float, float]:
    """Seconds and megabytes."""
    words = [sfpusim, *command, str(program), "--python", sys.executable]
    child = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        sys.exit(f"this fails: {' '.join(words)}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def default_programs(folder: Path) -> list[Path]:
    for layers, rows in ((20, 256), (200, 256), (20, 2560)):
        (folder / f"{layers}_layers_{rows}_rows.py").write_text(NETWORK.format(layers=layers, rows=rows))
    planted = sorted((ROOT / "tests/data/ttnn/planted").glob("*.py"))
    return [*planted, ROOT / "examples/minilm.py", *sorted(folder.glob("*.py"))]


def main() -> None:
    sfpusim, *named = sys.argv[1:]
    print(f"{'':30}{'run, s':>10}{'explain, s':>12}{'ratio':>8}{'run, MB':>10}{'explain, MB':>13}")
    with tempfile.TemporaryDirectory() as folder:
        for program in list(map(Path, named)) or default_programs(Path(folder)):
            run, run_memory = measure(sfpusim, program, "run")
            explain, memory = measure(sfpusim, program, "explain", "--no-remedies")
            times = f"{run:10.1f}{explain:12.1f}{explain / run:8.1f}"
            print(f"{program.name:30}{times}{run_memory:10.0f}{memory:13.0f}", flush=True)


if __name__ == "__main__":
    main()
