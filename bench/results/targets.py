"""The speed that each workload must reach, as a multiple of its best peer's."""

import csv
from dataclasses import dataclass
from pathlib import Path

BENCH = Path(__file__).parents[1]
SURVEY_MUST, SURVEY_GOAL = 3, 6
"""For the geometric mean of the draws. Each draw must also be ahead."""


@dataclass(frozen=True)
class Target:
    workload: str
    group: str
    must: float
    goal: float
    check_tolerance: float
    exact_check: float | None = None
    """Where it is known, only the runs that come near it count, on either side."""
    job: str = ""


def read_targets() -> list[Target]:
    lines = (BENCH / "targets.csv").read_text("utf-8").splitlines()
    return [
        Target(
            workload=row["workload"],
            group=row["group"],
            must=float(row["must"]),
            goal=float(row["goal"]),
            check_tolerance=float(row["check_tolerance"]),
            exact_check=float(row["exact_check"]) if row["exact_check"] else None,
            job=row["job"],
        )
        for row in csv.DictReader(lines)
    ]


def is_draw(workload: str) -> bool:
    return workload.startswith("draw-")


def target_of_draw(workload: str) -> Target:
    adaptive = "/dopri5/" in workload or "/tsit5/" in workload
    tolerance = 2e-3 if "/float32" in workload else 1e-4 if adaptive else 1e-9
    return Target(workload, "survey", must=1, goal=SURVEY_GOAL, check_tolerance=tolerance)


def selected(workload: str, prefixes: list[str]) -> bool:
    """A prefix that starts with a slash, such as /network/, selects the draws with that part."""
    return any(
        is_draw(workload) and prefix in workload
        if prefix.startswith("/")
        else workload.startswith(prefix)
        for prefix in prefixes
    )
