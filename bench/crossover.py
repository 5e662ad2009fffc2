"""Plots rhodes_sweep's results, and says how close the automatic choice came to the best."""

import argparse
import csv
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure

FORMULATIONS = ["gather", "balanced", "blocked", "cusparse", "dense", "pairwise", "all-to-all"]


@dataclass(frozen=True)
class Timing:
    model: str
    graph: str
    nodes: int
    links: int
    formulation: str
    step_us: float
    automatic: bool


def read_timings(path: Path) -> list[Timing]:
    with path.open(newline="", encoding="utf-8") as lines:
        return [
            Timing(
                model=row["model"],
                graph=row["graph"],
                nodes=int(row["nodes"]),
                links=int(row["links"]),
                formulation=row["formulation"],
                step_us=float(row["step_us"]),
                automatic=row["automatic"] == "1",
            )
            for row in csv.DictReader(lines)
        ]


def draw(axes: Axes, timings: list[Timing], position: Callable[[Timing], float]) -> None:
    timings = sorted(timings, key=position)
    for colour, name in enumerate(FORMULATIONS):
        own = [t for t in timings if t.formulation == name]
        if len(own) > 1:
            steps = [t.step_us for t in own]
            axes.loglog(list(map(position, own)), steps, ".-", color=f"C{colour}", label=name)
    chosen = [t for t in timings if t.automatic]
    steps = [t.step_us for t in chosen]
    axes.loglog(list(map(position, chosen)), steps, "ko", mfc="none", ms=9, label="automatic")
    axes.grid(alpha=0.3)


def plot(timings: list[Timing], path: Path) -> None:
    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "rhodes"})
    figure = Figure(figsize=(11, 3.9), layout="constrained")
    crowded, regular, hubs = figure.subplots(1, 3)
    timings = [t for t in timings if t.model == "kuramoto"]

    weighted = [t for t in timings if t.graph.startswith("weighted erdos-renyi:n=4000,")]
    draw(crowded, weighted, lambda t: t.links / t.nodes**2)
    crowded.set(title="4,000 nodes, random weights", xlabel="density", ylabel="µs per RK4 step")
    draw(regular, [t for t in timings if t.graph.endswith(",degree=3")], lambda t: t.nodes)
    regular.set(title="Random, degree 3", xlabel="nodes")
    draw(hubs, [t for t in timings if t.graph.startswith("barabasi")], lambda t: t.nodes)
    hubs.set(title="Power law", xlabel="nodes")
    figure.legend(*regular.get_legend_handles_labels(), loc="outside lower center", ncols=8)
    figure.savefig(path, metadata={"Date": None})


def judge_choice(timings: list[Timing]) -> None:
    cases: defaultdict[tuple[str, str], list[Timing]] = defaultdict(list)
    for timing in timings:
        cases[timing.model, timing.graph].append(timing)
    losses = sorted(
        (chosen.step_us / min(t.step_us for t in case), model, graph)
        for (model, graph), case in cases.items()
        for chosen in case
        if chosen.automatic
    )
    fastest = sum(loss == 1 for loss, _, _ in losses)
    print(f"The automatic choice is the fastest in {fastest} of {len(losses)} cases. The worst:")
    for loss, model, graph in reversed(losses[-5:]):
        print(f"  {loss - 1:4.0%} slower: {model} on {graph}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("timings", type=Path, help="the CSV file from rhodes_sweep")
    parser.add_argument("picture", type=Path, help="an SVG file to write")
    arguments = parser.parse_args()
    timings = read_timings(arguments.timings)
    plot(timings, arguments.picture)
    judge_choice(timings)


if __name__ == "__main__":
    main()
