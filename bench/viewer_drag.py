"""Drags a model around in `snell view` under headless Chromium, and counts the frames shown."""

import argparse
import shutil
import subprocess
import time
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

SECONDS = 4


def drag(page: Page) -> None:
    def frames() -> int:
        return int(page.get_attribute("#viewport", "data-frames") or 0)

    page.wait_for_selector("#progress:has-text('a pixel')")
    page.mouse.move(300, 400)
    page.mouse.down()
    before, start = frames(), time.monotonic()
    while (seconds := time.monotonic() - start) < SECONDS:
        page.mouse.move(300 + 100 * seconds, 400)
    rate = (frames() - before) / seconds
    size = page.evaluate("`${picture.width} x ${picture.height}`")
    print(f"{page.inner_text('#model-size')}: {rate:.1f} frames a second, at {size}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="*", help="the default is the example scene")
    parser.add_argument("--snell", default=Path(__file__).parent.parent / "build" / "snell")
    asked = parser.parse_args()
    words = [asked.snell, "view", "--port", "0", *asked.model]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        try:
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                page = browser.new_page(viewport={"width": 1360, "height": 820})
                page.goto(f"{server.stdout.readline().strip()}#picture")
                drag(page)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
