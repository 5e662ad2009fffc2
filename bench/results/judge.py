"""Holds comparisons to their targets."""

from .comparison import Comparison, summarise
from .targets import SURVEY_GOAL, SURVEY_MUST


def fault(comparison: Comparison) -> str:
    """Why it does not hold, or nothing."""
    ours, ratio = comparison.ours, comparison.ratio
    if ours is None or ratio is None:
        return ": ".join(filter(None, [comparison.obstacle, comparison.detail]))
    if ratio < comparison.target.must:
        return f"short of {comparison.target.must:g}"
    if ours.solver != "rhodes":
        return "not by the default method"
    return "no check" if ours.check is None else ""


def line(comparison: Comparison) -> str:
    ours, peer, ratio = comparison.ours, comparison.peer, comparison.ratio
    target = comparison.target
    if not (ours and peer and ratio):
        return f"{target.workload:19} {fault(comparison)}"
    reached = "meets" if ratio >= target.goal else "holds, below"
    verdict = fault(comparison) or f"{reached} the goal of {target.goal:g}"
    return f"{target.workload:19}{ours.us:12.2f} us{ratio:9.3f}x {peer.who:24} {verdict}"


def judge(comparisons: list[Comparison]) -> bool:
    """Prints the verdicts. The survey counts as one, and lists only the draws that do not hold."""
    draws = [each for each in comparisons if each.target.group == "survey"]
    verdicts = []
    for comparison in comparisons:
        holds = not fault(comparison)
        if comparison not in draws:
            verdicts.append(holds)
        if comparison not in draws or not holds:
            print(line(comparison))
    if draws:
        found = summarise(draws)
        verdicts.append(not any(map(fault, draws)) and found.mean >= SURVEY_MUST)
        print(
            f"survey: {found.ahead} of {found.draws} draws ahead, and {found.missing} with no "
            f"ratio; the worst {found.worst:.3f}x; geometric mean {found.mean:.2f}x, "
            f"must {SURVEY_MUST}, goal {SURVEY_GOAL}"
        )
    print(f"{sum(verdicts)} of {len(verdicts)} hold")
    return all(verdicts)
