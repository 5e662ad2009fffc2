"""Weak scaling across MPI ranks: each rank gets the same work, so the time should stay the same.

Usage: ranks.py PROGRAM [--ranks 1,2,4,8] [--without-mpi PROGRAM] [--device cpu] [--mpirun WORDS]

Beside each run, as many processes do one rank's work each, with no messages. They share the cores,
caches and memory as the ranks do, so their efficiency is the most that the machine allows.
"""

import argparse
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

WORKLOADS: dict[str, Callable[[int], str]] = {
    "grid": lambda ranks: (
        f"heat --grid {2048 * ranks}x4096 --method rk4 --dt 0.1 --t1 2 --observe mean"
    ),
    "sweep": lambda ranks: (
        f"lorenz --sweep rho=28:29:{4000 * ranks} --t1 100 --save-every 10 --summarise-from 50"
    ),
}

# Runs a command, and then adds its peak memory to its messages.
WITH_PEAK = (
    "import resource, subprocess, sys; status = subprocess.call(sys.argv[1:]); "
    "print('peak', resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr); "
    "sys.exit(status)"
)


class Cost(NamedTuple):
    """Of the slowest process, and of the largest."""

    seconds: float
    mebibytes: float


def run_once(launcher: list[str], command: list[str], alone: bool) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(
            [*launcher, sys.executable, "-c", WITH_PEAK, *command],
            cwd=folder,
            env={**os.environ, "RHODES_ALONE": str(int(alone))},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
    times = re.findall(r"(?:evaluations|members) in ([0-9.]+) (m?s)\b", done.stderr)
    if done.returncode != 0 or not times:
        sys.exit(f"{shlex.join(command)} failed, or took a minute:\n{done.stderr}")
    return Cost(
        max(float(number) * (1e-3 if unit == "ms" else 1) for number, unit in times),
        max(map(int, re.findall(r"peak (\d+)", done.stderr))) / 1024,
    )


def medians(runs: list[Callable[[], Cost]], repeats: int) -> list[Cost]:
    """The runs take turns, so that a drift in the machine's speed meets all alike."""
    rounds = [[run() for run in runs] for _ in range(repeats)]
    return [
        Cost(*map(statistics.median, zip(*costs, strict=True)))
        for costs in zip(*rounds, strict=True)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--ranks", default="1,2,4,8")
    parser.add_argument("--without-mpi", type=Path)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--mpirun", default="mpirun")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--warm-up", action="store_true", help="an untimed run before each")
    given = parser.parse_args()
    counts = sorted({1, *map(int, given.ranks.split(","))})

    def job(program: Path, work: str, ranks: int, alone: bool) -> Callable[[], Cost]:
        launcher = [*shlex.split(given.mpirun), "-n", str(ranks)]
        command = [str(program.resolve()), "run", *work.split(), "--device", given.device]
        command += ["--threads", "1"]

        def run() -> Cost:
            if given.warm_up:
                run_once(launcher, command, alone)
            return run_once(launcher, command, alone)

        return run

    print("workload ranks  seconds  efficiency  with no messages  MiB of the largest rank")
    for name, work_for in WORKLOADS.items():
        runs = [job(given.program, work_for(n), n, False) for n in counts]
        runs += [job(given.program, work_for(1), n, True) for n in counts]
        if given.without_mpi:
            runs.append(job(given.without_mpi, work_for(1), 1, False))
        costs = medians(runs, given.repeats)
        one = costs[0].seconds
        for ranks, joined, apart in zip(counts, costs, costs[len(counts) :], strict=False):
            print(
                f"{name:8} {ranks:5} {joined.seconds:8.2f} {one / joined.seconds:11.0%} "
                f"{one / apart.seconds:17.0%} {joined.mebibytes:24.0f}"
            )
        if given.without_mpi:
            print(f"{name:8} one rank takes {one / costs[-1].seconds:.3f} of the time without MPI")


if __name__ == "__main__":
    main()
