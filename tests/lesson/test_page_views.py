"""The page's figures and searches, driven in a browser and compared with Python."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest
from browsing import PHONE, ROWS, centre, downloaded, drag, guess, loss, numbers, settle, true_loss
from conftest import CARS, LESSON, ROOT
from test_explain import SCENES

import sixsums


def views(page):
    shapes = ["#scatter > g > .guess:not(.key *)", *(f"#{name} .marker" for name in ("contours", "surface"))]
    shapes += ["#parabola-0 .marker", "#parabola-1 .marker"]
    return [page.locator(shape).evaluate("node => node.outerHTML") for shape in shapes]


@pytest.mark.parametrize(
    "grip",
    ["#scatter .handle", "#scatter path.grip", "#contours .marker", "#parabola-0 .marker", "#parabola-1 .marker"],
)
def test_a_drag_in_any_view_moves_them_all(cars, grip):
    before = views(cars)
    drag(cars, centre(cars, grip), -9, 14)
    assert all(old != new for old, new in zip(before, views(cars), strict=True))
    assert loss(cars) == pytest.approx(true_loss(ROWS, *guess(cars)), rel=1e-6)


def test_nothing_gives_the_best_line_away_before_the_reader_asks(show):
    page, fit = show(sixsums.fit(CARS).page(), viewport={"width": 1400, "height": 1100}), sixsums.fit(CARS)
    assert not any(page.locator(name).is_visible() for name in ("#contours", "#surface", "#parabola-0", "#bar-best"))
    assert page.locator("#working").bounding_box()["y"] > 1100
    low, high = (float(page.get_attribute("#slope-slider", end)) for end in ("min", "max"))
    assert low < fit.slope < high
    assert abs((low + high) / 2 - fit.slope) > (high - low) / 10
    page.click("#unveil")
    assert page.locator("#contours").is_visible()
    assert not page.locator("#contours .star").last.is_visible()


def test_typing_keys_squares_and_the_reveal(cars):
    cars.fill("#slope-number", "4")
    cars.fill("#height-number", "-15")
    assert loss(cars) == true_loss(ROWS, 4, -15)
    cars.press("#slope-slider", "ArrowRight")
    assert guess(cars)[0] > 4
    cars.press("#reveal", "Enter")
    fit = sixsums.fit(CARS)
    expected = [fit.slope, fit.intercept, fit.rss, true_loss(ROWS, *guess(cars)) - fit.rss]
    assert numbers(cars.inner_text("#verdict"))[:4] == pytest.approx(expected, rel=1e-3)
    assert cars.locator("#contours .star").last.is_visible()
    for name, value in zip(("slope", "height"), numbers(cars.inner_text("#verdict")), strict=False):
        cars.fill(f"#{name}-number", str(value))
    assert cars.inner_text("#verdict").endswith("That is yours.")

    cars.check("#squares")
    sides = re.findall(r"v(\S+?)h(\S+?)v", cars.get_attribute("#scatter .errors", "d"))
    assert len(sides) == 50
    assert all(abs(float(up)) == abs(float(across)) for up, across in sides)
    before = cars.inner_html("#surface")
    drag(cars, centre(cars, "#surface"), 30, 0)
    assert cars.inner_html("#surface") != before


def test_each_search_starts_from_the_readers_guess_and_ends_where_it_should(cars):
    cars.click("#reveal")
    cars.fill("#slope-number", "5")
    cars.fill("#height-number", "-10")
    held = {"slope": "I(dist + 10) ~ 0 + speed", "height": "I(dist - 5*speed) ~ 1"}
    for search in ("zigzag", "slope", "height", "descent", "rescaled"):
        cars.select_option("#search", search)
        assert guess(cars) == [5, -10]
        cars.click("#step")
        assert guess(cars) != [5, -10]
        assert loss(cars) == pytest.approx(true_loss(ROWS, *guess(cars)), rel=1e-6)
        stepped = cars.input_value("#scrub")
        cars.click("#play")
        while cars.input_value("#scrub") == stepped:
            cars.wait_for_timeout(20)
        cars.press("#scrub", "End")
        assert cars.inner_text("#play") == "Play"
        assert loss(cars) == pytest.approx(sixsums.fit(CARS, held.get(search, "dist ~ speed")).rss, rel=1e-6)
        assert cars.inner_text("#verdict").endswith("That is yours.") == (search not in held)
        assert ("reached the best line" in cars.inner_text("#search-status")) == (search not in held)


def test_descent_is_the_plain_algorithm_and_says_when_it_fails(cars):
    cars.select_option("#search", "descent")
    cars.fill("#most-steps", "3")
    cars.fill("#rate-number", "0.00001")
    slope, intercept = 3, 0
    for _ in range(3):
        errors = [(x, y - slope * x - intercept) for x, y in ROWS]
        slope, intercept = slope + 2e-5 * sum(x * e for x, e in errors), intercept + 2e-5 * sum(e for _, e in errors)
    assert guess(cars) == pytest.approx([slope, intercept], rel=1e-9)
    assert numbers(cars.inner_text("#steps tr:last-child:has(td)"))[:3] == pytest.approx(
        [3, slope, intercept], rel=1e-5
    )
    assert "ran out of steps" in cars.inner_text("#search-status")
    cars.fill("#most-steps", "1000")
    cars.press("#rate-slider", "End")
    assert "diverges" in cars.inner_text("#search-status")
    cars.fill("#rate-number", "fast")
    assert "Type a learning rate" in cars.inner_text("#search-status")


def test_a_sweep_traces_its_parabola_as_it_goes(cars):
    widths = []
    for _ in range(3):
        cars.click("#step")
        widths.append(cars.locator("#parabola-0 .trace").bounding_box()["width"])
    assert widths[0] < widths[1] < widths[2]
    assert cars.get_attribute("#parabola-0 .parabola", "d") is None


def test_a_flat_line_stays_in_view_and_can_be_reset(cars):
    for intercept in ("0", "-900"):
        cars.fill("#slope-number", "0")
        cars.fill("#height-number", intercept)
        for name in ("contours", "surface", "parabola-0", "parabola-1", "scatter"):
            box, (x, y) = cars.locator(f"#{name}").bounding_box(), centre(cars, f"#{name} .marker")
            assert box["x"] < x < box["x"] + box["width"]
            assert box["y"] < y < box["y"] + box["height"]
    cars.click("#guessing .reset-line")
    assert guess(cars) == [3, 0]


def swipe(page, start, dy):
    touch = page.context.new_cdp_session(page).send
    touch("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [{"x": start[0], "y": start[1]}]})
    for share in np.linspace(0.1, 1, 10):
        points = [{"x": start[0], "y": start[1] + share * dy}]
        touch("Input.dispatchTouchEvent", {"type": "touchMove", "touchPoints": points})
    page.wait_for_timeout(150)
    touch("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    settle(page)


def test_on_a_phone_a_swipe_scrolls_and_the_controls_lie_beside_their_figure(show):
    page = show(sixsums.fit(CARS).page(), **PHONE, reduced_motion="reduce")
    page.tap("#unveil")
    before = guess(page)
    for name in ("contours", "parabola-0", "parabola-1", "surface", "scatter"):
        page.locator(f"#{name}").evaluate("figure => figure.scrollIntoView({block: 'center'})")
        box, scrolled = page.locator(f"#{name}").bounding_box(), page.evaluate("scrollY")
        swipe(page, (box["x"] + box["width"] - 16, box["y"] + box["height"] - 42), -90)
        assert page.evaluate("scrollY") > scrolled + 30, name
        assert guess(page) == before
    page.locator("#contours").evaluate("figure => figure.scrollIntoView({block: 'center'})")
    swipe(page, centre(page, "#contours .marker"), 40)
    assert guess(page)[1] < before[1]

    def gap(figure, control):
        above, below = (page.locator(name).bounding_box() for name in (figure, control))
        return abs(below["y"] - above["y"] - above["height"])

    assert max(gap("#scatter", "#slope-slider"), gap("#contours", "#play")) < 100
    page.check("#editing")
    assert gap("#scatter", "#remove") < 150
    page.select_option("#search", "zigzag")
    page.tap("#play")
    while page.input_value("#scrub") == "0":
        page.wait_for_timeout(20)
    assert page.input_value("#scrub") == "12"


def test_s_is_true_for_many_timestamps(show):
    x = 1_800_000_000 + np.arange(200_000)
    y = np.random.default_rng(16).integers(0, 50, len(x)) + np.arange(len(x)) // 1000
    page = show(sixsums.fit(x=x, y=y).page())
    assert "of the 200,000 rows" in page.inner_text("#paste-note")
    page.fill("#slope-number", "0.0011")
    page.fill("#height-number", "120")
    pivot = int(numbers(page.inner_text("[for=height-slider]"))[0])
    assert loss(page) == pytest.approx(np.sum((y - 120 - 0.0011 * (x - pivot)) ** 2), rel=1e-6)


def test_a_figure_is_downloaded_with_its_title_and_key_in_the_colours_of_paper(show):
    page = show(sixsums.fit(CARS).page(), color_scheme="dark")
    page.select_option("#figure-choice", "fit")
    with page.expect_download() as download:
        page.click("#download-svg")
    nodes = list(ElementTree.parse(download.value.path()).iter())
    texts = {node.text: node.get("fill") for node in nodes if node.tag.endswith("text")}
    assert {"The fit, with its bands", "least squares", "band for a new row"} <= texts.keys()
    assert max(numbers(texts["speed"])) < 100
    assert next(node for node in nodes if node.tag.endswith("rect")).get("fill") == "white"
    page.select_option("#figure-choice", "contours")
    rings = [node for node in ElementTree.fromstring(downloaded(page, "svg")).iter() if node.get("class") == "ring"]
    assert len({ring.get("fill") for ring in rings if ring.get("fill").startswith("rgb")}) == 10
    # Print drops backgrounds, but not the shapes of a figure.
    page.emulate_media(media="print")
    assert not page.locator("#reveal").is_visible()
    assert page.locator("#fit .key .best").evaluate("mark => getComputedStyle(mark).stroke") == "rgb(11, 99, 182)"


CUT_OFF = """() => [...document.querySelectorAll("main :is(math, td, th)")]
    .filter((node) => node.getBoundingClientRect().right > innerWidth - 10).map((node) => node.textContent)"""


@pytest.mark.parametrize("name", SCENES)
def test_any_fit_makes_a_page_in_which_nothing_is_cut_off_on_a_phone(show, name):
    page = show(SCENES[name]().page(anova=True), viewport={"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate(CUT_OFF) == []
    sizes = page.locator(".numbers").evaluate_all("boxes => boxes.map((box) => getComputedStyle(box).fontSize)")
    assert min(numbers(" ".join(sizes)), default=14) > 10
    assert "NaN" not in page.inner_html("main")
    assert page.evaluate("""document.fonts.check('1em "Lesson Math"')""")
    for table in page.locator("table:has(th:text-is('2.5%'))").all():
        assert "97.5%" in table.inner_text()


def test_other_models_open_on_the_data_and_show_the_loss_over_any_pair(show):
    page = show(sixsums.fit(CARS, degree=2).page())
    assert page.locator("figure svg").first.get_attribute("id") == "fit"
    page.select_option("#pair", "Intercept and speed^2")
    assert page.locator("#contours .label").all_text_contents()[0] == "Intercept"
    assert page.locator("#residuals .points").count() == 1
    assert page.locator("#working mtable").count() == 4


@pytest.mark.parametrize(("name", "scheme"), [("cars", "light"), ("cars", "dark"), ("parabola", "light")])
def test_axe_finds_nothing_serious(show, name, scheme):
    from axe_playwright_python.sync_playwright import Axe

    page = show(SCENES[name]().page(short=True), color_scheme=scheme)
    if name == "cars":
        page.click("#reveal")
        page.check("#editing")
        page.click("#remove")
        page.fill("#paste", "1,2 x")
        page.select_option("#search", "descent")
    violations = Axe().run(page).response["violations"]
    assert [(v["id"], v["nodes"][0]["html"]) for v in violations if v["impact"] in ("serious", "critical")] == []


def test_the_ready_page_is_current():
    page = sixsums.fit(CARS, LESSON).page(x_label="speed (km/h)", y_label="stopping distance (m)", anova=True)
    texts = (ROOT / "examples" / "lesson.html").read_text(encoding="utf-8"), page.html
    # The last bits of a p-value or an interval depend on the machine's SciPy.
    ready, current = (re.sub(r"(:-?\d+\.\d{10})\d+", r"\1", text) for text in texts)
    assert ready.splitlines() == current.splitlines(), "Run make page."
