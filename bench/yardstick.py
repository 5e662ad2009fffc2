#!/usr/bin/env python3
"""Times Rhodes and its peers from Python, judges the timings, and writes the manual's tables.

`rhodes` and `peers` print rows of workload,who,microseconds,check,note. They read these variables:

  SEED    the survey's seed; 1 by default
  COUNT   the survey's number of draws; 36
  LIMIT   the seconds after which a job is given up; 60
  SMALL   1 shrinks the studies and the draws, for a CPU
  METHOD  a method for Rhodes's stiff grids, in place of its default
"""

import argparse
import os
import sys
from dataclasses import replace
from pathlib import Path

from jobs.catalogue import catalogue
from jobs.job import SMALL, Side
from jobs.timing import rows_of
from results import manual
from results.comparison import compare_all
from results.judge import judge
from results.rows import SMALL_NOTE, read, write
from results.targets import is_draw, read_targets, selected


def check_prefixes(prefixes: list[str], workloads: list[str]) -> None:
    for prefix in prefixes:
        if not any(selected(workload, [prefix]) for workload in workloads):
            known = ", ".join(target.workload for target in read_targets())
            raise ValueError(f"no workload matches {prefix}. There are: {known}, draw-, driven/")


def time_side(side: Side, prefixes: list[str]) -> None:
    seed = int(os.environ.get("SEED", "1"))
    draws = int(os.environ.get("COUNT", "36"))
    limit = int(os.environ.get("LIMIT", "60"))
    check_prefixes(prefixes, [*catalogue("rhodes", seed, draws), *catalogue("peers", seed, draws)])
    if not prefixes:
        # The kernels have no small form.
        targets = [target for target in read_targets() if target.group == "study" or not SMALL]
        prefixes = ["draw-", *(target.workload for target in targets)]
    jobs = catalogue(side, seed, draws)
    workloads = [workload for workload in jobs if selected(workload, prefixes)]
    if not workloads:
        print(f"None of these has a side for {side} in Python.", file=sys.stderr)
    for workload in workloads:
        settings = [f"SEED={seed}"] * is_draw(workload) + [SMALL_NOTE] * SMALL
        for row in rows_of(workload, jobs[workload], side, limit):
            write([replace(row, note="; ".join([row.note, *settings]))], sys.stdout)


def judge_files(files: list[Path], prefixes: list[str]) -> bool:
    comparisons = compare_all(read(files))
    check_prefixes(prefixes, [each.target.workload for each in comparisons])
    return judge([each for each in comparisons if selected(each.target.workload, prefixes or [""])])


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = top.add_subparsers(dest="command", required=True)
    prefix = "the start of a workload's name, or a part of a draw's, such as /network/"
    files = "rows as printed here, or the JSON of rhodes_bench or rhodes_peers"

    for side, what in (("rhodes", "time Rhodes"), ("peers", "time the peers that run in Python")):
        commands.add_parser(side, help=what).add_argument("prefixes", nargs="*", help=prefix)
    judging = commands.add_parser("judge", help="fail unless each workload reaches its `must`")
    judging.add_argument("--only", default="", help=f"with commas between them: {prefix}")
    judging.add_argument("files", type=Path, nargs="+", help=files)
    recording = commands.add_parser("record", help="add to bench/h100, and rewrite the tables")
    recording.add_argument("files", type=Path, nargs="*", help=files)
    return top


def main() -> int:
    arguments = parser().parse_args()
    if arguments.command == "judge":
        prefixes = [prefix for prefix in arguments.only.split(",") if prefix]
        return 0 if judge_files(arguments.files, prefixes) else 1
    if arguments.command == "record":
        manual.record(read(arguments.files))
        tables = manual.tables()
        manual.rewrite_pages(tables)
        print(*tables.values(), sep="\n")
    else:
        time_side(arguments.command, arguments.prefixes)
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, ValueError) as error:
        sys.exit(f"yardstick.py: {error}")
