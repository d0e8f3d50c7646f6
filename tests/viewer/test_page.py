"""The viewer's page in headless Chromium. Screenshots go to the current folder."""

import base64
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pytest
from conftest import MARKUP, viewing
from PIL import Image
from playwright.sync_api import Browser, Page, expect, sync_playwright
from shell import SNELL

STRUCTURES = ["SAH", "Median", "kd-tree", "Grid", "Brute force"]

expect.set_options(timeout=120000)


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser: Browser, address: str) -> Iterator[Page]:
    """The test scene at rest. The page may raise no error, and ask no other server."""
    context = browser.new_context(
        viewport={"width": 789, "height": 451},
        device_scale_factor=0.25,
        permissions=["clipboard-read", "clipboard-write"],
    )
    page = context.new_page()
    faults: list[str] = []
    asked: list[str] = []
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("console", lambda line: faults.append(line.text))
    page.on("request", lambda request: asked.append(request.url))
    page.goto(address)
    rest(page)
    yield page
    context.close()
    assert [fault for fault in faults if "net::" not in fault] == []
    assert all(url.startswith(("http://127.0.0.1:", "blob:")) for url in asked)


def rest(page: Page) -> None:
    expect(page.locator("#viewport")).to_have_attribute("data-state", "done")


def picture(page: Page) -> bytes:
    rest(page)
    return base64.b64decode(page.evaluate("picture.toDataURL()").split(",")[1])


def choose(page: Page, label: str) -> None:
    page.get_by_role("radio", name=label, exact=True).check()


def flag(page: Page, name: str) -> np.ndarray:
    words = (page.locator("#command").text_content() or "").split()
    return np.array(words[words.index(name) + 1].split(","), float)


def drag(page: Page, start: tuple[float, float], end: tuple[float, float]) -> None:
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=4)
    page.mouse.up()


def flat_costs(page: Page) -> dict[str, int]:
    expect(page.locator("#flat-costs")).to_have_attribute("aria-busy", "false")
    rows = [row.split("\t") for row in page.locator("#flat-costs tbody tr").all_inner_texts()]
    return {row[0].strip(): int(row[-2].replace(",", "")) for row in rows}


def test_the_mouse_and_the_keys_move_the_camera(page: Page) -> None:
    first = picture(page)
    drag(page, (200, 250), (260, 250))
    assert flag(page, "--eye")[0] < -1
    assert np.linalg.norm(flag(page, "--eye")) == pytest.approx(6, abs=1e-3)
    assert picture(page) != first
    page.keyboard.press("+")
    assert np.linalg.norm(flag(page, "--eye")) == pytest.approx(6 / 1.15, abs=1e-3)
    page.keyboard.press("Shift+ArrowUp")
    assert flag(page, "--at")[1] > 0
    page.keyboard.press("ArrowUp")
    assert flag(page, "--eye")[1] > flag(page, "--at")[1]
    page.keyboard.press("Home")
    expect(page.locator("#command")).to_contain_text("--eye 0,0,6 --at 0,0,0")
    assert picture(page) == first
    page.mouse.wheel(0, 300)
    expect(page.locator("#command")).not_to_contain_text("--eye 0,0,6 ")
    assert flag(page, "--eye")[2] > 6


def test_structures_change_the_heat_map_and_not_the_picture(page: Page) -> None:
    def pictures() -> set[bytes]:
        found = set()
        for structure in reversed(STRUCTURES):
            choose(page, structure)
            found.add(picture(page))
        return found

    assert len(pictures()) == 1
    choose(page, "Heat map")
    assert len(pictures()) == 5
    expect(page.locator("#scale")).to_contain_text("Tests a ray")


@pytest.mark.parametrize(
    ("mode", "written"),
    [
        ("Shaded", "a.png"),
        ("Normals", "a.normal.png"),
        ("Depth", "a.depth.png"),
        ("Heat map", "a.cost.png"),
    ],
)
def test_the_copied_command_renders_the_saved_picture(
    page: Page, tmp_path: Path, mode: str, written: str
) -> None:
    drag(page, (200, 250), (231, 263))
    choose(page, "Median")
    page.get_by_label("Two children").check()
    page.get_by_label("Exposure").fill("0.5")
    choose(page, mode)
    rest(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="Save picture").click()
    page.get_by_role("button", name="Copy command").click()
    command = page.evaluate("navigator.clipboard.readText()")
    path = f"{Path(SNELL).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(
        ["sh", "-c", f"{command} -o a.png"], cwd=tmp_path, env={"PATH": path}, check=True
    )
    saved, rendered = (
        Image.open(name).convert("RGB") for name in (download.value.path(), tmp_path / written)
    )
    assert np.array_equal(saved, rendered)


def test_one_ray_by_keyboard_shows_names_as_text(page: Page) -> None:
    assert MARKUP in page.title()
    expect(page.locator("#model-name")).to_contain_text(MARKUP)
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("tab", name="One ray")).to_have_attribute("aria-selected", "true")
    rays = page.get_by_role("treeitem")
    expect(rays.filter(has_text="Reflected").first).to_contain_text("4%")
    expect(rays.filter(has_text="Refracted").first).to_contain_text(f"in {MARKUP}")
    assert page.locator("img").count() == 1

    expect(page.locator("#ray-stepper p")).to_contain_text("the nearest hit is 5 away")
    whole_search = page.evaluate("overlay.toDataURL()")
    page.locator("#ray-stepper input").press("Home")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#ray-stepper p")).to_contain_text(re.compile(r"Step 1 of \d+: the ray"))
    assert page.evaluate("overlay.toDataURL()") != whole_search
    rays.first.press("ArrowDown")
    expect(rays.nth(1)).to_be_focused()
    choose(page, "Brute force")
    expect(page.locator("#ray-cost dd")).to_have_text(["0", "0", "20"])

    page.mouse.click(5, 60)
    expect(rays).to_have_text([re.compile("Camera.*to the sky")])


def test_flatland_s_presets_show_what_they_claim(page: Page) -> None:
    page.get_by_role("tab", name="Flatland").click()
    costs = flat_costs(page)
    assert costs.pop("Brute force") == 24
    assert max(costs.values()) < 12
    choose(page, "Teapot in a stadium")
    costs = flat_costs(page)
    assert costs["Grid"] > 300 > 10 * costs["SAH"]
    choose(page, "Overlap")
    costs = flat_costs(page)
    assert costs["SAH"] == costs["Median"] == costs["Brute force"] == 100


def test_flatland_s_ray_follows_the_pointer_the_sliders_and_the_keys(page: Page) -> None:
    page.get_by_role("tab", name="Flatland").click()
    page.get_by_label("Origin x").fill("80")
    page.get_by_label("Origin y").fill("50")
    page.get_by_label("Circles", exact=False).and_(page.locator("input")).press("End")
    assert flat_costs(page)["Brute force"] == 5000
    frame = page.locator("#plane").bounding_box()
    assert frame
    x, y = frame["x"] + frame["width"] / 2, frame["y"] + frame["height"] / 2
    drag(page, (x + 100, y), (x - 100, y - 100))
    assert float(page.locator("#angle").input_value()) == pytest.approx(135, abs=0.5)
    page.keyboard.press("Shift+ArrowUp")
    expect(page.get_by_label("Origin y")).to_have_value("51")
    drag(page, (x, y), (0, y))
    expect(page.get_by_label("Origin x")).to_have_value("0")


def test_the_example_opens_anywhere_and_fits_a_narrow_window(page: Page) -> None:
    page.set_viewport_size({"width": 340, "height": 640})
    spilling = "(all) => all.filter((e) => e.scrollWidth > e.clientWidth).map((e) => e.innerText)"
    with viewing() as example:
        page.goto(example)
        expect(page.locator("#progress")).to_contain_text("a pixel")
        assert page.title().startswith("Example scene")
        for tab in ("Picture", "One ray", "Flatland"):
            page.get_by_role("tab", name=tab).click()
            page.screenshot(path=f"narrow {tab}.png")
            for size in ("15px", ""):  # the larger stands for a system with a wide font
                page.evaluate("(size) => { document.body.style.fontSize = size; }", size)
                assert page.locator("body, aside, .choices div").evaluate_all(spilling) == []
    page.get_by_role("button", name="Shuffle").click()
    expect(page.get_by_role("alert")).to_contain_text("Snell does not answer")


def test_a_path_traced_picture_is_refined_live(page: Page) -> None:
    shaded = picture(page)
    choose(page, "Path traced")
    expect(page.locator("#command")).to_contain_text("--integrator path")
    expect(page.locator("#command")).to_contain_text(re.compile(r"--samples \d{3}"))
    assert picture(page) != shaded
    expect(page.locator("#command")).to_contain_text("--samples 1024")
