"""The page on the reader's own data, pasted or edited, says what the command says of them."""

import json
import re
from fractions import Fraction
from html import unescape

import numpy as np
import pytest
from browsing import ROWS, centre, downloaded, drag, guess, loss, numbers
from conftest import CARS
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from test_explain import SCENES

import sixsums
from sixsums.lesson.lesson import remarks, steps
from sixsums.report.html import as_html
from sixsums.report.latex import as_latex


def bare(markup):
    """Returns the text without the tables, which a page breaks to its width."""
    return re.sub(r"\s+", "", unescape(re.sub(r"(?s)<table>.*?</table>|<[^>]*>", "", markup)))


def assert_teaches(page, fit, **options):
    """The derivation, as shown and as downloaded, is the command's."""
    explanation = fit.explain(at=page.input_value("#predict-at"), **options)
    latex, expected = downloaded(page, "latex"), explanation.to_latex()
    # The command's warnings follow its answer, and the page has those of the original data only.
    for remark in remarks(explanation._scene):
        latex, expected = (text.replace(f"{as_latex([remark])}\n\n", "") for text in (latex, expected))
    assert latex == expected
    assert bare(page.inner_html("#working")) == bare(as_html(steps(explanation._scene, [])))


def assert_is_about(page, rows, **options):
    fit = sixsums.fit(points=" ".join(f"{x},{y}" for x, y in rows), level=options.get("level", 0.95))
    assert_teaches(page, fit, **options)
    found, expected = json.loads(downloaded(page, "json"), parse_int=float), fit.to_dict()
    if fit.rss and fit.df_resid:
        for own, theirs in ((found, expected), *zip(found.pop("terms"), expected["terms"], strict=True)):
            for key, value in own.items():
                assert value == (
                    pytest.approx(theirs[key], rel=1e-9, abs=0) if isinstance(theirs[key], float) else theirs[key]
                )
        assert [found[key] for key in ("rss", "r2", "r", "sigma")] == [fit.rss, fit.r2, fit.r, fit.sigma]


def decimals(most, places):
    return st.decimals(-most, most, places=places).map(str)


POINTS = st.one_of(
    st.lists(st.tuples(st.integers(-9, 9), st.integers(-9, 9)), min_size=2, max_size=6),
    st.lists(st.tuples(decimals(100, 2), decimals(5000, 3)), min_size=3, max_size=24),
    st.lists(st.tuples(st.integers(1_800_000_000, 1_800_009_000), decimals(1, 9)), min_size=3, max_size=8),
    st.lists(st.tuples(*[st.integers(1, 999).map(f"{{}}e{k}".format) for k in (-12, 15)]), min_size=3, max_size=5),
).filter(lambda rows: len({Fraction(x) for x, _ in rows}) > 1)


@pytest.mark.parametrize(
    "options",
    [
        {"anova": True, "steps": 300},
        {"short": True, "symbols": "b1,b0", "level": 0.9, "digits": 4, "test": ["b1 > 1", "2*b1 - b0 = 0.5"]},
    ],
)
def test_the_page_equals_the_command_on_any_points(show, options):
    page = show(sixsums.fit(CARS).page(**options))

    @settings(max_examples=20, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(POINTS)
    def check(rows):
        page.fill("#paste", "\n".join(f"{x}\t{y}" for x, y in rows))
        assert_is_about(page, rows, **options)

    check()


@pytest.mark.parametrize("name", ["cars", "thirds", "binary", "dates", "weighted", "known errors", "robust", "growth"])
def test_the_page_equals_the_command_on_its_own_data(show, name):
    fit = SCENES[name]()
    at = {"cars": 21, "thirds": 3, "dates": "2025-03-04", "weighted": 2}.get(name, 0.5)
    page = show(fit.page(at=at, descent="rescaled"))
    assert downloaded(page, "latex") == fit.explain(at=at, descent="rescaled").to_latex()
    assert json.loads(downloaded(page, "json")) == fit.report(at=at).to_dict()
    expected = fit.at(at).predictions[0]
    ends = [end for end in (expected.ci_low, expected.ci_high, expected.pi_low, expected.pi_high) if end is not None]
    said = numbers(re.sub(r"mean of .* there", "", page.inner_text("#prediction").partition("confidence")[2]))
    assert said == pytest.approx(ends, rel=1e-4)
    rows = sorted(fit.rows().to_dicts(), key=lambda row: -(row["cooks_distance"] or np.inf))
    strongest = numbers(page.inner_text("#influence tbody tr"))[-3:]
    assert strongest == pytest.approx([rows[0][key] for key in ("residual", "leverage", "cooks_distance")], rel=1e-2)


TYPED = [(1, 2), (2, 4.5), (3, 6), (5, 7)]


SPELLINGS = [
    "1,2 2,4.5 3,6 5,7",
    "(1, 2), (2, 4.5), (3, 6), (5, 7)",
    "1,2; 2,4.5; 3,6; 5,7",
    "1 2\n2   4.5\n\n3 6\n5 7\n",
    "x\ty\r\n1\t2\r\n2\t4,5\r\n3\t6\r\n4\t\r\n5\t7\r\n",
    "x;y\n1;2\n2;4,5\n3;6\n5;7\n;\n",
    '\ufeff"","x","y"\r"1",1,2\r"2",2,4.5\r"3",3,6\r"4",5,7\r"5",NA,1',
    "# made by hand\nname,x,y\nann,1,2%\nbo,2,4.5%\ncy,3,6%\ndi,5,7%",
    "y,x\n2,1\n4.5,2\n6,3\n7,5",
    "x 1 2 3 5\ny 2 4.5 6 7",
    "1.,+2\n2e0,4.50\n3,.6e1\n5,7",
]


def test_points_are_read_however_they_are_typed(cars, write):
    expected = sixsums.fit(x=[x for x, _ in TYPED], y=[y for _, y in TYPED])
    for text in SPELLINGS:
        cars.fill("#paste", "")
        assert cars.inner_text("h1").endswith("dist on speed")
        cars.fill("#paste", text)
        assert cars.inner_text("#paste-note").startswith("4 points."), text
        assert json.loads(downloaded(cars, "json"))["rss"] == expected.rss
    assert_is_about(cars, TYPED)
    assert numbers(" ".join(cars.locator("#scatter .tick text").all_text_contents()))[-1] < 10
    cars.fill("#paste", "a,b,c\n1,9,2\n2,8,4.5\n3,8,6\n5,1,7")
    cars.select_option("#column-y", label="c")
    assert cars.inner_text("h1").endswith("c on a")
    assert sixsums.fit(write(downloaded(cars, "csv"))).rss == expected.rss


def test_the_page_follows_the_keys(cars):
    cars.locator("#paste").press_sequentially("1,2 2,4.5 3,6 5,7 8")
    assert "“8” is not a point" in cars.inner_text("#paste-note")
    cars.wait_for_selector("#working:has-text('best fits 4 points')")
    assert "“8” is not a point" in cars.inner_text("#paste-note")
    assert cars.input_value("#paste") == "1,2 2,4.5 3,6 5,7 8"
    assert_is_about(cars, TYPED)


def test_what_cannot_be_read_gets_a_message_with_its_line_and_loses_nothing(cars):
    cars.fill("#paste", "1,2 2,4.5 3,6 5,7")
    for text, words in {
        "x,y\n1,2\n2,ca. 4\n3,6": "Line 3: “ca. 4” is not a number",
        "1\t2\n\n2\t4\t9\n3\t6": "Line 3 has 3 values, but line 1 has 2",
        "1,2 3,4\n5,6 7": "Line 2: “7” is not a point",
        "1\t2,345\n2\t3,456": "Line 1: “2,345” could be 2345 or 2.345",
        "1,5 2,5\n3,5 4,5": "Line 1 could be two points",
        "1;2,5\n2;1.000\n3;4": "Line 2: “1.000”",
        "1,$2\n2,€3": "Line 2: “€3” is not a number in $",
        "2025-02-28,1\n2025-02-30,2": "Line 2: “2025-02-30” is not a date",
        "3/1/2025,1\n4/1/2025,2": "written like 2025-03-01",
        "Results,\nx,y\n1,2\n2,3": "Line 2: “x” is not a number. Keep just one line of names",
        "5\n6\n7": "Line 1 has one value",
        "2,1 2,5": "two different x",
        "1e200,1 2e200,5": "too large",
        "1,2\n" * 100_002: "up to 100,000 lines",
    }.items():
        cars.locator("#paste").evaluate(
            "(box, text) => (box.value = text, box.dispatchEvent(new Event('input')))", text
        )
        assert words in cars.inner_text("#paste-note")
        assert cars.input_value("#paste") == text
        cars.locator("#paste").evaluate("box => box.value = ''")
    assert_is_about(cars, TYPED)


def test_a_dropped_file_with_dates_and_many_rows(cars, write):
    days = np.datetime64("2015-01-01") + np.arange(4500)
    rain = np.random.default_rng(3).integers(0, 900, len(days)) / 10
    text = "day,rain\n" + "".join(f"{day},{value}\n" for day, value in zip(days, rain, strict=True))
    carried = cars.evaluate_handle(
        "(text) => { const data = new DataTransfer(); data.items.add(new File([text], 'rain.csv')); return data; }",
        text,
    )
    cars.dispatch_event("#scatter", "drop", {"dataTransfer": carried})
    cars.wait_for_selector("#paste-note:has-text('4,500 points')")
    assert_teaches(cars, fit := sixsums.fit(write(text)))
    assert "per day" in cars.inner_text("#slope-label")
    assert re.search(r"\d{4}-\d\d-\d\d", cars.inner_text("#influence"))
    cars.check("#editing")
    assert cars.input_value("#point-x") == "2015-01-01"
    cars.fill("#predict-at", "2030-05-01")
    assert numbers(cars.inner_text("#prediction"))[1] == pytest.approx(
        fit.at("2030-05-01").predictions[0].fit, rel=1e-5
    )
    assert "beyond the range" in cars.inner_text("#prediction")
    for typed in ("", "next week"):
        cars.fill("#predict-at", typed)
        assert "Type a date" in cars.inner_text("#prediction")


def chosen(page):
    return tuple(page.input_value(f"#point-{axis}") for axis in "xy")


def test_everything_follows_the_points_as_they_are_edited(show):
    page = show(
        sixsums.fit(points=" ".join(f"{x},{y}" for x, y in ROWS)).page(), viewport={"width": 1024, "height": 768}
    )
    page.click("#reveal")
    page.check("#editing")
    start, frame = centre(page, "#scatter .chosen"), page.locator("#scatter").bounding_box()
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(start[0] + 40, start[1] - 200, steps=4)
    assert centre(page, "#scatter .chosen") == pytest.approx((start[0] + 40, start[1] - 200), abs=3)
    assert page.locator("#scatter").bounding_box() == frame
    page.mouse.up()
    assert_is_about(page, moved := [chosen(page), *ROWS[1:]])
    x, y = centre(page, "#scatter .chosen")
    page.mouse.click(x + 40, y - 60)
    added = [*moved, chosen(page)]
    page.mouse.dblclick(x, y)
    assert_is_about(page, added[1:])

    page.fill("#point-x", "30")
    page.fill("#point-y", "0")
    page.press("#add", "Enter")
    assert_is_about(page, [*added[1:], (30, 0)])
    page.click("#remove")
    page.fill("#point-number", "99")
    page.click("#remove")
    assert "There is no row 99" in page.inner_text("#edit-note")
    assert_is_about(page, added[1:])
    for _ in range(4):
        page.click("#undo")
    assert_is_about(page, moved)
    page.click("#reset")
    assert page.locator("#findings").is_visible()
    assert_is_about(page, ROWS)


def test_two_points_leave_no_loss(show):
    page = show(sixsums.fit(points="0.1,0.7 0.3,0.2 0.7,0.9 1.1,0.3").page())
    page.click("#reveal")
    page.check("#editing")
    for _ in range(3):
        page.click("#remove")
    assert "two different x" in page.inner_text("#edit-note")
    assert "y = −1.5x + 1.95, with S = 0." in page.inner_text("#verdict")
    assert "%" not in page.inner_text("#verdict")
    page.uncheck("#editing")
    page.fill("#slope-number", "-1.5")
    page.fill("#height-number", "1.95")
    assert (loss(page), page.inner_text("#verdict")[-14:]) == (0, "That is yours.")


def test_the_rounding_slider_reaches_the_derivation_and_its_download(show):
    page = show(SCENES["cars"]().page(at=21))
    while page.inner_text("#rounding-label") != "to whole numbers":
        page.press("#rounding", "ArrowRight")
    assert "0.7466063348" in page.inner_text("#cost")
    assert page.locator("#working math mfrac", has_text="165221").first.is_visible()
    assert downloaded(page, "latex") == SCENES["cars"]().explain(at=21, round_sums=0).to_latex()


def test_after_back_the_controls_agree_with_the_page(cars, tmp_path):
    cars.fill("#paste", "1,2 2,4.5 3,6 5,7")
    cars.check("#editing")
    cars.select_option("#search", "descent")
    cars.press("#rounding", "End")
    (tmp_path / "other.html").write_text("<p>Elsewhere</p>")
    cars.goto((tmp_path / "other.html").as_uri())
    cars.go_back()
    cars.wait_for_selector("#paste-note:has-text('4 points')")
    assert not cars.is_checked("#editing")
    assert not cars.locator("#editor").is_visible()
    assert (cars.input_value("#search"), cars.get_attribute("#descent-controls", "hidden")) == ("slope", "")
    assert (cars.input_value("#rounding"), cars.inner_text("#rounding-label")) == ("0", "not at all")
    assert loss(cars) == pytest.approx(sum((y - guess(cars)[0] * x - guess(cars)[1]) ** 2 for x, y in TYPED))


def test_a_page_from_totals_has_a_summary_and_bands_and_takes_points(show):
    page = show(sixsums.explain_sums("n=50,x=770,y=2149,xx=13228,xy=38482,yy=124903"))
    assert f"{sixsums.fit(CARS).std_error['speed']:.6f}" in page.inner_text("#summary")
    assert all(page.get_attribute(f"#fit g[clip-path] {band}", "d") for band in (".wide", ".band:not(.wide)"))
    assert not page.locator("#editing").is_visible()
    page.fill("#paste", "1,2 2,4.5 3,6 5,7")
    assert_is_about(page, TYPED)
    drag(page, centre(page, "#scatter .handle"), 0, 20)
    assert page.locator("#editing").is_visible()


def test_the_page_names_no_folder_and_numbers_each_point_one_way(write, show):
    rows = [f"{k},{90 if k == 12 else k % 3}" for k in range(1, 31)]
    path = write("\n".join(["# a note", "x,y", "0,NA", *rows, "Source: the author"]), "private/data.csv")
    lesson = sixsums.fit(path).page()
    assert "private" not in lesson.html
    page = show(lesson)
    assert "(row 12)" in page.inner_text("#findings")
    assert numbers(page.inner_text("#influence tbody tr"))[:3] == [12, 12, 90]


def test_no_points_leaves_every_row_out(run, write, show):
    path = write("x,y\n1.23456,7.65432\n2.34567,6.54321\n4.56789,9.87654\n5.67891,9.99991\n")
    assert run("explain", path, "--no-points", "-o", "bare.html").code == 0
    text = path.with_name("bare.html").read_text()
    assert '"points":[]' in text
    assert not any(cell[:6] in text for cell in re.findall(r"[\d.]{7}", path.read_text()))
    assert loss(show(sixsums.fit(path).page(points=False))) > 0


def test_names_stay_text(show):
    names = ["</script><!--<img src=x onerror=alert(1)> $a$", "={{ 7*7 }} 速度 %_\\input"]
    for degree in (2, 1):
        page = show(sixsums.fit(dict(zip(names, ([1, 2, 4, 5], [2, 3, 7, 7]), strict=True)), degree=degree).page())
        assert page.locator("img").count() == 0
        assert all(name in page.inner_text("h1") and name in page.text_content("#fit") for name in names)
    page.fill("#paste", "\t".join(names[::-1]) + "\n1\t2\n2\t5\n4\t6")
    assert page.locator("img").count() == 0
    assert names[0] in page.inner_text("#working")
    assert r"\%\_\textbackslash{}input" in downloaded(page, "latex")
    assert downloaded(page, "csv").startswith("\"'={{")
