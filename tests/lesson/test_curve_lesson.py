"""The lesson for a curve, and the figures of its loss."""

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, refused

import sixsums
from sixsums import ModelError, UsageError
from sixsums.api.landscapes import landscape_of

DECAY, FORMULA = ROOT / "examples" / "decay.csv", "counts ~ c + a*exp(-k*minutes)"
MINUTES, COUNTS = pd.read_csv(DECAY).to_numpy(float).T


def test_the_steps_lead_from_the_start_down_to_the_fit():
    fit = sixsums.fit_curve(DECAY, FORMULA, start="k=0.3")
    path = landscape_of(fit._record, fit._source).path
    losses = [np.sum((COUNTS - c - a * np.exp(-k * MINUTES)) ** 2) for (c, a, k), _ in path]
    assert [loss for _, loss in path] == pytest.approx(losses)
    assert (path[0][0][2], losses[-1]) == (0.3, pytest.approx(fit.rss))
    assert len(losses) > 3
    assert losses == sorted(losses, reverse=True)
    text = " ".join(fit.explain().to_text().split())
    for part in ("∂f/∂a = exp(-k*minutes)", "linear in c and a", "began at k = 0.3", "16 − 3 = 13", "7059.390017"):
        assert part in text


def test_the_loss_is_the_true_one_with_the_others_at_their_best():
    fit = sixsums.fit_curve(DECAY, FORMULA)
    landscape, (rates, floors) = landscape_of(fit._record, fit._source), np.meshgrid([0.04, 0.09], [0.0, 70])
    for k, c, height in zip(rates.flat, floors.flat, landscape.heights([2, 0], [rates, floors]).flat, strict=True):
        assert height == pytest.approx(np.linalg.lstsq(np.exp(-k * MINUTES)[:, None], COUNTS - c)[1][0])
    (profile,) = landscape.heights([0], [np.array([60.0])])
    assert profile == pytest.approx(sixsums.fit_curve(DECAY, "counts ~ 60 + a*exp(-k*minutes)").rss, rel=1e-5)


def test_the_figures_of_the_loss(tmp_path):
    fit = sixsums.fit_curve(DECAY, FORMULA)
    (ax,) = fit.plot("contour", terms="c,k").axes
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("c", "k")
    assert np.ravel(ax.lines[-1].get_data()) == pytest.approx([fit.coef["c"], fit.coef["k"]])
    assert [ax.name for ax in fit.plot("surface").axes] == ["3d", "rectilinear"]
    single = sixsums.fit_curve(DECAY, "counts ~ 24 + 855*exp(-k*minutes)")
    assert [ax.get_visible() for ax in single.plot("slices").axes] == [True, False]
    with refused(ModelError, "one parameter"):
        single.plot("contour")
    fit.save(tmp_path / "curve.json")
    loaded = sixsums.load(tmp_path / "curve.json")
    with refused(UsageError, "needs its rows"):
        loaded.plot("contour")
    assert loaded.explain(data=DECAY).to_text() == fit.explain().to_text()


def test_many_rows_are_sampled_and_that_is_said():
    x = np.linspace(0, 10, 3000)
    fit = sixsums.fit_curve(x=x, y=np.exp(-x) + np.sin(x * 1e4) / 10, shape="decay")
    assert "sample of 2,000 of the 3,000 rows" in " ".join(fit.explain().to_text().split())
