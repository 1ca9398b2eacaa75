"""The interactive page, driven in a browser and compared with Python."""

import csv
import json
import re
import shutil
from fractions import Fraction
from xml.etree import ElementTree

import numpy as np
import pytest
from conftest import CARS, require
from test_explain import SCENES

import sixsums

QUIET = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update "
    "--disable-sync"
)
ROWS = [(int(speed), int(dist)) for speed, dist in list(csv.reader(CARS.read_text().splitlines()))[1:]]


@pytest.fixture(scope="module")
def browser():
    require(path := shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET.split())


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page. The test fails at any console message, error or request."""
    complaints, contexts = [], []

    def show(lesson, **settings):
        lesson.save(path := tmp_path / "lesson.html")
        assert path.stat().st_size < 1_000_000
        contexts.append(browser.new_context(**{"viewport": {"width": 1400, "height": 1300}, **settings}))
        page = contexts[-1].new_page()
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.on(
            "request",
            lambda request: request.url.startswith(("file:", "data:", "blob:")) or complaints.append(request.url),
        )
        page.goto(path.as_uri())
        page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
        return page

    yield show
    for context in contexts:
        context.close()
    assert complaints == []


@pytest.fixture
def cars(show):
    return show(sixsums.fit(CARS).page(guess=(3, 0)))


def numbers(text):
    return [
        float(number) for number in re.findall(r"-?\d+\.?\d*(?:e-?\d+)?", text.replace("− ", "-").replace("−", "-"))
    ]


def guess(page):
    return [page.locator(f"#{name}-slider").evaluate("slider => slider.valueAsNumber") for name in ("slope", "height")]


def loss(page):
    return numbers(page.inner_text("#loss"))[0]


def true_loss(rows, slope, intercept):
    return float(sum((y - Fraction(slope) * x - Fraction(intercept)) ** 2 for x, y in rows))


def centre(page, selector):
    box = page.locator(selector).first.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag(page, start, dx, dy):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(start[0] + dx, start[1] + dy, steps=4)
    page.mouse.up()


def views(page):
    shapes = ["#scatter .guess", "#contours .dot", "#surface .dot", "#parabola-0 .dot", "#parabola-1 .dot"]
    return [page.locator(shape).evaluate("node => node.outerHTML") for shape in shapes]


@pytest.mark.parametrize(
    "grip", ["#scatter .handle", "#scatter .guess", "#contours .dot", "#parabola-0 .dot", "#parabola-1 .dot"]
)
def test_a_drag_in_any_view_moves_them_all(cars, grip):
    before = views(cars)
    drag(cars, centre(cars, grip), -9, 14)
    assert all(old != new for old, new in zip(before, views(cars), strict=True))
    assert loss(cars) == pytest.approx(true_loss(ROWS, *guess(cars)), rel=1e-6)


def test_typing_keys_and_the_reveal(cars):
    assert not cars.locator("#contours .star").is_visible()
    cars.fill("#slope-number", "4")
    cars.fill("#height-number", "-15")
    assert loss(cars) == true_loss(ROWS, 4, -15)
    cars.press("#slope-slider", "ArrowRight")
    assert guess(cars)[0] > 4
    cars.press("#reveal", "Enter")
    fit = sixsums.fit(CARS)
    expected = [fit.slope, fit.intercept, fit.rss, true_loss(ROWS, *guess(cars)) - fit.rss]
    assert numbers(cars.inner_text("#verdict"))[:4] == pytest.approx(expected, rel=1e-3)
    assert cars.locator("#contours .star").is_visible()


def test_squares_are_square_and_the_surface_turns(cars):
    cars.check("[value=squares]")
    sides = re.findall(r"v(\S+?)h(\S+?)v", cars.get_attribute("#scatter .errors", "d"))
    assert len(sides) == 50
    assert all(abs(float(up)) == abs(float(across)) for up, across in sides)
    before = cars.inner_html("#surface")
    drag(cars, centre(cars, "#surface"), 30, 0)
    assert cars.inner_html("#surface") != before


@pytest.mark.parametrize("search", ["slope", "height", "zigzag", "descent"])
def test_each_search_plays_steps_and_ends_where_it_should(cars, search):
    cars.select_option("#search", search)
    cars.click("#step")
    assert loss(cars) == pytest.approx(true_loss(ROWS, *guess(cars)), rel=1e-6)
    stepped = int(cars.input_value("#scrub"))
    cars.click("#play")
    cars.wait_for_selector("#play:has-text('Pause')")
    while int(cars.input_value("#scrub")) == stepped:
        cars.wait_for_timeout(20)
    cars.click("#play")
    assert cars.inner_text("#play") == "Play"
    cars.press("#scrub", "End")
    held = {"slope": "dist ~ 0 + speed", "height": "I(dist - 3*speed) ~ 1"}
    assert loss(cars) == pytest.approx(sixsums.fit(CARS, held.get(search, "dist ~ speed")).rss, rel=2e-5)


def assert_shows_the_fit_of(page, rows):
    fit = sixsums.fit(x=[x for x, _ in rows], y=[y for _, y in rows])
    sums = [sum(x**a * y**b for x, y in rows) for a, b in ((0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (0, 2))]
    assert [numbers(text)[0] for text in page.locator("#sums dd").all_inner_texts()] == pytest.approx(sums)
    assert numbers(page.inner_text("#verdict"))[:3] == pytest.approx([fit.slope, fit.intercept, fit.rss], rel=1e-3)
    assert page.locator("#edited").is_visible() == (rows != ROWS)


def test_what_if(cars):
    cars.click("#reveal")
    cars.check("#editing")

    def chosen():
        return tuple(float(cars.input_value(f"#point-{axis}")) for axis in "xy")

    drag(cars, centre(cars, "#scatter .chosen"), 40, -200)
    moved = [chosen(), *ROWS[1:]]
    assert moved[0][1] > 40
    assert_shows_the_fit_of(cars, moved)
    x, y = centre(cars, "#scatter .chosen")
    cars.mouse.click(x + 40, y - 60)
    assert_shows_the_fit_of(cars, added := [*moved, chosen()])
    cars.mouse.dblclick(x, y)
    assert_shows_the_fit_of(cars, added[1:])
    cars.fill("#point-x", "30")
    cars.fill("#point-y", "0")
    cars.press("#add", "Enter")
    assert_shows_the_fit_of(cars, [*added[1:], (30, 0)])
    for _ in range(3):
        cars.click("#undo")
    assert_shows_the_fit_of(cars, moved)
    cars.click("#reset")
    assert_shows_the_fit_of(cars, ROWS)


def test_the_derivation_is_mathml_and_its_sums_can_be_rounded(show):
    page = show(SCENES["cars"]().page())
    assert page.locator(".steps:visible math mfrac", has_text="10262997").first.is_visible()
    page.press("#rounding", "ArrowRight")
    while page.inner_text("#rounding-label") != "to whole numbers":
        page.press("#rounding", "ArrowRight")
    assert "0.746606334842" in page.inner_text(".cost:visible")
    assert page.locator(".steps:visible math mfrac", has_text="165221").first.is_visible()


@pytest.mark.parametrize("name", ["robust", "origin"])
def test_the_prediction_box(show, name):
    page, expected = show(SCENES[name]().page()), SCENES[name]().predict([21]).to_dicts()[0]
    if name == "robust":
        page.fill("#predict-at", "21")
        fit, _, *ends = numbers(page.inner_text("#prediction"))
        assert [fit, *ends] == pytest.approx(list(expected.values())[1:], rel=1e-3)
    assert page.locator("#fit .band").count() == 2


def test_downloads(cars):
    def downloaded(kind):
        with cars.expect_download() as download:
            cars.click(f"#download-{kind}")
        return download.value.path().read_text()

    fit = sixsums.fit(CARS)
    assert json.loads(downloaded("json")) == fit.to_dict()
    assert downloaded("latex") == fit.explain(guess=(3, 0)).to_latex()
    cars.select_option("#figure-choice", "contours")
    rings = [node for node in ElementTree.fromstring(downloaded("svg")).iter() if node.get("class") == "ring"]
    assert len({ring.get("fill") for ring in rings if ring.get("fill").startswith("rgb")}) == 10


def test_s_is_true_for_many_timestamps(show):
    x = 1_800_000_000 + np.arange(200_000)
    y = np.random.default_rng(16).integers(0, 50, len(x)) + np.arange(len(x)) // 1000
    page = show(sixsums.fit(x=x, y=y).page())
    assert "sample of 2,000 of the 200,000 rows" in page.inner_text("header")
    page.fill("#slope-number", "0.0011")
    page.fill("#height-number", "120")
    pivot = int(numbers(page.inner_text("[for=height-slider]"))[0])
    assert loss(page) == pytest.approx(np.sum((y - 120 - 0.0011 * (x - pivot)) ** 2), rel=1e-6)


def test_no_points_leaves_every_row_out(run, write, show):
    path = write("x,y\n1.23456,7.65432\n2.34567,6.54321\n4.56789,9.87654\n5.67891,9.99991\n")
    assert run("explain", path, "--no-points", "-o", "bare.html").code == 0
    text = path.with_name("bare.html").read_text()
    assert not any(cell[:6] in text for cell in re.findall(r"[\d.]{7}", path.read_text()))
    assert loss(show(sixsums.fit(path).page(points=False))) > 0


def test_names_stay_text(show):
    names = ["</script><img src=x onerror=alert(1)> $a$", "{{ 7*7 }} 速度 %_"]
    for degree in (1, 2):
        page = show(sixsums.fit(dict(zip(names, ([1, 2, 4, 5], [2, 3, 7, 7]), strict=True)), degree=degree).page())
        assert page.locator("img").count() == 0
        assert all(name in page.inner_text("h1") and name in page.text_content("#fit") for name in names)


@pytest.mark.parametrize("name", SCENES)
def test_any_fit_makes_a_page_that_fits_a_phone(show, name):
    page = show(SCENES[name]().page(), viewport={"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert "NaN" not in page.inner_html("main")


def test_other_models_show_the_loss_over_any_pair(show):
    page = show(sixsums.fit(CARS, degree=2).page())
    page.select_option("#pair", "Intercept and speed^2")
    assert page.locator("#contours .label").all_text_contents()[0] == "Intercept"
    assert page.locator("#residuals .points").count() == page.locator(".steps mtable").count() // 3 == 1


def test_touch_reduced_motion_and_print(show):
    page = show(
        sixsums.fit(CARS).page(), viewport={"width": 390, "height": 800}, has_touch=True, reduced_motion="reduce"
    )
    before = guess(page)
    page.tap("#contours")
    assert guess(page) != before
    page.select_option("#search", "zigzag")
    page.tap("#play")
    while page.input_value("#scrub") == "0":
        page.wait_for_timeout(20)
    assert int(page.input_value("#scrub")) % 12 == 0
    page.emulate_media(media="print")
    assert (page.locator("#play").is_visible(), page.locator("#scatter").is_visible()) == (False, True)


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("name", ["cars", "parabola"])
def test_axe_finds_nothing_serious(show, name, scheme):
    from axe_playwright_python.sync_playwright import Axe

    page = show(SCENES[name]().page(), color_scheme=scheme)
    if name == "cars":
        page.click("#reveal")
        page.check("#editing")
        page.click("#remove")
    violations = Axe().run(page).response["violations"]
    assert [(v["id"], v["nodes"][0]["html"]) for v in violations if v["impact"] in ("serious", "critical")] == []
