"""A browser for the tests of the page, and what they do with it."""

import csv
import re
import shutil
from fractions import Fraction

import pytest
from conftest import CARS, require

import sixsums

QUIET = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update "
    "--disable-sync"
)
ROWS = [(int(speed), int(dist)) for speed, dist in list(csv.reader(CARS.read_text().splitlines()))[1:]]
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True}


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
        contexts.append(browser.new_context(**{"viewport": {"width": 1400, "height": 1500}, **settings}))
        page = contexts[-1].new_page()
        page.set_default_timeout(15_000)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.on(
            "request",
            lambda request: request.url.startswith(("file:", "data:", "blob:")) or complaints.append(request.url),
        )
        page.goto(path.as_uri())
        page.evaluate("document.fonts.ready")
        settle(page)
        return page

    yield show
    for context in contexts:
        context.close()
    assert complaints == []


@pytest.fixture
def cars(show):
    page = show(sixsums.fit(CARS).page(guess=(3, 0)))
    page.click("#unveil")
    settle(page)
    return page


def settle(page):
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")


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


def downloaded(page, kind):
    """Returns what a button offers. A browser would refuse to save many files in a row, so none is saved."""
    return page.evaluate(
        """(id) => new Promise((done) => {
            URL.createObjectURL = (blob) => (done(blob.text()), "blob:none");
            HTMLAnchorElement.prototype.click = () => {};
            document.getElementById(id).click();
        })""",
        f"download-{kind}",
    )
