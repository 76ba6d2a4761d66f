"""The environment that puts the card under ttnn."""

from __future__ import annotations

import contextlib
import hashlib
import importlib.metadata
import importlib.util
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from ..errors import InputError, UsageError
from .native import library_path
from .settings import CHIPS, Target

_DESCRIPTOR = "soc_descriptor.yaml"
_DESCRIPTORS = {"wormhole": "wormhole_b0_80_arch.yaml", "blackhole": "blackhole_140_arch.yaml"}
_SLOW_DISPATCH = "TT_METAL_SLOW_DISPATCH_MODE"

# One process on one host needs no network, no inspector and no log of its progress.
_QUIET = {
    "TT_METAL_INSPECTOR": "0",
    "TT_METAL_INSPECTOR_RPC": "0",
    "OMPI_MCA_btl": "self",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "TT_LOGGER_LEVEL": "Error",
    "LOGURU_LEVEL": "ERROR",
}

# ttnn takes fresh memory for each large tensor that it sends or fetches. In small pages, that takes a fifth of a run.
_LARGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}


def cache_folder() -> Path:
    """The same choice as cache_folder() in kernels/sfpi/toolchain.cpp."""
    if own := os.environ.get("SFPUSIM_CACHE"):
        return Path(own).absolute()
    shared = Path(os.environ.get("XDG_CACHE_HOME", ""))
    return (shared if shared.is_absolute() else Path.home() / ".cache") / "sfpusim"


def ttnn_folder() -> Path | None:
    """Found without importing it, which takes seconds."""
    spec = importlib.util.find_spec("ttnn")
    return Path(spec.origin).parent if spec and spec.origin else None


def ttnn_version() -> str | None:
    try:
        return importlib.metadata.version("ttnn")
    except importlib.metadata.PackageNotFoundError:
        return None


def no_ttnn() -> str:
    return (
        f"{sys.executable} has no ttnn. Install it with 'pip install ttnn torch', which needs Python 3.10 or 3.12, "
        "or name an interpreter that has it with --python"
    )


def metal_roots(others: Iterable[Path] = ()) -> list[Path]:
    """The folders that hold `tt_metal`: a wheel of ttnn, or a checkout of tt-metal."""
    roots = [Path(root) for root in [os.environ.get("TT_METAL_RUNTIME_ROOT")] if root]
    if package := ttnn_folder():
        roots += [package, package.parent.parent]
    roots += [*others, *(Path(root) for root in [os.environ.get("TT_METAL_HOME")] if root)]
    return [root for root in roots if (root / "tt_metal/soc_descriptors").is_dir()]


def chip_of(library: Path) -> str | None:
    """By the descriptor beside it."""
    with contextlib.suppress(OSError):
        found = re.search(r"^arch_name:\s*([A-Za-z]+)", library.with_name(_DESCRIPTOR).read_text(), re.MULTILINE)
        return found[1].lower() if found else None
    return None


def _placed(library: Path, board: str, roots: list[Path]) -> Path:
    """A copy of the library, with the board's name and descriptor beside it. The folder appears whole or not at all.

    A link would lose those two as soon as a script resolved its path.
    """
    if not roots:
        raise InputError(no_ttnn())
    descriptor = (roots[0] / "tt_metal/soc_descriptors" / _DESCRIPTORS[CHIPS[board]]).read_bytes()
    key = hashlib.sha256(os.fsencode(library) + descriptor + library.read_bytes()).hexdigest()[:16]
    folder = cache_folder() / "cards" / f"{board}-{key}"
    copy = Path("card", library.with_suffix(".so").name)
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(dir=folder.parent))
        try:
            (draft / copy).parent.mkdir()
            shutil.copy(library, draft / copy)
            (draft / copy).with_name(_DESCRIPTOR).write_bytes(descriptor)
            (draft / copy).with_name("board").write_text(f"{board}\n")
            # The loader takes $ORIGIN from the copy. The wheel's and the archive's libraries are at $ORIGIN/../NAME.
            for name in {library.parent.name, "sfpusim.libs"} - {"card"}:
                (draft / name).symlink_to(library.parent.parent / name)
            draft.chmod(0o755)
            draft.rename(folder)
        except OSError:
            shutil.rmtree(draft)
            if not folder.exists():
                raise
    return folder / copy


def _library(target: Target, roots: list[Path]) -> Path:
    if target.simulator is None:
        return _placed(library_path("card"), target.board, roots)
    library = Path(target.simulator).absolute()
    if not library.is_file():
        raise InputError(f"--simulator: there is no file {target.simulator}")
    chip = chip_of(library)
    if chip and target.arch and chip != CHIPS[target.board]:
        raise UsageError(f"--arch is {target.arch}, but the {_DESCRIPTOR} beside {library.name} is for {chip}")
    return library if chip else _placed(library.resolve(), target.board, roots)


def variables(target: Target, other_roots: Iterable[Path] = ()) -> dict[str, str | None]:
    """What to set, or with None to unset. An option outranks the user's variable, and that outranks a default."""
    cache = cache_folder()
    defaults = {"TT_METAL_CACHE": str(cache / "tt-metal"), "TT_METAL_LOGS_PATH": str(cache / "logs")}
    chosen: dict[str, str | None] = {"TT_METAL_SIMULATOR": None}
    if not target.hardware:
        chosen["TT_METAL_SIMULATOR"] = str(_library(target, metal_roots(other_roots)))
        defaults |= {_SLOW_DISPATCH: "1", "TT_METAL_RISCV_DEBUG_INFO": "1", **_QUIET, **_LARGE_PAGES}
    if target.simulator:
        defaults["TT_METAL_DISABLE_SFPLOADMACRO"] = "1"
    if target.dispatch:
        chosen[_SLOW_DISPATCH] = "1" if target.dispatch == "slow" else None
    if target.ignore_hazards:
        chosen["SFPUSIM_IGNORE_HAZARDS"] = "1"
    if target.threads:
        chosen["SFPUSIM_THREADS"] = str(target.threads)
    if target.cycles:
        defaults["SFPUSIM_CYCLES"] = "1"
    return {**{name: os.environ.get(name, value) for name, value in defaults.items()}, **chosen}


def applied(changes: dict[str, str | None]) -> dict[str, str]:
    """This process's environment with those changes."""
    return {name: value for name, value in {**os.environ, **changes}.items() if value is not None}


def _compiler_places() -> list[Path]:
    return [root / "runtime/sfpi" for root in metal_roots()[:1]] + [Path("/opt/tenstorrent/sfpi")]


def compiler_version() -> str | None:
    for driver in (each for place in _compiler_places() for each in sorted(place.glob("compiler/bin/*-g++"))):
        done = subprocess.run([driver, "--version"], capture_output=True, text=True, check=False)
        return done.stdout.partition("\n")[0] or None
    return None


def require_ttnn() -> None:
    if problem := no_ttnn() if ttnn_folder() is None else compiler_advice():
        raise InputError(problem)


def compiler_advice() -> str | None:
    """What to do if the SFPI compiler is in neither of the places where tt-metal looks."""
    roots = metal_roots()
    places = _compiler_places()
    if not roots or any((place / "compiler/bin").is_dir() for place in places):
        return None
    wanted = None
    with contextlib.suppress(OSError):
        wanted = re.search(r"sfpi_version='?v?([\d.]+)", (roots[0] / "tt_metal/sfpi-version").read_text())
    return (
        f"ttnn has no SFPI compiler. Download {f'release {wanted[1]}' if wanted else 'it'} from "
        f"https://github.com/tenstorrent/sfpi/releases, and unpack it as {places[0]} or {places[1]}"
    )
