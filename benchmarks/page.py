"""How long the interactive page takes to follow a move, with 2,000 points."""

import shutil
import statistics

import sixsums

from .inputs import FOLDER, columns

# A message posted from within a frame arrives once that frame has been laid out and painted.
_MOVES = """async () => {
  const [slider, times] = [document.getElementById("slope-slider"), []];
  for (let k = 0; k < 120; k += 1) {
    await new Promise(requestAnimationFrame);
    const start = performance.now();
    slider.value = Number(slider.min) + ((slider.max - slider.min) * (30 + (k % 60))) / 120;
    slider.dispatchEvent(new Event("input"));
    const channel = new MessageChannel();
    await new Promise((done) => { channel.port1.onmessage = done; channel.port2.postMessage(0); });
    times.push(performance.now() - start);
  }
  return times;
}"""


def redraw_seconds(errors):
    from playwright.sync_api import sync_playwright

    FOLDER.mkdir(exist_ok=True)
    sixsums.fit(columns(1_000_000)).page().save(FOLDER / "page.html")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto((FOLDER / "page.html").as_uri())
        page.click("#unveil")
        page.set_checked("#squares", errors == "squares")
        return statistics.median(page.evaluate(_MOVES)) / 1000
