import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest

BENCH = Path(__file__).parents[2] / "bench"


@pytest.fixture
def runs():
    """Rhodes is exactly at each `must`, against the faster of two peers."""
    runs = {}
    for target in csv.DictReader((BENCH / "targets.csv").read_text().splitlines()):
        name, must = target["workload"], float(target["must"])
        runs[f"yardstick/{name}/iterations:7/manual_time"] = {"us": 2, "check": 5}
        runs[f"peer/{name}/slow"] = {"us": 4000, "check": 5}
        runs[f"peer/{name}/fast/iterations:7/manual_time"] = {"us": 2 * must, "check": 5}
    return runs


def judged(folder, runs, device="gpu"):
    listed = [{"name": name, **counters} for name, counters in runs.items()]
    path = folder / "results.json"
    path.write_text(json.dumps({"context": {"device": device}, "benchmarks": listed}))
    command = [sys.executable, BENCH / "yardstick.py", path]
    return subprocess.run(command, check=False, capture_output=True, text=True)


def test_the_table_lists_each_peer(tmp_path, runs):
    result = judged(tmp_path, runs)
    assert result.returncode == 0
    assert "| `net-1k` | 2 | 7 fast; 4,000 slow | 3.5 | holds, below the goal" in result.stdout
    assert "16 of 16" in result.stdout


@pytest.mark.parametrize(
    ("counters", "verdict"),
    [
        ({"us": 6.9, "check": 5}, "short of 3.5"),
        ({"us": 4000, "check": 5.000001}, "differs from slow's"),
        ({"us": 4000, "check": float("nan")}, "differs from slow's"),
        ({"error_occurred": True}, "no result from slow"),
    ],
)
def test_any_peer_can_fail_a_workload(tmp_path, runs, counters, verdict):
    result = judged(tmp_path, {**runs, "peer/net-1k/slow": counters})
    assert result.returncode == 1
    assert verdict in result.stdout
    assert "15 of 16" in result.stdout


def test_a_workload_that_did_not_run_fails(tmp_path, runs):
    del runs["yardstick/heat-1000/iterations:7/manual_time"]
    result = judged(tmp_path, runs)
    assert result.returncode == 1
    assert "no result from Rhodes" in result.stdout


def test_peers_that_fell_back_to_the_cpu_are_refused(tmp_path, runs):
    result = judged(tmp_path, runs, "cpu")
    assert result.returncode == 1
    assert "not measured on a GPU" in result.stderr
