"""The studies and the survey."""

import csv
import os
import subprocess
import sys
from pathlib import Path

import pytest

BENCH = Path(__file__).parents[2] / "bench"
# By JAX and diffrax, with SMALL=1.
CHECKS = {"sweep-delays": 25.6068044473, "sweep-saves": 55.3552792518, "draw-0/": 0.000988451493012}


def python(*arguments, **variables):
    environment = {**os.environ, "SEED": "1", "COUNT": "36", "SMALL": "0", **variables}
    if "PYTHONPATH" in environment:
        paths = environment["PYTHONPATH"].split(os.pathsep)
        environment["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, paths))
    command = [sys.executable, *arguments]
    return subprocess.check_output(command, cwd=BENCH, env=environment, text=True).splitlines()


def column(file, index):
    return [row[index] for row in csv.reader((BENCH / file).read_text("utf-8").splitlines())]


def test_the_jobs_are_those_of_the_targets_and_of_the_recorded_draws():
    names = python(
        "-c", "from jobs.catalogue import *; print(*catalogue('peers', 17, 36), sep='\\n')"
    )
    draws = [name for name in names if name.startswith("draw-")]
    assert len(draws) == 36
    assert set(draws) <= set(column("h100/peers.csv", 0))
    assert set(names) - set(draws) == set(column("targets.csv", 0)[1:])


@pytest.mark.parametrize("side", ["rhodes", "peers"])
def test_each_side_gets_the_known_results(side):
    pytest.importorskip("rhodes" if side == "rhodes" else "diffrax")
    rows = csv.reader(python("yardstick.py", side, *CHECKS, SMALL="1"))
    for (prefix, expected), (workload, _, us, check, _) in zip(CHECKS.items(), rows, strict=True):
        assert workload.startswith(prefix)
        assert float(us) > 0
        tolerance = 1e-5 if prefix == "sweep-saves" else 1e-9
        assert float(check) == pytest.approx(expected, rel=tolerance)


def test_a_job_that_fails_is_reported_and_the_next_one_runs(tmp_path):
    (tmp_path / "rhodes.py").write_text("raise ImportError('it is,\\nbroken')")
    lines = python("yardstick.py", "rhodes", "grad-net", SMALL="1", PYTHONPATH=str(tmp_path))
    assert list(csv.reader(lines)) == [
        [name, "rhodes", "", "", "ImportError: it is, broken; SMALL=1"]
        for name in ("grad-net-1k", "grad-net-100k")
    ]


def test_a_job_that_hangs_is_given_up(tmp_path):
    (tmp_path / "rhodes.py").write_text("import signal\nsignal.pause()")
    lines = python(
        "yardstick.py", "rhodes", "spiking", SMALL="1", LIMIT="1", PYTHONPATH=str(tmp_path)
    )
    assert lines == ["spiking,rhodes,,,TimeoutError: no answer in 1 s; SMALL=1"]
