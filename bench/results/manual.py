"""Keeps timings in bench/h100, and writes the tables of the manual from them."""

import re
from collections import defaultdict

from .comparison import Comparison, compare_all, summarise
from .rows import SMALL_NOTE, Row, read, read_csv, write
from .targets import BENCH, is_draw

RECORD = BENCH / "h100"
PAGES = [BENCH.parent / "README.md", BENCH.parent / "docs/performance.md"]
BLOCK = re.compile(r"(<!-- yardstick: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
HEADLINES = [
    "net-1k",
    "net-10m",
    "heat-1000",
    "gray-scott-8192",
    "lorenz-sweep",
    "logpdf-f64",
    "sweep-pde",
    "sweep-dense",
    "sweep-stiff",
]


def record(rows: list[Row]) -> None:
    """Rhodes's rows replace all of its old ones for that workload, or for the whole survey."""
    if any(SMALL_NOTE in row.note for row in rows):
        raise ValueError("jobs shrunk by SMALL=1 are not recorded")

    def key(row: Row) -> object:
        if row.ours:
            return "survey" if is_draw(row.workload) else row.workload
        return row.workload, row.who

    ours = [row for row in rows if row.ours]
    peers = [row for row in rows if not row.ours and row.us]
    for name, new in (("rhodes.csv", ours), ("peers.csv", peers)):
        replaced = set(map(key, new))
        kept = [row for row in read_csv(RECORD / name) if key(row) not in replaced]
        with (RECORD / name).open("w", encoding="utf-8") as file:
            write(kept + new, file)


def figure(value: float, digits: int = 3) -> str:
    if value >= 10 ** (digits - 1):
        return f"{value:,.0f}"
    return f"{value:#.{digits}g}".rstrip(".")


def duration(row: Row | None) -> str:
    if not row or not row.us:
        return ""
    return f"{figure(row.us)} µs" if row.us < 1000 else f"{figure(row.us / 1000)} ms"


def ratio_cell(ratio: float) -> str:
    return f"{figure(ratio, 2)}×" if ratio >= 1 else f"**{figure(1 / ratio, 2)}× slower**"


def cells(comparison: Comparison) -> list[str]:
    ours, peer, ratio = comparison.ours, comparison.peer, comparison.ratio
    our_time = duration(ours) + ours.solver.removeprefix("rhodes") if ours else ""
    peer_time = f"{duration(peer)}, {peer.solver}" if peer else ""
    verdict = ratio_cell(ratio) if ratio else f"**{comparison.obstacle}**"
    return [comparison.target.job, our_time, peer_time, verdict]


def table(header: str, alignment: str, rows: list[list[str]]) -> str:
    lines = [header, alignment, *(f"| {' | '.join(row)} |" for row in rows)]
    return "\n".join(lines) + "\n"


def workload_table(comparisons: list[Comparison]) -> str:
    return table(
        "| Workload | Job | Rhodes | Best peer | Ratio | Must, goal |",
        "|---|---|--:|---|--:|--:|",
        [
            [f"`{c.target.workload}`", *cells(c), f"{c.target.must:g}, {c.target.goal:g}"]
            for c in comparisons
        ],
    )


def survey_table(draws: list[Comparison]) -> str:
    if not draws:
        return ""
    families = defaultdict(list)
    for draw in draws:
        families[draw.target.workload.split("/")[1] + "s"].append(draw)
    rows = []
    for name, members in (*families.items(), ("all", draws)):
        found = summarise(members)
        counts = [str(count) for count in (found.draws, found.ahead, found.missing)]
        ratios = [
            ratio_cell(r) if found.missing < found.draws else "" for r in (found.mean, found.worst)
        ]
        rows.append([name, *counts, *ratios])
    header = "| Family | Draws | Ahead | Failed or differ | Geometric mean | Worst |"
    return table(header, "|---|--:|--:|--:|--:|--:|", rows)


def tables() -> dict[str, str]:
    rows = read(sorted(RECORD.glob("*.csv")))
    measured = {row.workload for row in rows if row.ours}
    rows = [row for row in rows if row.workload in measured or not is_draw(row.workload)]
    by_name = {each.target.workload: each for each in compare_all(rows)}

    def group(name: str) -> list[Comparison]:
        return [each for each in by_name.values() if each.target.group == name]

    headlines = [cells(by_name[name]) for name in HEADLINES]
    return {
        "headlines": table("| Job | Rhodes | Best peer | Ratio |", "|---|--:|---|--:|", headlines),
        "kernels": workload_table(group("kernel")),
        "studies": workload_table(group("study")),
        "survey": survey_table(group("survey")),
    }


def rewrite_pages(tables: dict[str, str]) -> None:
    for page in PAGES:
        text = page.read_text("utf-8")
        page.write_text(BLOCK.sub(lambda at: at[1] + tables[at[2]] + at[3], text), "utf-8")
