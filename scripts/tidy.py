"""Runs clang-tidy, on every processor, over the project's own sources in a build folder's compilation database.

Most of its time goes on the system's headers, so it takes a folder's sources as one unit, as the compiler does.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def own_units(build: Path) -> list[Path]:
    names = subprocess.run(["git", "ls-files", "*.cpp"], capture_output=True, text=True, check=True).stdout.split()
    tracked = {Path(name).resolve() for name in names}
    compiled = {Path(entry["file"]).resolve() for entry in json.loads((build / "compile_commands.json").read_text())}
    return sorted(unit for unit in compiled if unit in tracked or unit.parent.name == "Unity")


def tidy(build: Path, unit: Path) -> bool:
    # The database holds GCC's flags and GCC's warnings, which the build itself enforces.
    command = ["clang-tidy", "-p", str(build), "--config-file=.clang-tidy", "--quiet", "--extra-arg=-w", str(unit)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        print(done.stdout + done.stderr, flush=True)
    return done.returncode == 0


def main() -> int:
    build = Path(sys.argv[1])
    units = own_units(build)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        clean = sum(pool.map(lambda unit: tidy(build, unit), units))
    print(f"clang-tidy: {clean} of {len(units)} units are clean")
    return 0 if units and clean == len(units) else 1


if __name__ == "__main__":
    sys.exit(main())
