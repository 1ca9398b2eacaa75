"""The figure of a rolling fit."""

import numpy as np
import pytest
from windows import dated, hard_data

from sixsums import fit_rolling

pytestmark = [
    pytest.mark.usefixtures("kernel"),
    pytest.mark.filterwarnings("ignore::sixsums.DroppedTermWarning"),
    pytest.mark.filterwarnings("ignore:.*means missing"),
]


def test_the_figure_shows_each_coefficient_with_its_band(run, write, tmp_path):
    data = dated()
    fits = fit_rolling(data, "y ~ x + z", window="40 days", on="when", by="firm")
    top, bottom = fits.plot().axes
    assert (top.get_ylabel(), bottom.get_ylabel(), bottom.get_xlabel()) == (
        "coefficient of x",
        "coefficient of z",
        "when",
    )
    north = (data["firm"] == "north").to_numpy()
    line = next(line for line in top.lines if len(line.get_xdata()) == north.sum())
    np.testing.assert_array_equal(line.get_ydata(), fits["x"][north])
    heights = np.concatenate([path.vertices[:, 1] for band in top.collections for path in band.get_paths()])
    assert (heights.min(), heights.max()) == (np.nanmin(fits["x_ci_low"]), np.nanmax(fits["x_ci_high"]))
    assert not fit_rolling(data, "y ~ x", window=9, errors=False).plot().axes[0].collections

    arguments = ("roll", write(data.to_csv()), "y ~ x", "--window", "9")
    assert run(*arguments, "--plot", "beta.svg", "--term", "Intercept") == (0, "", run(*arguments).err)
    assert (tmp_path / "beta.svg").stat().st_size
    assert "There is no term" in run(*arguments, "--plot", "beta.svg", "--term", "q").err
    assert "needs --plot" in run(*arguments, "--title", "Beta").err


def test_a_long_history_is_thinned_without_losing_its_extremes():
    fits = fit_rolling(hard_data(7, 30_000), "y ~ x", window=20)
    drawn = fits.plot().axes[0].lines[-1].get_ydata()
    assert len(drawn) <= 4000
    assert (np.nanmin(drawn), np.nanmax(drawn)) == (np.nanmin(fits["x"]), np.nanmax(fits["x"]))


def test_a_figure_draws_no_line_across_a_long_time_without_rows():
    data = hard_data(7, 400).assign(t=np.r_[0:200, 500:700], site=1 + np.arange(400) % 2)
    ax = fit_rolling(data, "y ~ x", window=20, on="t", by="site").plot().axes[0]
    times, values = ax.lines[-1].get_data()
    assert np.diff(times)[~np.isnan(np.diff(values))].max() == 2
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["site = 1", "site = 2"]
