"""Runs card_bench.py on ttsim and on the card in turn, and prints how many times as fast the card is.

Usage, in ttnn's interpreter: python card_ratios.py SFPUSIM LIBTTSIM ARCH [WORKLOAD ...]
The status is 1 if any result differs from ttsim's.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean
from typing import Any

# ttsim has neither hazards nor load macros, and both sides must run the same kernels.
AS_TTSIM = {"SFPUSIM_IGNORE_HAZARDS": "1", "TT_METAL_DISABLE_SFPLOADMACRO": "1"}
SMALL = "log_one_tile"


def measure(library: str, variables: dict[str, str], only: list[str]) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, str(Path(__file__).resolve().with_name("card_bench.py")), library, "--out", "out"]
        command += ["--only", *only] if only else []
        subprocess.run(command, cwd=folder, env=os.environ | variables | AS_TTSIM, check=True)
        report = json.loads((Path(folder) / "out").read_text())
    return {name: each for name, each in report.items() if isinstance(each, dict) and "digest" in each}


def main() -> int:
    sfpusim, ttsim, arch, *only = sys.argv[1:]
    placed = json.loads(
        subprocess.check_output([sfpusim, "card", "--json", "--arch", arch, "--python", sys.executable])
    )
    variables = {name: value for name, value in placed["environment"].items() if value is not None}
    peer = measure(os.path.abspath(ttsim), variables, only)
    widest, avx2, two, counting = runs = [
        measure(placed["library"], variables | setting, only)
        for setting in ({}, {"SFPUSIM_SIMD": "avx2"}, {"SFPUSIM_THREADS": "2"}, {"SFPUSIM_CYCLES": "1"})
    ]

    def ratios(slower: dict[str, Any], faster: dict[str, Any], clock: str = "cpu_s") -> dict[str, float]:
        return {name: slower[name][clock] / faster[name][clock] for name in peer}

    columns = {
        "Times ttsim": ratios(peer, widest),
        "With AVX2": ratios(peer, avx2),
        "2 threads over 1": ratios(widest, two, "wall_s"),
        "Cost of cycles": ratios(counting, widest),
    }
    print(f"{arch:16}{'ttsim, ms':>12}{'Card, ms':>12}", *(f"{title:>17}" for title in columns))
    for name in peer:
        times = "".join(f"{run[name]['cpu_s'] * 1e3:12.1f}" for run in (peer, widest))
        print(f"{name:16}{times}", *(f"{column[name]:17.2f}" for column in columns.values()))
    if large := [name for name in peer if name != SMALL]:
        means = (geometric_mean(column[name] for name in large) for column in columns.values())
        print(f"{'Geometric mean of the large ones':40}", *(f"{mean:17.2f}" for mean in means))
    different = sorted({name for run in runs for name in peer if run[name]["digest"] != peer[name]["digest"]})
    print(f"These differ from ttsim: {', '.join(different)}" if different else "Every result equals ttsim's.")
    return 1 if different else 0


if __name__ == "__main__":
    sys.exit(main())
