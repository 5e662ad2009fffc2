"""How a job from Python is timed."""

import signal
import statistics
import time
from collections.abc import Callable, Iterator

import numpy as np
from results.rows import Row

from .job import Array, Run, Runs, Side


def measure(workload: str, run: Run) -> Row:
    """The median of five calls after a warm-up, or of as many as take a second."""
    began = time.perf_counter()
    result = run.call()
    values: Array = getattr(result, "final", result)
    check = float((values * values).mean())
    run.wait(values)
    note = f"first call {time.perf_counter() - began:.1f} s"
    if hasattr(result, "path"):
        note += f"; {result.path} {np.mean(result.steps):.0f} steps"

    seconds: list[float] = []
    while len(seconds) < 5 and sum(seconds) < 1:
        began = time.perf_counter()
        result = run.call()
        values = getattr(result, "final", result)
        run.wait(values)
        seconds.append(time.perf_counter() - began)
    return Row(workload, run.who, 1e6 * statistics.median(seconds) / run.steps, check, note)


def rows_of(workload: str, job: Callable[[], Runs], side: Side, limit: int) -> Iterator[Row]:
    """A job that fails, or outlasts `limit` seconds, ends with a row that says why."""

    def give_up(*_: object) -> None:
        raise TimeoutError(f"no answer in {limit} s")

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(limit)
    try:
        for run in job():
            yield measure(workload, run)
    except Exception as error:  # noqa: BLE001
        reason = " ".join(f"{type(error).__name__}: {error}".split())
        yield Row(workload, side, None, None, reason[:300])
    finally:
        signal.alarm(0)
