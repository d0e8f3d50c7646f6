"""The viewer's page in headless Chromium, by what a user sees."""

import base64
import io
import itertools
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pytest
from conftest import MARKUP, TIMEOUT_SECONDS, viewing
from PIL import Image
from playwright.sync_api import Browser, Locator, Page, expect, sync_playwright
from shell import SNELL

STRUCTURES = ["BVH, SAH", "BVH, median", "kd-tree", "Grid", "Brute force"]
VISITS = itertools.count()
NUMBER = r"\d+(?:\.\d+)?"

expect.set_options(timeout=1000 * TIMEOUT_SECONDS)


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(scope="module")
def shared_page(browser: Browser) -> Page:
    """One tab serves every test, since a new one takes longer than most of them. Its pixels are
    large, so that pictures are quick to render."""
    permissions = ["clipboard-read", "clipboard-write"]
    return browser.new_context(device_scale_factor=0.125, permissions=permissions).new_page()


@pytest.fixture
def page(shared_page: Page) -> Iterator[Page]:
    """The page may raise no error, and ask no other server."""
    faults: list[str] = []
    asked: list[str] = []
    listeners = {
        "pageerror": lambda error: faults.append(error.message),
        "console": lambda line: faults.append(line.text),
        "request": lambda request: asked.append(request.url),
    }
    for event, listener in listeners.items():
        shared_page.on(event, listener)
    shared_page.set_viewport_size({"width": 1204, "height": 802})
    yield shared_page
    for event, listener in listeners.items():
        shared_page.remove_listener(event, listener)
    assert [fault for fault in faults if "net::" not in fault] == []
    assert all(url.startswith(("http://127.0.0.1:", "blob:")) for url in asked)


def settle(page: Page) -> None:
    """Waits until no answer is awaited, and any picture is finished."""
    page.wait_for_selector(
        "main[aria-busy=false]:has(#viewport:is(.elsewhere, [data-state=done]))", state="attached"
    )


def visit(page: Page, link: str) -> None:
    """A new query makes the browser load the page anew, as another fragment alone would not."""
    page.goto(re.sub(r"(\?\d+)?(?=#|$)", f"?{next(VISITS)}", link, count=1))
    settle(page)
    expect(page.get_by_role("alert")).to_be_hidden()


def button(page: Page, name: str) -> Locator:
    return page.get_by_role("button", name=name, exact=True)


def press(page: Page, name: str) -> None:
    """By the keyboard, which also spares the wait for the button to stand still."""
    button(page, name).press("Enter")
    settle(page)


def choose(page: Page, label: str) -> None:
    page.get_by_role("radio", name=label, exact=True).press("Space")
    settle(page)


def drag(page: Page, start: tuple[float, float], end: tuple[float, float]) -> None:
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=2)
    page.mouse.up()
    settle(page)


def canvas(page: Page, name: str) -> bytes:
    settle(page)
    return base64.b64decode(page.locator(name).evaluate("(c) => c.toDataURL()").split(",")[1])


def sentence(page: Page) -> str:
    return page.inner_text("#step-sentence")


def numbers(text: str) -> list[float]:
    return [float(word) for word in re.findall(NUMBER, text.replace(",", ""))]


def counters(page: Page) -> list[float]:
    return numbers(" ".join(page.locator("#counters .total").all_inner_texts()))


def node(page: Page, name: str) -> Locator:
    return page.get_by_role("treeitem", name=f"Box {name},")


def copy_link(page: Page) -> str:
    page.locator("#copy-link").press("Enter")
    return str(page.evaluate("navigator.clipboard.readText()"))


# ---- The plane of circles ----


def on_screen(page: Page, x: float, y: float) -> tuple[float, float]:
    frame = page.locator("#plane").bounding_box()
    assert frame
    zoom = 0.97 * min(frame["width"] / 160, frame["height"] / 100)
    return (
        frame["x"] + frame["width"] / 2 + (x - 80) * zoom,
        frame["y"] + frame["height"] / 2 - (y - 50) * zoom,
    )


def structure_costs(page: Page) -> dict[str, float]:
    rows = page.locator("#structures > div").all_inner_texts()
    return {name: numbers(row)[-1] for name, row in zip(STRUCTURES, rows, strict=True)}


def test_the_tour_says_what_the_page_shows(page: Page, address: str) -> None:
    visit(page, f"{address}#traversal")
    press(page, "Take the tour")
    stops = {
        "24 circles and one ray": "That took 24 tests, one for each circle",
        "bounding volume hierarchy": "Nothing has been tested yet",
        "Near-first traversal": "Enter box C, the nearer child: it starts at 41.8, and B at 80.6",
        "A miss rules out": "Test box G: the ray misses it. Its 4 circles are never tested",
        "A hit shortens the ray": "The ray now ends at 51.9 and not at ∞",
        "Both were pruned": "it starts at 80.6, beyond the best hit at 51.9",
        "Why not stop": re.compile(r"starts at 2\d\.\d, not beyond the best hit at 5\d"),
        "Near-first order is now off": "That took 19 tests, where brute force takes 24",
        "5,000 circles": re.compile(r"That took [3-9]\d tests, where brute force takes 5,000"),
        "surface-area heuristic": "Split box A's 24 circles",
    }
    for words, step in stops.items():
        expect(page.locator("#tour-text")).to_contain_text(words)
        expect(page.locator("#step-sentence")).to_contain_text(step)
        page.keyboard.press("Enter")
        settle(page)
    expect(page.locator("#objects button").first).to_be_visible()
    press(page, "Finish")
    expect(page.locator("#tour")).to_be_hidden()


def test_each_step_has_its_outcome_stack_and_count(page: Page, address: str) -> None:
    visit(page, f"{address}#traversal?step=0&y=60&angle=-3")
    stack: list[str] = []
    tests = 0
    best = np.inf
    seen = set()
    read = """() => ["step-outcome", "step-sentence", "counters"].map((id) =>
        document.getElementById(id).innerText).concat(stack.ariaLabel)"""
    page.locator("#step-next").focus()
    while "Done" not in seen:
        page.keyboard.press("Enter")
        outcome, words, work, chart = page.evaluate(read)
        seen.add(outcome)
        tests += words.startswith("Test ")
        if outcome == "Put off":
            stack.insert(0, words.split()[3].strip(":"))
            assert numbers(words)[0] >= numbers(words)[1]
        if "off the stack" in words:
            assert words.split()[2] == stack.pop(0)
        if outcome == "Best hit":
            assert numbers(words)[1] < best
            best = numbers(words)[1]
        if outcome == "Pruned":
            assert numbers(words)[0] > numbers(words)[1] == best
        assert numbers(work)[0] == tests
        assert chart.endswith(f"On the stack: {', '.join(stack) or 'nothing'}.")
        assert numbers(chart) == ([0, best] if best < np.inf else [0])
    assert {"Crossed", "Missed", "Put off", "Entered", "Pruned", "Hit", "Best hit"} <= seen
    assert counters(page) == [structure_costs(page)["BVH, SAH"], 24]


def test_states_differ_without_colour(browser: Browser, address: str) -> None:
    page = browser.new_page(viewport={"width": 1204, "height": 802})
    visit(page, f"{address}#traversal?step=pruned")
    named = {"not reached": "D", "waiting": "B", "visited": "C", "missed": "G", "pruned": "W"}
    for state, name in named.items():
        expect(node(page, name)).to_have_attribute("aria-label", f"Box {name}, {state}")
    page.locator("svg text").evaluate_all("(all) => all.forEach((text) => text.remove())")
    grey = Image.open(io.BytesIO(page.screenshot())).convert("L")

    def pattern(x: float, y: float, reach: int) -> np.ndarray:
        square = grey.crop((round(x) - reach, round(y) - reach, round(x) + reach, round(y) + reach))
        return np.array(square) > 70

    boxes = [node(page, name).locator(".ring").bounding_box() for name in named.values()]
    nodes = [pattern(b["x"] + b["width"] / 2, b["y"] + b["height"] / 2, 11) for b in boxes if b]
    circles = page.request.get(
        f"{address}api/plane?preset=even&count=24&seed=6&leaf=2&structure=sah"
    )
    # These are not reached, tested, missed and pruned.
    places = [circles.json()["circles"][number - 1][:2] for number in (13, 3, 18, 22)]
    for patterns in (nodes, [pattern(*on_screen(page, *place), 11) for place in places]):
        gaps = [np.mean(a != b) for at, a in enumerate(patterns) for b in patterns[:at]]
        assert min(gaps) > 0.08
    page.close()


def test_the_tree_and_the_scene_are_linked(page: Page, address: str) -> None:
    visit(page, f"{address}#traversal")
    plain = canvas(page, "#plane")
    node(page, "G").hover()
    lit = canvas(page, "#plane")
    assert lit != plain
    expect(page.locator("#slabs-note")).to_contain_text(
        "leaves the y slab at 75.9 before it enters the x slab at 103, so it misses box G"
    )
    page.mouse.move(*on_screen(page, 138, 70))
    expect(page.locator("#tree-note")).to_have_text("Box G holds 4 circles. Missed at step 8.")
    expect(node(page, "G")).to_have_class(re.compile("pointed"))
    page.mouse.click(*on_screen(page, 138, 70))
    page.mouse.move(0, 0)
    expect(node(page, "G")).to_have_attribute("aria-selected", "true")
    assert canvas(page, "#plane") == lit

    page.locator("#tree").press("ArrowUp")
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#tree-note")).to_contain_text("Box B holds 13 circles")
    expect(page.locator("#slabs-note")).to_contain_text("in both slabs from 80.6")
    press(page, "Go to step 21")
    assert sentence(page).startswith("Take box B off the stack and prune it")


def test_the_switches_change_the_work_and_not_the_hit(page: Page, address: str) -> None:
    visit(page, f"{address}#traversal")
    table = numbers(page.locator("#switch-costs tbody").inner_text())
    found = []
    for switch in ("Pruning", "Near-first order", "Pruning", "Near-first order"):
        page.get_by_role("switch", name=switch).press("Space")
        settle(page)
        assert sentence(page).startswith("The nearest hit is circle 16, at 51.9.")
        found.append((counters(page)[0], page.get_by_role("treeitem", name="pruned").count() > 0))
    assert found == [(table[1], False), (table[3], False), (table[2], True), (table[0], True)]
    assert table[0] < table[2] < table[1] == table[3]


def test_the_presets_show_what_they_claim(page: Page, address: str) -> None:
    visit(page, f"{address}#traversal")
    for structure in reversed(STRUCTURES):
        choose(page, structure)
        assert counters(page) == [structure_costs(page)[structure], 24]
    choose(page, "Teapot in a stadium")
    costs = structure_costs(page)
    assert costs["Grid"] > 300 > 5 * costs["BVH, SAH"]
    choose(page, "Overlap")
    costs = structure_costs(page)
    assert min(costs["BVH, SAH"], costs["BVH, median"]) > costs["Brute force"] == 100


def test_the_ray_and_the_circles_follow_the_pointer_and_the_keys(page: Page, address: str) -> None:
    visit(page, f"{address}#traversal")
    drag(page, on_screen(page, 6, 86), on_screen(page, 4, 50))
    drag(page, on_screen(page, 10, 70), on_screen(page, 4, 20))
    assert float(page.locator("#angle").input_value()) == pytest.approx(-90, abs=1)
    assert sentence(page).startswith("The ray hits nothing")
    page.mouse.dblclick(*on_screen(page, 4, 20))
    settle(page)
    assert numbers(sentence(page))[:2] == pytest.approx([25, 26], abs=0.5)
    drag(page, on_screen(page, 4, 20), on_screen(page, 4, 10))
    page.keyboard.press("ArrowUp")
    settle(page)
    assert numbers(sentence(page))[:2] == pytest.approx([25, 35], abs=0.5)
    page.keyboard.press("Delete")
    page.keyboard.press("Shift+ArrowUp")
    settle(page)
    assert float(page.get_by_label("Origin y").input_value()) == pytest.approx(51, abs=0.5)
    assert sentence(page).startswith("The ray hits nothing")
    press(page, "Add a circle")
    assert counters(page)[1] == 25

    visit(page, f"{address}#traversal?count=1")
    page.get_by_label("Chosen circle").fill("1")
    press(page, "Remove it")
    assert counters(page) == [0, 0]
    page.get_by_role("tab", name="Build").press("Enter")
    expect(page.locator("#step-count")).to_have_text("0 splits")


def test_the_build_takes_the_lowest_point_of_its_curves(page: Page, address: str) -> None:
    # Three circles of radius 2 in a row: a box that is w wide has a surface of 16w + 32.
    visit(page, f"{address}#build?count=4&leaf=1&edits=0,20,50,2,1,100,50,2,2,110,50,2,3,0,0,0")
    costs = [(96 + 2 * 256) / 1536, (2 * 1376 + 96) / 1536]
    label = page.locator("#costs-x").get_attribute("aria-label") or ""
    assert [float(cost) for cost in re.findall(NUMBER, label)] == pytest.approx(costs, rel=5e-3)
    assert "at x = 60: 1 left in B, 2 right in C" in sentence(page)

    visit(page, f"{address}#build")
    expect(page.locator("#costs-x")).to_contain_text("median 12.6")
    expect(page.locator("#costs-y")).to_contain_text("SAH 11.8")
    chosen = canvas(page, "#plane")
    page.get_by_label("Candidate").press("End")
    expect(page.locator("#split-sums")).to_contain_text("Drawn")
    assert canvas(page, "#plane") != chosen
    press(page, "Next")
    assert sentence(page).startswith("Split box B's 13 circles")
    expect(page.get_by_role("treeitem", name="built")).to_have_count(5)
    choose(page, "Median")
    assert "12 left in B, 12 right in C" in sentence(page)
    page.get_by_label("Step", exact=True).press("End")
    expect(page.get_by_role("treeitem", name="still to come")).to_have_count(0)


def test_rays_fall_through_the_edge_only_in_plain_floats(page: Page, address: str) -> None:
    visit(page, f"{address}#exactness")
    assert numbers(page.inner_text("#edge-plain-count"))[1] > 0
    assert numbers(page.inner_text("#edge-exact-count")) == [4096, 0, 0]
    assert canvas(page, "#edge-plain") != canvas(page, "#edge-exact")
    page.get_by_role("slider", name="Zoom").press("Home")
    assert canvas(page, "#edge-plain") == canvas(page, "#edge-exact")


def test_a_link_restores_the_plane(page: Page, address: str) -> None:
    def shown() -> tuple[bytes, str, str]:
        page.mouse.move(0, 0)
        return canvas(page, "#plane"), page.inner_text("main"), page.inner_html("#tree")

    visit(page, f"{address}#traversal?tour=3")
    press(page, "Shuffle")
    press(page, "Add a circle")
    choose(page, "BVH, median")
    drag(page, on_screen(page, 10, 30), on_screen(page, 90, 50))
    press(page, "Back")
    page.locator("#tree").press("ArrowUp")
    before = shown()
    link = copy_link(page)
    page.wait_for_url(link)
    visit(page, link)
    assert shown() == before

    visit(page, f"{address}#traversal")
    first = shown()
    visit(page, f"{address}#traversal?count=x&angle=NaN&edits=1,2&box={MARKUP}&tour=99&step=1e9")
    assert shown() == first


# ---- The model ----


def flag(page: Page, name: str) -> np.ndarray:
    words = (page.locator("#command").text_content() or "").split()
    return np.array(words[words.index(name) + 1].split(","), float)


def test_the_mouse_and_the_keys_move_the_camera(page: Page, address: str) -> None:
    visit(page, address)
    first = canvas(page, "#picture")
    drag(page, (200, 250), (320, 250))
    assert flag(page, "--eye")[0] < -1
    assert np.linalg.norm(flag(page, "--eye")) == pytest.approx(6, abs=1e-3)
    assert canvas(page, "#picture") != first
    page.keyboard.press("+")
    assert np.linalg.norm(flag(page, "--eye")) == pytest.approx(6 / 1.15, abs=1e-3)
    page.keyboard.press("Shift+ArrowUp")
    assert flag(page, "--at")[1] > 0
    page.keyboard.press("ArrowUp")
    assert flag(page, "--eye")[1] > flag(page, "--at")[1]
    page.keyboard.press("Home")
    expect(page.locator("#command")).to_contain_text("--eye 0,0,6 --at 0,0,0")
    assert canvas(page, "#picture") == first
    page.mouse.wheel(0, 300)
    expect(page.locator("#command")).not_to_contain_text("--eye 0,0,6 ")
    assert flag(page, "--eye")[2] > 6


def test_each_structure_has_its_own_heat_map(page: Page, address: str) -> None:
    visit(page, f"{address}#picture?mode=cost")
    maps = set()
    for structure in reversed(STRUCTURES):
        choose(page, structure)
        maps.add(canvas(page, "#picture"))
    assert len(maps) == 5
    choose(page, "By material")
    expect(page.locator("#objects button")).to_have_count(2)
    expect(page.locator("#objects")).to_contain_text(MARKUP)
    expect(page.locator("#scale")).to_contain_text("Tests a ray")


def test_the_copied_command_renders_the_saved_picture(
    page: Page, address: str, tmp_path: Path
) -> None:
    visit(page, address)
    drag(page, (200, 250), (231, 263))
    choose(page, "BVH, median")
    page.get_by_label("Two children").press("Space")
    page.get_by_label("Exposure").fill("0.5")
    files = {"Normals": "a.normal", "Depth": "a.depth", "Heat map": "a.cost", "Shaded": "a"}
    for mode, stem in files.items():
        choose(page, mode)
        with page.expect_download() as download:
            button(page, "Save picture").press("Enter")
        command = page.locator("#command").text_content()
        path = f"{Path(SNELL).parent}{os.pathsep}{os.environ['PATH']}"
        subprocess.run(
            ["sh", "-c", f"{command} -o a.png"], cwd=tmp_path, env={"PATH": path}, check=True
        )
        names = (download.value.path(), tmp_path / f"{stem}.png")
        assert np.array_equal(*(Image.open(name).convert("RGB") for name in names))
    button(page, "Copy command").press("Enter")
    assert page.evaluate("navigator.clipboard.readText()") == command

    shaded = page.evaluate("picture.toDataURL()")
    page.get_by_role("radio", name="Path traced").press("Space")
    expect(page.locator("#command")).to_contain_text(re.compile(r"--samples \d\d.*integrator path"))
    assert page.evaluate("picture.toDataURL()") != shaded


def test_one_ray_by_keyboard_shows_names_as_text(page: Page, address: str) -> None:
    visit(page, address)
    assert MARKUP in page.title()
    expect(page.locator("#model-name")).to_contain_text(MARKUP)
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("tab", name="One ray")).to_have_attribute("aria-selected", "true")
    rays = page.locator("#rays").get_by_role("treeitem")
    expect(rays.filter(has_text="Reflected").first).to_contain_text("4%")
    expect(rays.filter(has_text="Refracted").first).to_contain_text(f"in {MARKUP}")
    assert page.locator("img").count() == 1

    expect(page.locator("#step-sentence")).to_contain_text("The nearest hit is object 0, at 5.00")
    whole = canvas(page, "#overlay")
    press(page, "Restart")
    press(page, "Next")
    assert sentence(page).startswith("Test box B: the ray")
    assert counters(page) == [1, 20]
    assert canvas(page, "#overlay") != whole
    rays.first.press("ArrowDown")
    expect(rays.nth(1)).to_be_focused()
    choose(page, "Brute force")
    assert counters(page) == [20, 20]
    page.mouse.click(5, 60)
    expect(rays).to_have_text([re.compile("Camera.*to the sky")])


def test_the_heat_map_leads_to_the_costliest_ray(page: Page, costly_address: str) -> None:
    visit(page, costly_address)
    press(page, "Why is it slow?")
    objects = page.locator("#objects button")
    expect(objects.first).to_contain_text(MARKUP)
    unlit = canvas(page, "#overlay")
    objects.first.press("Enter")
    expect(page.locator("#objects-note")).to_contain_text("their boxes overlap")
    assert page.locator("img").count() == 1
    shade = np.array(Image.open(io.BytesIO(canvas(page, "#overlay"))))[..., 3]
    assert canvas(page, "#overlay") != unlit
    assert shade[len(shade) // 2, 10] > 150 > shade[len(shade) // 2, -15]
    press(page, "Follow its costliest ray")
    assert counters(page)[0] > 150

    press(page, "Side view")
    press(page, "Back")
    page.locator("#tree").press("ArrowUp")
    press(page, "Zoom to it")
    before = canvas(page, "#picture"), page.inner_text("main")
    visit(page, copy_link(page))
    assert (canvas(page, "#picture"), page.inner_text("main")) == before


def test_the_tree_is_peeled_down_into_instances(page: Page, costly_address: str) -> None:
    visit(page, costly_address)
    drawings = [canvas(page, "#overlay")]
    notes = []
    while button(page, "Deeper").get_attribute("aria-disabled") == "false":
        press(page, "Deeper")
        drawings.append(canvas(page, "#overlay"))
        notes.append(page.inner_text("#level-note"))
    assert len(set(drawings)) == len(drawings) > 3
    assert "inside instances" not in notes[0]
    assert "inside instances" in notes[-1]
    page.get_by_role("tab", name="One ray").press("Enter")
    expect(page.locator("#step-sentence")).to_contain_text(re.compile(r"triangle \d+ of hills"))
    page.locator("#tree .node.visited").last.hover()
    expect(page.locator("#tree-note")).to_contain_text("in an instance")


def test_the_example_opens_with_the_tour_and_fits_a_phone(page: Page) -> None:
    page.set_viewport_size({"width": 340, "height": 640})
    spilling = "(all) => all.filter((e) => e.scrollWidth > e.clientWidth).map((e) => e.innerText)"
    with viewing() as example:
        visit(page, example)
        assert page.title().startswith("Example scene")
        expect(page.locator("#tour-text")).to_contain_text("24 circles and one ray")
        expect(page.locator("#step-sentence")).to_be_in_viewport(ratio=1)
        press(page, "See the counters ↓")
        expect(page.locator("#counters")).to_be_in_viewport(ratio=1)
        press(page, "↑ Tour")
        expect(button(page, "Continue")).to_be_in_viewport(ratio=1)
        for tab in ("One ray", "Picture", "Exactness", "Build", "Traversal"):
            page.get_by_role("tab", name=tab).press("Enter")
            page.wait_for_selector("main[aria-busy=false]")
            for size in ("15px", ""):  # the larger stands for a system with a wide font
                page.evaluate("(size) => { document.body.style.fontSize = size; }", size)
                parts = page.locator("html, nav, aside, #stepper, .choices div")
                assert parts.evaluate_all(spilling) == []
    button(page, "Shuffle").press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Snell does not answer")
