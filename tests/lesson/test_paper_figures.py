"""A figure for a paper has the size, the axes, the bars and the words that were asked for."""

import re
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from conftest import CARS, ROOT, refused
from matplotlib.figure import Figure
from PIL import Image

import sixsums
from sixsums import ModelError, UsageError
from sixsums.lesson.figures.ticks import WholeValues

ASSAY = ROOT / "examples" / "assay.csv"
DECAY = {"t": [1, 2, 3, 4, 6, 8], "N": [610, 380, 260, 150, 64, 25], "s": [60, 40, 20, 15, 7, 3]}


def texts(figure):
    return [text.get_text() for text in figure.findobj(lambda artist: hasattr(artist, "get_text"))]


def band_of(ax, position=1):
    """Return the lowest and the highest point of a band at its right end."""
    vertices = ax.collections[position].get_paths()[0].vertices
    last = vertices[vertices[:, 0] == vertices[:, 0].max(), 1]
    return last.min(), last.max()


def bars_of(ax):
    return [np.array(bars.get_segments()) for bars in ax.containers[0].lines[2]]


def test_the_file_has_the_size_and_resolution_asked_for(run):
    assert run("fit", CARS, "--plot", "a.png", "--size", "85x60mm", "--dpi", "254").code == 0
    with Image.open("a.png") as image:
        assert image.size == (850, 600)
    assert run("plot", CARS, "--kind", "contour", "-o", "a.pdf", "--size", "4 x 3 in").code == 0
    assert b"/MediaBox [ 0 0 288 216 ]" in Path("a.pdf").read_bytes()


@pytest.mark.parametrize(
    "fit",
    [
        lambda: sixsums.fit(points="1,900000 2,2100000 3,2900000"),
        lambda: sixsums.fit(x=[1e9, 2e9, 4e9], y=[1e-9, 3e-9, 4e-9]),
        lambda: sixsums.fit(ASSAY, "area ~ instrument * conc"),
        lambda: sixsums.fit(CARS, degree=4),
    ],
)
def test_at_print_size_the_words_are_legible_and_lie_apart_within_the_page(fit):
    figure = fit().plot(size="85x60mm")
    figure.draw_without_rendering()
    ax = figure.axes[0]
    ticks = [tick.label1 for axis in (ax.xaxis, ax.yaxis) for tick in axis._update_ticks()]
    others = [ax._left_title, ax.xaxis.label, ax.yaxis.label, ax.xaxis.offsetText, ax.yaxis.offsetText, *ax.texts]
    words = [text for text in (*ticks, *others, *ax.get_legend().texts) if text.get_text()]
    boxes = [text.get_window_extent() for text in words]
    assert min(text.get_fontsize() for text in words) >= 7
    assert all(figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max) for box in boxes)
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * len(boxes)


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        ([-0.1, -1e-17, 0.1], ["−0.1", "0.0", "0.1"]),
        ([0, 0.25, 0.5], ["0.00", "0.25", "0.50"]),
        ([0, 5e5, 1e6], ["0", "500,000", "1,000,000"]),
        ([0, 2.5e12, 5e12], ["0", "2.5×10¹²", "5×10¹²"]),
        ([1.8e9, 1.8e9 + 2], ["1,800,000,000", "1,800,000,002"]),
        ([1e-170, 2e-170], ["1×10⁻¹⁷⁰", "2×10⁻¹⁷⁰"]),
    ],
)
def test_each_tick_carries_its_whole_value(values, labels):
    assert WholeValues().format_ticks(values) == labels


def test_the_host_and_a_saved_figure_leave_each_other_alone(tmp_path):
    fit, settings = sixsums.fit(CARS), {"font.size": 20, "axes.facecolor": "red", "savefig.bbox": "tight"}
    fit.save_plot(tmp_path / "plain.svg")
    with matplotlib.rc_context(settings | {"text.usetex": True, "xtick.direction": "in"}):
        fit.save_plot(tmp_path / "styled.svg")
        assert {name: matplotlib.rcParams[name] for name in settings} == settings
    assert (tmp_path / "plain.svg").read_bytes() == (tmp_path / "styled.svg").read_bytes()


def test_error_bars_are_one_sigma_on_the_scale_that_is_drawn():
    y, s = np.array(DECAY["N"]), np.array(DECAY["s"])
    (bars,) = bars_of(sixsums.fit(DECAY, "N ~ t", sigma="s").plot().axes[0])
    assert bars[:, :, 1] == pytest.approx(np.c_[y - s, y + s])
    (bars,) = bars_of(sixsums.fit(DECAY, "log(N) ~ t", sigma="s/N").plot(back_transform=True).axes[0])
    assert bars[:, :, 1] == pytest.approx(np.c_[y * np.exp(-s / y), y * np.exp(s / y)])
    assert not sixsums.fit(DECAY, "N ~ t", weights="1/s^2").plot().axes[0].containers


@pytest.mark.parametrize("weights", [None, "1/speed"])
def test_each_band_is_the_interval_of_its_name(weights):
    fit = sixsums.fit(CARS, weights=weights, level=0.9)
    (at_end,) = fit.at(25).predictions
    assert band_of(fit.plot().axes[0]) == pytest.approx((at_end.ci_low, at_end.ci_high))
    figure = fit.plot(band="prediction")
    assert band_of(figure.axes[0]) == pytest.approx((at_end.pi_low, at_end.pi_high))
    assert "90% prediction band" in texts(figure)
    assert len(fit.plot(band="none").axes[0].collections) == 1


@pytest.mark.parametrize("options", [{"back_transform": True}, {"log_x": True, "log_y": True}])
def test_a_power_law_is_drawn_and_predicted_on_its_own_scales(options):
    fit = sixsums.fit(CARS, "log(dist) ~ log10(speed)", unit=["speed: mph -> km/h", "dist: ft -> m"])
    figure = fit.plot(**options)
    ax, (x, y) = figure.axes[0], figure.axes[0].lines[0].get_data()
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("speed (km/h)", "dist (m)")
    assert y == pytest.approx(np.exp(fit.intercept + fit.slope * np.log10(x)))
    assert ax.collections[0].get_offsets()[0].tolist() == pytest.approx([4 * 1.609344, 2 * 0.3048])
    found = fit.at(25, back_transform=True)
    assert (y[-1], *band_of(ax)) == pytest.approx([found.predictions[0][key] for key in ("fit", "ci_low", "ci_high")])
    assert any("R² of log(dist) = " in text for text in texts(figure))
    assert "fitted median" in texts(figure)
    assert any(re.match(r"dist = 0\.\d+·speed\^1\.60", text) for text in texts(figure))
    assert "of dist, in m" in found.notes[0]
    assert "median" in found.notes[0]


def test_the_commands_predict_on_ys_own_scale(run, write):
    model = CARS, "I(-log10(dist)) ~ speed", "--at", "20", "--format", "json"
    (plain,), (own,) = (
        run("fit", *model, "--save", "m.json").json["at"],
        run("fit", *model, "--back-transform").json["at"],
    )
    assert [own[key] for key in ("fit", "ci_low", "pi_high")] == pytest.approx(
        [10 ** -plain[key] for key in ("fit", "ci_high", "pi_low")]
    )
    outcome = run("predict", "m.json", write("speed\n20\n"), "--back-transform")
    assert float(outcome.out.split()[1].split(",")[1]) == own["fit"]
    assert "median" in outcome.err


def test_a_logarithmic_axis_says_which_points_it_leaves_out():
    figure = sixsums.fit(x=[0, 0.01, 1, 100], y=[1, 2, 3, 50], degree=2).plot(log_x=True)
    ax = figure.axes[0]
    assert (ax.get_xscale(), len(ax.collections[0].get_offsets())) == ("log", 3)
    assert np.diff(np.log(ax.lines[0].get_xdata())).max() < 0.05
    assert any("not shown: 1 point" in text for text in texts(figure))


def test_a_range_extends_the_line_in_dashes():
    fit = sixsums.fit(CARS)
    ax = fit.plot(x_range="0,", y_range=(-30, 130)).axes[0]
    solid, dashed = ax.lines
    assert (ax.get_xlim()[0], ax.get_ylim(), dashed.get_linestyle()) == (0, (-30, 130), "--")
    assert [*dashed.get_xydata()[0], dashed.get_xdata()[-1], solid.get_xdata()[0]] == pytest.approx(
        [0, fit.intercept, 4, 4]
    )
    arrhenius = sixsums.fit(DECAY, "log(N) ~ I(1/t)")
    assert arrhenius.plot(x_range="0,").axes[0].lines[1].get_xydata()[0] == pytest.approx([0, arrhenius.intercept])
    dates = sixsums.fit(x=["2025-03-01", "2025-03-02", "2025-03-09"], y=[1, 2, 4], unit="x: week")
    x, y = dates.plot(x_range=",2025-04-01").axes[0].lines[1].get_xydata()[-1]
    assert (str(matplotlib.dates.num2date(x))[:10], y) == ("2025-04-01", dates.at("2025-04-01").predictions[0].fit)
    with refused(UsageError, "not a date"):
        dates.plot(x_range="0,100")


def test_the_strip_holds_the_residuals():
    fit = sixsums.fit(CARS)
    ax, strip = fit.plot(residual_strip=True).axes
    assert np.asarray(strip.collections[0].get_offsets())[:, 1] == pytest.approx(fit.residuals)
    assert (ax.get_xlabel(), strip.get_xlabel(), ax.get_xlim()) == ("", "speed", strip.get_xlim())


def test_each_line_states_its_own_equation():
    figure = sixsums.fit(ASSAY, "area ~ instrument * conc").plot()
    for name, own in sixsums.fit_groups(ASSAY, "area ~ conc", by="instrument").items():
        (found,) = filter(None, (re.fullmatch(rf"{name}: area = (\S+) \+ (\S+) × conc", t) for t in set(texts(figure))))
        assert list(map(float, found.groups())) == pytest.approx([own.intercept, own.slope], abs=1e-4)


def test_groups_have_panels_of_one_scale_or_share_one(run):
    fits = sixsums.fit_groups(ASSAY, "area ~ conc", by="instrument")
    left, right = fits.plot().axes
    assert [ax.get_title("left") for ax in (left, right)] == ["instrument = A", "instrument = B"]
    assert left.get_ylim() == right.get_ylim()
    assert np.asarray(right.collections[0].get_offsets())[:, 1].tolist() == fits["B"].rows()["area"].tolist()
    (both,) = fits.plot(overlay=True).axes
    assert [line.get_ydata()[-1] for line in both.lines] == [fit.at(50).predictions[0].fit for fit in fits.values()]
    assert run("fit", ASSAY, "area ~ conc", "--by", "run", "--plot", "a.svg", "--save", "m.json").code == 0
    assert Path("a.svg").read_text().count('id="axes_') == 4
    assert not any(len(dots.get_offsets()) > 1 for dots in sixsums.load("m.json").plot().axes[0].collections)


@pytest.mark.parametrize("formula", ["N ~ t", "N ~ I(1/t)"])
def test_a_line_with_errors_in_x_is_drawn_with_its_own_slope_and_bars(formula):
    data, x = DECAY | {"u": [0.1, 0.2, 0.1, 0.3, 0.2, 0.4]}, np.array(DECAY["t"]) ** (-1.0 if "/" in formula else 1)
    york, deming = sixsums.fit(data, formula, sigma="s", sigma_x="I(u/2)"), sixsums.fit(data, formula, deming=900)
    for fit in (york, deming):
        along, height = fit.plot().axes[0].lines[0].get_data()
        assert height == pytest.approx(fit.intercept + fit.slope * along)
    across, upright = bars_of(york.plot().axes[0])
    assert across[:, :, 0] == pytest.approx(x[:, None] + np.outer(data["u"], [-0.5, 0.5]))
    assert np.diff(upright[:, :, 1]).ravel() / 2 == pytest.approx(DECAY["s"])
    with refused(ModelError, "take x as exact"):
        york.plot("contour")


def test_curves_are_drawn_alone_and_by_group():
    fit = sixsums.fit_curve(DECAY, "N ~ a*exp(-k*t)", sigma="s")
    figure = fit.plot(x_range="0,", log_y=True, residual_strip=True)
    for x, y in (line.get_data() for line in figure.axes[0].lines[:2]):
        assert y == pytest.approx(fit.coef["a"] * np.exp(-fit.coef["k"] * x))
    assert np.asarray(figure.axes[1].collections[0].get_offsets())[:, 1] == pytest.approx(fit.residuals)
    assert any(text.startswith("N = ") and "exp(−" in text for text in texts(figure))
    fits = sixsums.fit_curve(ASSAY, "area ~ a * conc^b", by="instrument")
    tops = [ax.lines[0].get_ydata()[-1] for ax in fits.plot().axes]
    assert tops == pytest.approx([own.coef["a"] * 50 ** own.coef["b"] for own in fits.values()])


def test_a_key_that_would_hide_points_moves_above_the_axes():
    def is_above(y):
        ax = sixsums.fit(x=np.arange(100) // 10, y=y).plot(size="85x60mm").axes[0]
        return ax.get_legend().get_window_extent().y0 >= ax.bbox.y1 - 1

    assert (is_above(np.arange(100) % 10), is_above(np.arange(100))) == (True, False)


def test_an_equation_has_neither_backticks_nor_carets():
    fit = sixsums.fit({"dose (mg)": [0, 1, 2, 3], "y": [1, 4, 9, 16]}, degree=2)
    assert any(text.startswith("y = 1 + 2 × dose (mg) + 1 × dose (mg)²") for text in texts(fit.plot()))


def test_words_can_be_left_out():
    fit = sixsums.fit(CARS)
    ax = fit.plot(title="", x_label="", equation=False, legend=False).axes[0]
    assert (ax.get_title("left"), ax.get_xlabel(), list(ax.texts), ax.get_legend()) == ("", "", [], None)
    assert fit.plot("contour", title="").axes[0].get_title("left") == ""


def test_maths_is_set_on_request_and_never_in_the_datas_names():
    fit = sixsums.fit({"$a$": [1, 2, 3], "y": [1, 3, 2]})
    assert fit.plot(y_label=r"$\mu$").axes[0].get_ylabel() == r"\$\mu\$"
    ax = fit.plot(y_label=r"$\mu$", math=True).axes[0]
    assert (ax.get_ylabel(), ax.get_title("left")) == (r"$\mu$", r"$\mu$ against \$a\$")


def test_the_trend_of_the_residuals_invents_no_peak_in_a_gap():
    x = np.r_[np.linspace(0, 1, 20), 10, 10.1, 10.2]
    y = np.r_[np.linspace(-1, 1, 20), 0.1, 0, -0.1]
    trend = sixsums.fit(x=x, y=x + y).plot("diagnostics").axes[0].lines[1].get_ydata()
    assert np.abs(trend).max() < 1.1


@pytest.mark.parametrize(
    ("options", "kind", "words"),
    [
        ({"size": "85x60"}, UsageError, "mm, cm or in"),
        ({"size": "8x6mm"}, UsageError, "from 30 to"),
        ({"dpi": 9000}, UsageError, "pixels"),
        ({"x_range": "5,1"}, UsageError, "lower end first"),
        ({"x_range": "100,"}, UsageError, "both ends"),
        ({"y_range": "0,9", "log_y": True}, UsageError, "above zero"),
        ({"title": r"$\nosuch$", "math": True}, UsageError, "Unknown symbol"),
        ({"kind": "contour", "log_x": True}, UsageError, "does not take --log-x"),
        ({"short": True}, UsageError, "does not take --short"),
        ({"steps": 5}, UsageError, "does not take --steps"),
        ({"overlay": True}, UsageError, "no groups"),
        ({"ax": Figure().subplots(), "residual_strip": True}, UsageError, "2 axes"),
        ({"ax": Figure().subplots(), "size": "85x60mm"}, UsageError, "given axes"),
        ({"back_transform": True}, ModelError, "logarithm or root"),
        ({"band": "prediction"}, ModelError, "weight of a new point"),
    ],
)
def test_what_cannot_be_drawn_is_refused(options, kind, words):
    with refused(kind, words):
        sixsums.fit(DECAY, "N ~ t", sigma="s").plot(**options)


def test_no_option_of_a_figure_is_ignored(run):
    assert "Add --plot" in run("fit", CARS, "--log-x").err
    assert "Add --at" in run("fit", CARS, "log(dist) ~ speed", "--back-transform").err
    assert "does not take --dpi" in run("plot", CARS, "--kind", "sweep", "-o", "a.gif", "--dpi", "90").err
    assert run("plot", ASSAY, "area ~ conc", "--by", "run", "--level", "0.9", "-o", "a.svg").code == 0
    assert "90% confidence band" in Path("a.svg").read_text()
    assert "one fit" in run("plot", ASSAY, "area ~ conc", "--by", "run", "--kind", "contour", "-o", "a.png").err
    assert "larger --size" in run("plot", ASSAY, "area ~ conc", "--by", "run", "--size", "3x3cm", "-o", "a.png").err
    with refused(UsageError, "not for a lesson"):
        sixsums.fit(CARS).explain(log_y=True)


def test_the_equation_calls_an_expression_by_its_label_where_that_is_what_the_axis_shows():
    def equation(formula, **options):
        figure = sixsums.fit(CARS, formula).plot(x_label="v (km/h)", y_label="distance (m)", **options)
        return next(text for text in texts(figure) if " = " in text).split("  ")[0].replace("\n", " ")

    assert equation("I(dist*0.3048) ~ I(speed*1.61)") == "distance = −5.358 + 0.7445 × v"
    assert equation("log(dist) ~ speed").startswith("distance = ")
    assert equation("sqrt(dist) ~ speed", back_transform=True).startswith("sqrt(dist) = ")


def test_a_key_above_the_axes_stands_clear_of_them():
    figure = sixsums.fit(ASSAY, "area ~ instrument * conc").plot(size="85x65mm")
    figure.draw_without_rendering()
    ax = figure.axes[0]
    assert ax.get_legend().get_window_extent().y0 > ax.bbox.y1 + 2 / 72 * figure.dpi
