"""From a slider's key press to the repaint, beside a bare Streamlit page in the same browser."""

import sys
import tempfile
from pathlib import Path
from statistics import median

import pandas as pd
from playwright.sync_api import Page

from benchmarks.targets import target
from tests.support.browser import TANDEM, chromium, serving

MOVES, WARM_UP = 100, 6
BARE = [sys.executable, "-m", "streamlit", "run", str(Path(__file__).with_name("bare_page.py"))]
# The settings of Tandem's that touch speed, so that the peer is not held back.
BARE += ["--server.address=127.0.0.1", "--server.headless=true", "--runner.postScriptGC=false"]
BARE += ["--browser.gatherUsageStats=false", "--server.port"]

WATCH = """selector => {
  const read = () => document.querySelector(selector)?.innerHTML;
  const before = read();
  window.repainted = new Promise((resolve, reject) => document.addEventListener("keydown", () => {
    const start = performance.now();
    setTimeout(() => reject("No repaint"), 10000);
    const observer = new MutationObserver(() => {
      if (read() && read() !== before) {
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
      }
    });
    observer.observe(document.body, {subtree: true, childList: true, attributes: true});
  }, {once: true, capture: true}));
}"""


def measure() -> pd.DataFrame:
    with (
        tempfile.TemporaryDirectory() as one,
        tempfile.TemporaryDirectory() as other,
        serving([*TANDEM, "--db", "unused.duckdb", "serve", "--port"], Path(one)) as tandem,
        serving(BARE, Path(other)) as bare,
        chromium() as browser,
    ):
        pages = {}
        for address, selector in (
            (f"{tandem}/consultation?view=table", ".ranking"),
            (bare, ".mark-rect"),
        ):
            pages[selector] = browser.new_page(viewport={"width": 1366, "height": 768})
            pages[selector].goto(address)
            pages[selector].wait_for_selector(selector, timeout=120_000)
        times = [
            [_time(page, selector, move) for selector, page in pages.items()]
            for move in range(WARM_UP + MOVES)
        ]
    ours, peer = map(median, zip(*times[WARM_UP:], strict=True))
    return pd.DataFrame([target("Slider to repaint", ours, "A bare page", peer, 1.5)]).rename(
        columns={"Seconds": "Milliseconds", "Its seconds": "Its milliseconds"}
    )


def _time(page: Page, selector: str, move: int) -> float:
    page.evaluate(WATCH, selector)
    page.get_by_role("slider").first.press("ArrowLeft" if move % 2 else "ArrowRight")
    elapsed = page.evaluate("window.repainted")
    page.wait_for_timeout(300)
    return elapsed
