"""Figures show the right things, for any data."""

import re
import shutil
import subprocess
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from conftest import CARS, LESSON, require
from matplotlib.figure import Figure
from PIL import Image
from test_explain import HOSTILE, SCENES, hostile_fit
from test_paper_figures import texts

import sixsums
from sixsums.lesson.figures.animation import readout
from sixsums.lesson.search import frames


@pytest.mark.parametrize(("suffix", "start"), [(".png", b"\x89PNG"), (".svg", b"<?xml"), (".pdf", b"%PDF")])
@pytest.mark.parametrize("kind", ["fit", "surface", "contour", "slices", "diagnostics"])
def test_each_kind_in_each_format(run, kind, suffix, start):
    assert run("plot", CARS, "--kind", kind, "-o", f"figure{suffix}", "--guess", "4,-15", "--residuals").code == 0
    assert Path(f"figure{suffix}").read_bytes().startswith(start)


def test_the_fit_has_its_line_band_equation_and_units():
    fit = sixsums.fit(CARS, unit=["speed: mph -> km/h", "dist: ft -> m"])
    figure = Figure()
    ax = figure.subplots()
    assert fit.plot(ax=ax) is figure
    x, y = ax.lines[0].get_data()
    assert y == pytest.approx(fit.intercept + fit.slope * x)
    assert (ax.get_xlabel(), ax.get_ylabel(), len(ax.collections[0].get_offsets())) == ("speed (km/h)", "dist (m)", 50)
    assert ax.collections[1].get_paths()[0].vertices[:, 1].max() == pytest.approx(fit.predict([25])["ci_high"][0])
    assert any("dist = −5.358 + 0.7448 × speed" in text and "R² = 0.651" in text for text in texts(figure))


def test_the_equation_has_digits_enough_when_x_is_near_45000():
    x = np.arange(45_000, 45_020)
    fit = sixsums.fit(x=x, y=np.sin(x) / 50 + (x - 45_000) / 7)
    intercept, slope = map(float, re.search(r"y = (\S+) \+ (\S+) \* x", repr(fit)).groups())
    assert intercept + slope * x == pytest.approx(fit.rows()["fitted"], abs=fit.sigma / 100)


@pytest.mark.parametrize("name", SCENES)
def test_any_fit_is_drawn_or_refused_with_a_reason(name):
    fit, flat = SCENES[name](), ("one point", "constant x", "origin, x zero", "mean")
    for kind in ("fit", "diagnostics", "contour", "slices"):
        if kind in ("contour", "slices") and (name in flat or (name, kind) == ("origin", "contour")):
            with pytest.raises(sixsums.ModelError, match="two coefficients"):
                fit.plot(kind)
        else:
            assert fit.plot(kind)._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "name", ["cars", "negative", "timestamps", "dates", "tiny", "perfect", "constant y", "parabola"]
)
def test_the_contours_close_within_the_window_and_are_no_sliver(name):
    scene = SCENES[name]()._scene(None, {})
    surface, loss = scene.surface(), scene.loss_over()
    ring = [side[0] for side in surface.rings(np.ones(1), 200)]
    p, q = ((side - axis.low) / (axis.high - axis.low) for side, axis in zip(ring, surface.axes, strict=True))
    assert 0 < min(p.min(), q.min()) < max(p.max(), q.max()) < 1
    assert abs(np.dot(p[:-1], q[1:]) - np.dot(p[1:], q[:-1])) / 2 > 0.05
    first, sheared = (
        Fraction(side[7]) * axis.unit + axis.origin for side, axis in zip(ring, surface.axes, strict=True)
    )
    assert surface.height.place(loss((first, sheared - surface.pivot * first))) == pytest.approx(surface.height.high)


def test_ranges_can_be_chosen():
    ax = sixsums.fit(CARS, LESSON).plot("contour", slope_range=(0.2, 1.3), intercept_range="-25,15").axes[0]
    assert (ax.get_xlim(), ax.get_ylim()) == ((0.2, 1.3), (-25, 15))


def test_each_parabola_has_its_own_minimum():
    left, right = sixsums.fit(CARS, LESSON).plot("slices", guess=(0.74, -5)).axes
    assert (left.lines[1].get_xdata()[0], right.lines[1].get_xdata()[0]) == pytest.approx((0.7315235, -5.247256))


def test_the_loss_over_two_coefficients_has_the_rest_at_their_best():
    scene = sixsums.fit(CARS, degree=3)._scene(None, {"terms": "speed^3,speed"})
    rest = sixsums.fit(CARS, "I(dist - 0.01*speed^3 - 2*speed) ~ I(speed^2)")
    assert scene.loss_over()((Fraction(1, 100), Fraction(2))) == rest.exact_statistics()["rss"]


def test_a_curve_for_a_polynomial_and_a_line_for_each_category():
    fit = sixsums.fit(CARS, degree=2)
    x, y = fit.plot().axes[0].lines[0].get_data()
    assert y == pytest.approx(np.polyval(list(fit.coef.values())[::-1], x))
    figure = sixsums.fit({"g": ["_a", "b"] * 3, "x": range(6), "y": [1, 5, 2, 9, 4, 11]}, "y ~ g * x").plot()
    names = [text.get_text() for text in figure.axes[0].get_legend().texts]
    assert (len(figure.axes[0].lines), names[:2]) == (2, ["_a: y = 0.8333 + 0.75 x", "b: y = 3.8333 + 1.5 x"])


def test_large_data_are_drawn_from_a_seeded_sample_and_say_so():
    x, y = np.random.default_rng(14).normal(size=(2, 300_000))
    figures = [sixsums.fit(x=x, y=y, threads=threads).plot() for threads in (1, 2)]
    first, second = (figure.axes[0].collections[0].get_offsets() for figure in figures)
    assert len(first) == 2000
    assert np.array_equal(first, second)
    assert any("sample of 2,000 of the 300,000 rows" in text for text in texts(figures[0]))


def test_dates_are_shown_as_dates():
    figure = SCENES["dates"]().plot()
    figure.draw_without_rendering()
    assert any("Mar" in text for text in texts(figure))


def test_names_stay_text(tmp_path):
    hostile_fit().save_plot(tmp_path / "figure.svg", title=r"$\frac$")
    assert hostile_fit().plot().axes[0].get_xlabel() == HOSTILE[0].replace("$", r"\$")


@pytest.mark.parametrize("kind", ["sweep", "descent"])
@pytest.mark.parametrize("name", ["cars", "timestamps"])
def test_the_s_of_each_frame_is_the_true_s_of_its_line(name, kind):
    scene = SCENES[name]()._scene(None, {"descent": "rescaled"} if name == "timestamps" else {})
    rows = [(row.x, row.y) for row in scene.sample.hand_rows]
    if name == "cars":
        cells = [line.split(",") for line in CARS.read_text().split()[1:]]
        rows = [(Fraction("1.61") * int(speed), Fraction("0.3048") * int(dist)) for speed, dist in cells]
    shots = frames(scene, kind)
    for shot in shots:
        true = sum((y - shot.point[0] * x - shot.point[1]) ** 2 for x, y in rows)
        assert shot.loss == true
        assert float(readout(scene, shot).split()[-1]) == pytest.approx(float(true), rel=1e-5)
    if kind == "descent":
        assert float(shots[-1].loss) == pytest.approx(scene.result.model["rss"], rel=1e-5)


@pytest.mark.parametrize("kind", ["sweep", "descent"])
def test_a_gif_has_50_frames_or_more(run, kind):
    assert run("plot", CARS, "--kind", kind, "-o", "film.gif").code == 0
    with Image.open("film.gif") as film:
        assert film.n_frames >= 50


def test_an_mp4(run, monkeypatch):
    require(shutil.which("ffprobe"), "ffmpeg")
    assert run("plot", CARS, "--kind", "descent", "-o", "film.mp4").code == 0
    probe = ["ffprobe", "-v", "error", "-show_entries", "stream=nb_frames", "-of", "csv=p=0", "film.mp4"]
    assert int(subprocess.run(probe, capture_output=True, check=True).stdout) >= 50
    monkeypatch.setenv("PATH", "")
    assert "ffmpeg" in run("plot", CARS, "--kind", "descent", "-o", "other.mp4").err


def test_slices_are_advised_only_where_they_can_be_drawn(run):
    assert "--kind slices" in run("plot", CARS, "dist ~ 0 + speed", "--kind", "contour", "-o", "a.png").err
    assert "--kind slices" not in run("plot", CARS, "dist ~ 1", "--kind", "slices", "-o", "a.png").err
