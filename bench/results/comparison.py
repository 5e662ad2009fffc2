"""Sets Rhodes beside the best peer of a workload, if their results agree."""

import math
import statistics
from dataclasses import dataclass

from .rows import REFERENCE, SOLVE_ALONE, Row, read_csv
from .targets import BENCH, Target, is_draw, read_targets, target_of_draw


@dataclass(frozen=True)
class Comparison:
    target: Target
    ours: Row | None
    peer: Row | None
    obstacle: str = ""
    """Why there is no ratio."""
    detail: str = ""

    @property
    def ratio(self) -> float | None:
        if self.obstacle or not (self.ours and self.ours.us and self.peer and self.peer.us):
            return None
        return self.peer.us / self.ours.us


def fastest(rows: list[Row]) -> Row | None:
    return min(rows, key=lambda row: row.us or math.inf, default=None)


def compare(target: Target, rows: list[Row]) -> Comparison:
    rows = [row for row in rows if row.workload == target.workload and row.who != SOLVE_ALONE]
    references = [row for row in rows if row.who == REFERENCE]
    failures = [row for row in rows if row.us is None and row.who != REFERENCE]
    timed = [row for row in rows if row.us is not None and row.who != REFERENCE]

    def agree(a: float | None, b: float | None) -> bool:
        tolerance = target.check_tolerance
        if a is None or b is None:
            return True
        return math.isclose(a, b, rel_tol=tolerance, abs_tol=tolerance / 1000)

    accurate = [row for row in timed if agree(row.check, target.exact_check)]
    peers = [row for row in accurate if not row.ours]
    ours = fastest([row for row in accurate if row.ours])
    peer = fastest(peers)

    def without_ratio(obstacle: str, detail: str = "") -> Comparison:
        return Comparison(target, ours, peer, obstacle, detail)

    for failure in failures:
        # A peer that failed might have been the best.
        if not failure.ours:
            return without_ratio("a peer failed", f"{failure.who}: {failure.note}")
        if not ours:
            late = failure.note.startswith("TimeoutError")
            return without_ratio("no answer in time" if late else "cannot run it", failure.note)
    if not ours:
        tried = any(row.ours for row in timed)
        return without_ratio("not accurate enough" if tried else "not measured")
    if not peer:
        return without_ratio("no peer")
    for other in [] if target.exact_check else references or peers:
        if not agree(ours.check, other.check):
            return without_ratio(
                "results differ", f"{ours.check}, and {other.check} by {other.who}"
            )
    return Comparison(target, ours, peer)


def compare_all(rows: list[Row]) -> list[Comparison]:
    """Each workload of targets.csv, and each draw that either side has run."""
    draws = dict.fromkeys(row.workload for row in rows if is_draw(row.workload))
    rows = rows + read_csv(BENCH / "references.csv")
    return [compare(target, rows) for target in (*read_targets(), *map(target_of_draw, draws))]


@dataclass(frozen=True)
class SurveySummary:
    draws: int
    ahead: int
    missing: int
    """Draws that have no ratio, and so no part in the mean or the worst."""
    mean: float
    worst: float


def summarise(draws: list[Comparison]) -> SurveySummary:
    ratios = [draw.ratio for draw in draws if draw.ratio is not None]
    return SurveySummary(
        draws=len(draws),
        ahead=sum(ratio >= 1 for ratio in ratios),
        missing=len(draws) - len(ratios),
        mean=statistics.geometric_mean(ratios) if ratios else math.nan,
        worst=min(ratios, default=math.nan),
    )
