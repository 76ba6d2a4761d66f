"""Runs clang-tidy, on every processor, over the project's own sources in a build folder's compilation database."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def own_sources(build: Path) -> list[str]:
    tracked = subprocess.run(["git", "ls-files", "*.cpp"], capture_output=True, text=True, check=True).stdout.split()
    compiled = {Path(entry["file"]).resolve() for entry in json.loads((build / "compile_commands.json").read_text())}
    return [name for name in tracked if Path(name).resolve() in compiled]


def tidy(build: Path, source: str) -> bool:
    # The database holds GCC's flags and GCC's warnings, which the build itself enforces.
    command = ["clang-tidy", "-p", str(build), "--quiet", "--extra-arg=-w", source]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        print(done.stdout + done.stderr, flush=True)
    return done.returncode == 0


def main() -> int:
    build = Path(sys.argv[1])
    sources = own_sources(build)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        clean = sum(pool.map(lambda source: tidy(build, source), sources))
    print(f"clang-tidy: {clean} of {len(sources)} files are clean")
    return 0 if sources and clean == len(sources) else 1


if __name__ == "__main__":
    sys.exit(main())
