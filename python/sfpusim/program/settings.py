"""What a program runs on, and what it is held to."""

from __future__ import annotations

from dataclasses import dataclass

from ..errors import UsageError

CHIPS = {
    "wormhole": "wormhole",
    "n150": "wormhole",
    "n300": "wormhole",
    "blackhole": "blackhole",
    "p100": "blackhole",
    "p150": "blackhole",
}
ALIASES = {"wh": "wormhole", "wormhole_b0": "wormhole", "bh": "blackhole"}


def board_named(name: str) -> str:
    word = name.lower().rpartition(".")[2]
    board = ALIASES.get(word, word)
    if board not in CHIPS:
        raise UsageError(f"ttnn programs run on {', '.join(CHIPS)}, and not on '{name}'")
    return board


@dataclass(frozen=True)
class Target:
    """The options of the same names. Those left unset leave the user's environment as it is."""

    arch: str | None = None
    simulator: str | None = None
    hardware: bool = False
    dispatch: str | None = None
    ignore_hazards: bool = False
    threads: int | None = None
    cycles: bool = False

    def __post_init__(self) -> None:
        if self.hardware and self.simulator:
            raise UsageError("--hardware and --simulator name two different devices; give one")
        if self.dispatch not in (None, "slow", "fast"):
            raise UsageError(f"--dispatch is slow or fast, not '{self.dispatch}'")
        if self.arch is not None:
            board_named(self.arch)

    @property
    def board(self) -> str:
        return board_named(self.arch or "wormhole")


@dataclass(frozen=True)
class Checks:
    pcc: float | None = None
    max_ulp: float | None = None
    round_inputs: bool = False
