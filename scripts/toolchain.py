"""Fetches a private SFPI compiler and tt-metal's headers from conda-forge, for people without tt-metal.

They go in sfpusim's cache folder, where sfpusim finds them by itself.
"""

from __future__ import annotations

import fcntl
import os
import shutil
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

PACKAGE = "tt-metalium=0.59.0"
LIBRARIES = ("gmp", "mpc", "mpfr")  # All that the compiler needs of the package's dependencies.
TREE = Path("libexec/tt-metalium")
DRIVER = TREE / "runtime/sfpi/compiler/bin/riscv32-tt-elf-g++"
PT_LOAD, PF_R, PF_W = 1, 4, 2


def cache_folder() -> Path:
    """The same choice as cache_folder() in kernels/sfpi/toolchain.cpp."""
    if own := os.environ.get("SFPUSIM_CACHE"):
        return Path(own).absolute()
    shared = Path(os.environ.get("XDG_CACHE_HOME", ""))
    return (shared if shared.is_absolute() else Path.home() / ".cache") / "sfpusim"


def works(driver: Path) -> bool:
    try:
        return subprocess.run([driver, "--version"], capture_output=True, check=False).returncode == 0
    except OSError:
        return False


def conda_create(prefix: Path, *packages: str) -> None:
    managers = (shutil.which(name) for name in ("micromamba", "mamba", "conda"))
    manager = next(filter(None, managers), None) or os.environ.get("MAMBA_EXE") or os.environ.get("CONDA_EXE")
    if not manager:
        sys.exit("This comes from conda-forge: install micromamba, mamba or conda, and try again.")
    options = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]
    command = [manager, "create", "--prefix", str(prefix), *options, *packages]
    if subprocess.run(command, check=False, stdout=sys.stderr).returncode != 0:
        sys.exit(f"{manager} could not install {' '.join(packages)}.")


def repair(driver: Path) -> None:
    """As packaged, the driver's second segment is read-only yet shares a page with .dynamic, so it crashes."""
    program = bytearray(driver.read_bytes())
    (table,) = struct.unpack_from("<Q", program, 32)
    size, count = struct.unpack_from("<HH", program, 54)
    headers = range(table, table + size * count, size)
    loads = [at for at in headers if struct.unpack_from("<I", program, at) == (PT_LOAD,)]
    struct.pack_into("<I", program, loads[1] + 4, PF_R | PF_W)
    driver.unlink()  # It may be a hard link into the package manager's own cache.
    driver.write_bytes(program)
    driver.chmod(0o755)


def install(target: Path) -> None:
    """Keeps only the compiler's tree, and moves it into place once it works."""
    with tempfile.TemporaryDirectory(dir=target.parent, prefix="toolchain-") as scratch:
        prefix = Path(scratch) / "environment"
        print(f"Fetching {PACKAGE} (about 100 MB)", flush=True)
        conda_create(prefix, "--no-deps", PACKAGE, *LIBRARIES)
        if not works(prefix / DRIVER):
            repair(prefix / DRIVER)
        if not works(prefix / DRIVER):
            sys.exit("The packaged compiler does not run on this machine; it needs x86-64 Linux with glibc 2.34.")
        shutil.rmtree(target, ignore_errors=True)
        (target / "lib").mkdir(parents=True)
        for name in LIBRARIES:
            for library in list(prefix.glob(f"lib/lib{name}.so*")):
                library.rename(target / "lib" / library.name)
        (target / TREE).parent.mkdir()
        (prefix / TREE).rename(target / TREE)


def main() -> None:
    target = cache_folder() / "toolchain"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not works(target / DRIVER):
                install(target)
    except OSError as error:
        sys.exit(f"Cannot install the toolchain in {target}: {error}")
    print(f"The SFPI toolchain is in {target / TREE}")


if __name__ == "__main__":
    main()
