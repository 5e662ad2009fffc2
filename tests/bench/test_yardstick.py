"""The judge, and the manual's tables."""

import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", "docs/performance.md"]
DRAW = "draw-{}/{}/1-members/rk4/float64"


def yardstick(*arguments, root=ROOT):
    command = [sys.executable, root / "bench/yardstick.py", *arguments]
    return subprocess.run(command, check=False, capture_output=True, encoding="utf-8")


def file_of(folder, rows):
    (folder / "rows.csv").write_text("".join(f"{row}\n" for row in rows))
    return folder / "rows.csv"


def judged(folder, only, *rows):
    result = yardstick("judge", "--only", only, file_of(folder, rows))
    return result.returncode, result.stdout + result.stderr


@pytest.fixture
def at_each_must():
    """Against the faster of two peers."""
    rows = []
    for target in csv.DictReader((ROOT / "bench/targets.csv").read_text("utf-8").splitlines()):
        check = target["exact_check"] or 5
        for who, us in (("rhodes", 2), ("slow", 4000), ("fast", 2 * float(target["must"]))):
            rows.append(f"{target['workload']},{who},{us},{check}")
    return rows


def test_each_target_holds_at_its_must(tmp_path, at_each_must):
    status, output = judged(tmp_path, "", *at_each_must)
    assert status == 0
    assert "3.600x fast" in output
    assert "37 of 37 hold" in output


@pytest.mark.parametrize(
    ("row", "verdict"),
    [
        ("net-1k,third,7.1,5", "short of 3.6"),
        ("net-1k,third,4000,5.000001", "results differ: 5.0, and 5.000001 by third"),
        ("net-1k,third,4000,nan", "results differ"),
        ("net-1k,third,,,out of memory", "a peer failed: third: out of memory"),
        ("net-1k,rhodes,1,", "no check"),
        ("stiff-spinodal,rhodes by rkc at 0.1,1,0.2791245", "not by the default method"),
    ],
)
def test_one_row_can_fail_a_workload(tmp_path, at_each_must, row, verdict):
    status, output = judged(tmp_path, "", *at_each_must, row)
    assert status == 1
    assert verdict in output
    assert "36 of 37 hold" in output


@pytest.mark.parametrize(
    ("ours", "verdict"),
    [
        ("rhodes solve alone,1,5", "not measured"),
        ("rhodes,,,no gradients", "cannot run it: no gradients"),
        ("rhodes,,,TimeoutError", "no answer in time"),
    ],
)
def test_a_study_without_a_time_says_why(tmp_path, ours, verdict):
    status, output = judged(tmp_path, "grad-wave", "grad-wave,JAX,100,5", f"grad-wave,{ours}")
    assert status == 1
    assert verdict in output


def test_only_accurate_runs_count_where_the_answer_is_known(tmp_path):
    runs = [
        "JAX at 50,1,0.2776",
        "JAX at 200,30,0.2791245",
        "rhodes at 0.1,2,0.28",
        "rhodes at 0.001,10,0.2791244",
        "rhodes,,,TimeoutError",
    ]
    rows = [f"stiff-spinodal,{run}" for run in runs]
    status, output = judged(tmp_path, "stiff-spinodal", *rows)
    assert status == 0
    assert "3.000x JAX at 200" in output
    assert "not accurate enough" in judged(tmp_path, "stiff-spinodal", *rows[:3])[1]


def survey_of(*ratios):
    rows = []
    for k, ratio in enumerate(ratios):
        name = DRAW.format(k, "stencil" if k else "network")
        rows += [f"{name},rhodes,1,5", f"{name},JAX,{ratio},5"]
    return rows


@pytest.mark.parametrize(
    ("only", "ratios", "status", "summary"),
    [
        ("draw-", (1, 16), 0, "geometric mean 4.00x"),
        ("draw-", (1, 4), 1, "geometric mean 2.00x"),
        ("draw-", (0.5, 200), 1, "1 of 2 draws ahead"),
        ("/stencil/", (0.5, 200), 0, "1 of 1 draws ahead"),
    ],
)
def test_the_survey_needs_every_draw_and_the_mean(tmp_path, only, ratios, status, summary):
    found = judged(tmp_path, only, *survey_of(*ratios))
    assert found[0] == status
    assert summary in found[1]


def test_a_reference_settles_a_difference(tmp_path):
    name = DRAW.format(0, "network")
    rows = [f"{name},rhodes,1,5", f"{name},JAX,4,5.0001"]
    assert judged(tmp_path, "draw-", *rows)[0] == 1
    assert judged(tmp_path, "draw-", *rows, f"{name},reference,,5")[0] == 0


def test_google_benchmark_gives_the_median_of_its_repeats(tmp_path):
    runs = [{"name": "yardstick/net-10m/iterations:7", "us": us, "check": 5} for us in (9, 1, 2)]
    runs += [
        {"name": "yardstick/net-10m/stddev", "run_type": "aggregate", "us": 0.1, "check": 0},
        {"name": "fused-path/net-10m", "us": 0.1, "check": 5},
        {"name": "peer/net-10m/Odeint/iterations:7", "us": 8, "check": 5},
        {"name": "yardstick/net-hubs", "error_message": "no GPU"},
    ]
    (tmp_path / "runs.json").write_text(json.dumps({"benchmarks": runs}))
    output = yardstick("judge", tmp_path / "runs.json").stdout
    assert "4.000x Odeint" in output
    assert "cannot run it: no GPU" in output


def test_bad_input_is_named(tmp_path):
    assert "rows.csv:2 is not" in judged(tmp_path, "", "net-1k,JAX,1,5", "Traceback")[1]
    assert "no workload matches nett" in judged(tmp_path, "nett", "net-1k,JAX,1,5")[1]


@pytest.fixture
def copy(tmp_path):
    shutil.copytree(ROOT / "bench", tmp_path / "bench")
    (tmp_path / "docs").mkdir()
    for page in PAGES:
        shutil.copy(ROOT / page, tmp_path / page)
    return tmp_path


def test_the_manual_has_the_recorded_figures(copy):
    assert yardstick("record", root=copy).returncode == 0
    for page in PAGES:
        assert (copy / page).read_bytes() == (ROOT / page).read_bytes(), "run yardstick.py record"


def test_recording_replaces_old_figures(copy):
    rows = ["sweep-dense,rhodes,9000000,5", "sweep-dense,JAX,3000000,5", *survey_of(0.5, 32)]
    assert yardstick("record", file_of(copy, rows), root=copy).returncode == 0
    for page in PAGES:
        assert "| 9,000 ms | 3,000 ms, JAX | **3.0× slower** |" in (copy / page).read_text("utf-8")
    assert "| all | 2 | 1 | 0 | 4.0× | **2.0× slower** |" in (copy / PAGES[1]).read_text("utf-8")


def test_small_jobs_are_not_recorded(copy):
    result = yardstick("record", file_of(copy, ["sweep-dense,rhodes,1,5,SMALL=1"]), root=copy)
    assert result.returncode == 1
    assert "not recorded" in result.stderr
