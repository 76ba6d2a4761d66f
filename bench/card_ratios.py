"""Times ttnn programs on ttsim and on the card in turn. docs/performance.md has the method.

Usage, in ttnn's interpreter: python card_ratios.py SFPUSIM LIBTTSIM ARCH [WORKLOAD ...]
A workload is one of card_bench.py's, or "minilm". The status is 1 if any result differs from ttsim's.
"""

import json
import math
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, mean, median
from typing import IO, Any

BENCH = Path(__file__).resolve().parent
# ttsim has neither hazards nor load macros, and both sides must run the same kernels.
AS_TTSIM = {"SFPUSIM_IGNORE_HAZARDS": "1", "TT_METAL_DISABLE_SFPLOADMACRO": "1"}
SETTINGS = ({}, {"SFPUSIM_SIMD": "avx2"}, {"SFPUSIM_CYCLES": "1"})
THREAD_SETTINGS = ({}, {}, {"SFPUSIM_THREADS": "2"})
TITLES = ("ttsim, ms", "Card, ms", "Times ttsim", "With AVX2", "With cycles", "2 threads", "2 in the op", "2 processes")
SMALL, MODEL, SCALED = "log_one_tile", "minilm", ("log_bf16", "matmul_hifi4")
ROUNDS = 5
# A workload that ttsim finishes sooner is repeated, as often on each side. Many short turns give both the same host.
TURN_SECONDS, LEAST_SECONDS = 0.05, 3
THREAD_ROUNDS = 30

Run = dict[str, Any]
Variables = dict[str, str]


@dataclass
class Worker:
    pid: int
    requests: IO[str]
    answers: IO[str]

    def answer(self) -> Run:
        return json.loads(self.answers.readline() or sys.exit("a simulator has ended; name the workloads that it runs"))

    def start(self, name: str, size: int = 1) -> None:
        print(name, size, file=self.requests, flush=True)

    def run(self, name: str, size: int = 1) -> Run:
        self.start(name, size)
        return self.answer()


@contextmanager
def started(variables: Variables) -> Iterator[tuple[Worker, Run]]:
    """A process with its device open, and what it said of opening it."""
    ours, theirs = os.pipe()
    command = [sys.executable, BENCH / "card_worker.py", str(theirs)]
    with (
        tempfile.TemporaryDirectory() as folder,
        os.fdopen(ours) as answers,
        subprocess.Popen(
            command, cwd=folder, env=variables, stdin=subprocess.PIPE, pass_fds=[theirs], text=True
        ) as child,
    ):
        os.close(theirs)
        assert child.stdin is not None
        worker = Worker(child.pid, child.stdin, answers)
        yield worker, worker.answer()


def in_turn(name: str, workers: list[Worker], rounds: int, repeats: int = 1) -> list[list[Run]]:
    """Each worker's runs."""
    sides: list[list[Run]] = [[] for _ in workers]
    for _ in range(rounds):
        for side, worker in zip(sides, workers, strict=True):
            side += [worker.run(name) for _ in range(repeats)]
    return sides


def thread_round(name: str, workers: list[Worker]) -> tuple[list[float], list[Run]]:
    """What two threads gain, in all and in the op, and what the host gives two processes; and the runs.

    A shared host's processors differ in speed, so one thread's time is the mean of a run on each of two.
    """
    *alone, both = (worker.run(name) for worker in workers)
    for worker in workers[:2]:
        worker.start(name)
    together = [worker.answer() for worker in workers[:2]]
    one, one_op = mean(run["wall_s"] for run in alone), mean(run["op"]["wall_s"] for run in alone)
    gains = [one / both["wall_s"], one_op / both["op"]["wall_s"], 2 * one / mean(run["wall_s"] for run in together)]
    return gains, [*alone, both]


def compare(name: str, workers: list[Worker], threaded: list[Worker]) -> tuple[list[float], bool]:
    """The figures under TITLES, and whether all gave the same bits. The first round fills the caches."""
    in_turn(name, workers + threaded, 1)
    seconds = workers[0].run(name)["wall_s"]
    repeats = math.ceil(TURN_SECONDS / seconds)
    sides = in_turn(name, workers, max(ROUNDS, round(LEAST_SECONDS / (repeats * seconds))), repeats)
    peer, widest, avx2, counting = (min(run["cpu_s"] for run in side) for side in sides)
    gains, rounds = zip(*(thread_round(name, threaded) for _ in range(THREAD_ROUNDS)), strict=True)
    figures = [peer * 1e3, widest * 1e3, peer / widest, peer / avx2, counting / widest]
    figures += map(median, zip(*gains, strict=True))
    return figures, len({run["digest"] for runs in (*sides, *rounds) for run in runs}) == 1


def print_ratios(peer: Variables, card: Variables, only: list[str]) -> list[str]:
    """Returns the workloads whose bits differ."""
    with ExitStack() as stack:
        opened = [stack.enter_context(started(each)) for each in (peer, *(card | more for more in SETTINGS))]
        threaded = [stack.enter_context(started(card | more))[0] for more in THREAD_SETTINGS]
        for worker, processor in zip(threaded[:2], sorted(os.sched_getaffinity(0)), strict=False):
            os.sched_setaffinity(worker.pid, [processor])
        names = [name for name in opened[0][1]["workloads"] if not only or name in only]
        if unknown := set(only) - {*names, MODEL}:
            sys.exit(f"no workload is called {', '.join(sorted(unknown))}")
        results = {name: compare(name, [worker for worker, _ in opened], threaded) for name in names}
    print(f"{'':16}", *(f"{title:>12}" for title in TITLES))
    for name, (figures, _) in results.items():
        print(f"{name:16}", *(f"{figure:12.2f}" for figure in figures))
    if large := [figures[2:] for name, (figures, _) in results.items() if name != SMALL]:
        means = map(geometric_mean, zip(*large, strict=True))
        print(f"{'Geometric mean of the large ones':42}", *(f"{each:12.2f}" for each in means))
    return [name for name, (_, same) in results.items() if not same]


def print_scaling(card: Variables) -> None:
    for name in SCALED:
        with started(card) as (worker, opening):
            one, ten = ([worker.run(name, size) for _ in range(3)] for size in (1, 10))
        seconds = [min(run["cpu_s"] for run in runs) for runs in (one, ten)]
        in_op = [min(run["op"]["cpu_s"] for run in runs) for runs in (one, ten)]
        print(
            f"{name} at ten times the size takes {seconds[1] / seconds[0]:.1f} times as long "
            f"({in_op[1] / in_op[0]:.1f} in the op), and "
            f"{ten[-1]['megabytes']:.0f} MB in all, in place of {one[-1]['megabytes']:.0f}"
        )
    print(f"Opening the card adds {opening['megabytes']:.0f} MB")


def run_model(variables: Variables) -> tuple[float, str]:
    """The seconds in ttnn, and the rest of what it prints."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, BENCH.parent / "examples/minilm.py"]
        text = subprocess.check_output(command, cwd=folder, env=variables, text=True)
    table, seconds, error = re.split(r"time in ttnn: ([\d.]+) s\n", text)
    return float(seconds), table[table.index("cosine") :] + error.splitlines()[0]


def main() -> int:
    sfpusim, ttsim, arch, *only = sys.argv[1:]
    command = [sfpusim, "card", "--json", "--arch", arch, "--python", sys.executable]
    placed = json.loads(subprocess.check_output(command))["environment"]
    card = os.environ | {name: value for name, value in placed.items() if value is not None} | AS_TTSIM
    card["OMP_NUM_THREADS"] = "1"  # PyTorch's idle threads spin, which would count as the simulator's time.
    peer = card | {"TT_METAL_SIMULATOR": os.path.abspath(ttsim)}
    different = print_ratios(peer, card, only)
    if not only or MODEL in only:
        ours, theirs = min(run_model(card) for _ in range(ROUNDS)), run_model(peer)
        print(f"{MODEL} is {ours[0]:.2f} s in ttnn, and {theirs[0]:.2f} s on ttsim: {theirs[0] / ours[0]:.1f} times")
        different += [MODEL] if ours[1] != theirs[1] else []
    print_scaling(card)
    print(f"These differ from ttsim: {', '.join(different)}" if different else "Every result equals ttsim's.")
    return 1 if different else 0


if __name__ == "__main__":
    sys.exit(main())
