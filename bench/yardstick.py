"""Prints Rhodes beside each of its peers as a Markdown table, and holds it to targets.csv.

Usage: yardstick.py RESULTS.json..., from rhodes_bench, rhodes_peers and python_peers.py in one run
on one GPU. It fails unless all results of each workload agree, and Rhodes reaches its `must`.
"""

import csv
import json
import math
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Timing:
    us: float
    check: float


@dataclass
class Results:
    ours: Timing | None = None
    peers: dict[str, Timing] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)


def read_results(paths: list[str]) -> dict[str, Results]:
    workloads: dict[str, Results] = defaultdict(Results)
    for path in paths:
        report = json.loads(Path(path).read_text())
        if report.get("context", {}).get("device", "gpu") != "gpu":
            sys.exit(f"{path} was not measured on a GPU")
        for run in report["benchmarks"]:
            group, name, *rest = run["name"].split("/")
            who = rest[0] if group == "peer" else "Rhodes"
            if group not in ("peer", "yardstick"):
                continue
            if "us" not in run:
                workloads[name].failures.append(who)
            elif group == "peer":
                workloads[name].peers[who] = Timing(run["us"], run["check"])
            else:
                workloads[name].ours = Timing(run["us"], run["check"])
    return workloads


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def judge(target: dict[str, str], results: Results) -> tuple[bool, list[str]]:
    """Whether the workload holds, and the cells of its row."""
    peers = sorted(results.peers.items(), key=lambda peer: peer[1].us)
    listed = "; ".join(f"{figure(timing.us)} {who}" for who, timing in peers)
    ours = results.ours
    if results.failures or not ours or not peers:
        absent = ", ".join(results.failures) or ("a peer" if ours else "Rhodes")
        return False, [figure(ours.us) if ours else "", listed, "", f"no result from {absent}"]

    ratio = peers[0][1].us / ours.us
    cells = [figure(ours.us), listed, figure(ratio)]
    for who, timing in peers:
        if not math.isclose(ours.check, timing.check, rel_tol=float(target["check_tolerance"])):
            return False, [*cells, f"check {ours.check!r} differs from {who}'s {timing.check!r}"]
    if ratio < float(target["must"]):
        return False, [*cells, f"short of {target['must']}"]
    reached = "meets" if ratio >= float(target["goal"]) else "holds, below"
    return True, [*cells, f"{reached} the goal of {target['goal']}"]


def main(paths: list[str]) -> int:
    if not paths:
        sys.exit(__doc__)
    workloads = read_results(paths)
    with Path(__file__).with_name("targets.csv").open() as file:
        targets = list(csv.DictReader(file))
    print("| Workload | Rhodes, µs | Peers, µs | Ratio | Verdict |\n|---|--:|---|--:|---|")
    held = 0
    for target in targets:
        holds, cells = judge(target, workloads[target["workload"]])
        held += holds
        print(f"| `{target['workload']}` | {' | '.join(cells)} |")
    print(f"\n{held} of {len(targets)} workloads hold.")
    return int(held < len(targets))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
