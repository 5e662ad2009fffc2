"""A timing as a row of workload,who,microseconds,check,note, and the files that hold such rows."""

import csv
import json
import statistics
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

SOLVE_ALONE = "rhodes solve alone"
"""A gradient's forward solve, which is not judged."""
REFERENCE = "reference"
"""Gives a workload's right check, where a peer's is off."""
SMALL_NOTE = "SMALL=1"


@dataclass(frozen=True)
class Row:
    workload: str
    who: str
    """A peer, or "rhodes". "by METHOD" and then "at ACCURACY" may follow."""
    us: float | None
    """None if the job failed. The note then says why."""
    check: float | None
    """The mean square of the result."""
    note: str = ""

    @property
    def ours(self) -> bool:
        return self.who.startswith("rhodes")

    @property
    def solver(self) -> str:
        return self.who.partition(" at ")[0]


def read_csv(path: Path) -> list[Row]:
    rows = []
    for number, cells in enumerate(csv.reader(path.read_text("utf-8").splitlines()), 1):
        try:
            workload, who, us, check, *note = cells
            numbers = float(us) if us else None, float(check) if check else None
        except ValueError:
            raise ValueError(f"{path}:{number} is not workload,who,microseconds,check") from None
        rows.append(Row(workload, who, *numbers, ",".join(note)))
    return rows


def read_google_benchmark(path: Path) -> list[Row]:
    """Those named yardstick/WORKLOAD and peer/WORKLOAD/WHO, each at the median of its repeats."""
    text = path.read_text("utf-8")
    # The file is empty if the filter matched nothing.
    runs = json.loads(text)["benchmarks"] if text.strip() else []
    failures = []
    repeats = defaultdict(list)
    for run in runs:
        group, workload, *rest = run["name"].split("/")
        if group not in ("peer", "yardstick") or run.get("run_type") == "aggregate":
            continue
        who = rest[0] if group == "peer" else "rhodes"
        if "us" in run:
            repeats[workload, who].append((run["us"], run["check"]))
        else:
            failures.append(Row(workload, who, None, None, run.get("error_message", "")))
    return failures + [Row(*key, *statistics.median_low(each)) for key, each in repeats.items()]


def read(paths: Iterable[Path]) -> list[Row]:
    return [
        row
        for path in paths
        for row in (read_google_benchmark if path.suffix == ".json" else read_csv)(path)
    ]


def write(rows: Iterable[Row], file: TextIO) -> None:
    writer = csv.writer(file, lineterminator="\n")
    for row in rows:
        us = "" if row.us is None else f"{row.us:.9g}"
        check = "" if row.check is None else f"{row.check:.12g}"
        writer.writerow([row.workload, row.who, us, check, row.note])
        file.flush()
