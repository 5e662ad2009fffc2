"""Plots rhodes_curve's results, and names the cases that are furthest behind the vendor."""

import argparse
import csv
from dataclasses import dataclass
from pathlib import Path

from matplotlib import rcParams
from matplotlib.figure import Figure

STYLES = {"1": ":", "8": "--"}


@dataclass(frozen=True, order=True)
class Case:
    speed_up: float
    operation: str
    precision: str
    n: int


def read_cases(path: Path) -> list[Case]:
    with path.open(newline="", encoding="utf-8") as lines:
        return [
            Case(
                float(row["vendor_us"]) / float(row["rhodes_us"]),
                row["operation"],
                row["precision"],
                int(row["n"]),
            )
            for row in csv.DictReader(lines)
        ]


def plot(cases: list[Case], path: Path) -> None:
    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "rhodes"})
    figure = Figure(figsize=(11, 4.4), layout="constrained")
    operations = sorted({case.operation for case in cases})
    colours: dict[str, str] = {}
    for axes, precision in zip(figure.subplots(1, 2, sharey=True), ["f32", "f64"], strict=True):
        for name in operations:
            own = [c for c in cases if (c.operation, c.precision) == (name, precision)]
            family, _, sides = name.rpartition("-") if "-solve-" in name else (name, "", "")
            axes.loglog(
                [c.n for c in own],
                [c.speed_up for c in own],
                STYLES.get(sides, "-"),
                color=colours.setdefault(family, f"C{len(colours)}"),
                label=name,
            )
        axes.axhline(1, color="black", linewidth=0.8)
        axes.set(title={"f32": "float", "f64": "double"}[precision], xlabel="n")
        axes.minorticks_off()
        sizes = [2**k for k in range(1, 10)]
        axes.set_xticks(sizes, map(str, sizes))
        axes.set_yticks(ratios := [1, 2, 4, 8, 16], map(str, ratios))
    figure.axes[0].set_ylabel("the vendor's time over Rhodes's")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=5)
    figure.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("timings", type=Path, help="the CSV file from rhodes_curve")
    parser.add_argument("picture", type=Path, help="an SVG file to write")
    arguments = parser.parse_args()
    cases = read_cases(arguments.timings)
    plot(cases, arguments.picture)
    print(
        f"Rhodes is ahead in {sum(c.speed_up >= 1 for c in cases)} of {len(cases)} cases. The worst:"
    )
    for case in sorted(cases)[:5]:
        print(f"  {case.speed_up:.2f}: {case.operation} in {case.precision} at n = {case.n}")


if __name__ == "__main__":
    main()
