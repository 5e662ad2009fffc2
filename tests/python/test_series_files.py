"""Series, saves, losses and layers on the command line, against closed forms."""

import os
import subprocess

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

DOSES = {"ann": [(0, 100), (7.5, 50)], "Zoë B": [(1, 80)]}
TIMES = np.arange(0, 13, 2)


def bateman(doses):
    def one(since):
        return 1.1 / 0.9 * (np.exp(-0.2 * since) - np.exp(-1.1 * since))

    return sum(dose * one(np.maximum(TIMES - at, 0)) for at, dose in doses) / 30


@pytest.fixture
def run(tmp_path, device):
    def call(model, words, status=0):
        command = [os.environ["RHODES_PROGRAM"], "run", model, "--device", device, "--out=x.csv"]
        done = subprocess.run(
            command + words.split(), cwd=tmp_path, capture_output=True, text=True, check=False
        )
        assert done.returncode == status, done.stderr
        return done.stderr if status else pd.read_csv(tmp_path / "x.csv")

    return call


@pytest.mark.parametrize(
    ("separator", "decimal", "encoding"),
    [(",", ".", "utf-8"), (";", ",", "utf-8-sig"), ("\t", ".", "utf-16")],
)
def test_each_subject_has_its_rows(run, models, tmp_path, separator, decimal, encoding):
    rows = [(name, *dose) for name, doses in DOSES.items() for dose in doses]
    pd.DataFrame(rows, columns=["Subject", "Time (h)", "doses"]).to_csv(
        tmp_path / "d.csv", sep=separator, decimal=decimal, encoding=encoding, index=False
    )
    words = "--sweep doses=d.csv --t1 12 --save-every 2 --rtol 1e-9 --save concentration"
    found = run(models / "subjects.toml", words)
    exact = np.ravel([bateman(doses) for doses in DOSES.values()])
    assert_allclose(found["concentration"], exact, atol=1e-6)


def test_a_loss_passes_over_gaps(run, models, tmp_path):
    (tmp_path / "d.csv").write_text("time,doses\n0,100\n7.5,50\n")
    seen = bateman(DOSES["ann"]) + 0.5
    seen[[2, 5]] = np.nan
    pd.DataFrame({"t": TIMES, "c": seen}).to_csv(tmp_path / "seen.csv", index=False)
    words = "--set doses=d.csv --t1 12 --save-every 2 --rtol 1e-9 --loss (concentration-seen)^2"
    found = run(models / "subjects.toml", f"{words} --loss-data seen=seen.csv:c")
    assert_allclose(found["loss"], 5 * 0.25, rtol=1e-6)


def test_doses_need_times(run, models):
    assert "give it times" in run(models / "subjects.toml", "--set doses=5", status=2)


def test_a_short_series_is_shown_in_its_line(run, tmp_path):
    (tmp_path / "m.toml").write_text('equations.x = "rate"\ninputs.rate = {}')
    (tmp_path / "r.csv").write_text("t,rate\n0,1\n1,3\n")
    assert_allclose(run("m.toml", "--set rate=r.csv --t1 1")["x"].iloc[-1], 2)
    assert "line 2" in run("m.toml", "--set rate=r.csv --t1 2", status=2)


def test_layers_come_from_files(run, tmp_path):
    (tmp_path / "m.toml").write_text(
        'kind = "network"\nedges.a.p = "weight"\nedges.b.q = "weight"\nequations.x = "p + 10 * q"'
    )
    (tmp_path / "a.csv").write_text("source,target,weight\nu,v,2\n")
    (tmp_path / "b.csv").write_text("source,target,weight\nw,v,3\nv,u,1\n")
    found = run("m.toml", "--layer a=a.csv --layer b=b.csv --directed --t1 1").iloc[-1]
    assert_allclose([found[f"x[{node}]"] for node in "uvw"], [10, 32, 0], atol=1e-9)
