"""Plots rhodes_precision's results, which it reads from standard input."""

import argparse
import csv
import sys
from pathlib import Path

from matplotlib import rcParams
from matplotlib.figure import Figure

Curves = dict[str, list[tuple[float, int]]]


def read_problems() -> dict[str, Curves]:
    problems: dict[str, Curves] = {}
    for row in csv.DictReader(sys.stdin):
        curve = problems.setdefault(row["problem"], {}).setdefault(row["method"], [])
        curve.append((float(row["error"]), int(row["evaluations"])))
    return problems


def plot(problems: dict[str, Curves], path: Path) -> None:
    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "rhodes"})
    figure = Figure(figsize=(11, 4.4), layout="constrained")
    for axes, (name, curves) in zip(figure.subplots(1, 2), problems.items(), strict=True):
        for method, points in curves.items():
            style = "--" if method.startswith("Odeint") else "-"
            axes.loglog(*zip(*points, strict=True), style, label=method)
        axes.invert_xaxis()
        axes.minorticks_off()
        axes.set(title=name, xlabel="error at the end", ylabel="evaluations of f")
        axes.legend(fontsize="small")
    figure.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path, help="an SVG file to write")
    plot(read_problems(), parser.parse_args().picture)


if __name__ == "__main__":
    main()
