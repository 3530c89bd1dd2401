"""The HTML report in headless Chromium. DIFA_PROFILE names the binary; the default is that of `cargo build`."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
DIFA = os.path.abspath(os.environ.get("DIFA_PROFILE", ROOT / "target" / "debug" / "difa-profile"))
CHROMIUM = shutil.which("chromium")
HOSTILE = "</script><b>"
SOURCE_TEXT = '// <img src=x onerror="document.title=1"><!-- @@data@@'

pytestmark = pytest.mark.skipif(CHROMIUM is None and "CI" not in os.environ, reason="chromium is not on the path")


def shell(folder, command):
    environment = os.environ | {"PATH": f"{Path(DIFA).parent}:{os.environ['PATH']}", "DIFA_CACHE": f"{folder}/cache"}
    return subprocess.check_output(["bash", "-ec", command], cwd=folder, env=environment, text=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Prime on 2 to 40; on 1, which alone reaches line 9, under a hostile name; and on a word, which fails."""
    folder = tmp_path_factory.mktemp("report")
    lines = (ROOT / "fixtures/conformance/Prime.java").read_text().split("\n")
    lines[8] += SOURCE_TEXT
    (folder / "Prime.java").write_text("\n".join(lines))
    (folder / "defects.csv").write_text("test,defect\nword,parsing\n")
    shell(
        folder,
        f"""javac -g -d classes Prime.java
        (seq 2 40; echo word) > items
        difa-profile run --each-line items --reuse-jvm -- java -cp classes Prime {{}}
        difa-profile run --test '{HOSTILE}' -- java -cp classes Prime 1
        difa-profile report --output report.html --source . --defects defects.csv --keep-failures --metric jaccard""",
    )
    return folder


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser, folder):
    page, problems = browser.new_page(offline=True), []
    page.on("pageerror", problems.append)
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda request: request.url.endswith(".html") or problems.append(request.url))
    page.goto((folder / "report.html").as_uri())
    yield page
    page.close()
    assert problems == []


def test_the_answer_comes_first_and_its_command_runs_the_kept_tests(page, folder):
    ran = shell(folder, page.locator(".commands code").inner_text().replace("COMMAND", "echo")).splitlines()
    expect(page.locator("h1")).to_have_text(f"{len(ran)} of 41 tests keep 100% of the recorded behaviour")
    page.select_option("#filter", "kept")
    expect(page.locator("#rows td:first-child")).to_have_text(ran)
    expect(page.locator(".plots .heading:not(:empty)")).to_have_text(
        ["Features covered against tests selected", "Defects revealed against tests selected"]
    )


def test_search_finds_a_hostile_name_and_all_stays_text(page):
    expect(page.locator("#rows tr")).to_have_count(25)
    page.fill("#search", "</SCRIPT")
    expect(page.locator("#matches")).to_have_text("1 of 41 tests")
    page.get_by_role("button", name=HOSTILE).click()
    expect(page.locator("#rows pre")).to_contain_text(f'9  System.out.println("prime");{SOURCE_TEXT}')
    page.get_by_role("button", name="Show on the map").click()
    expect(page.locator("#chosen h3")).to_have_text(HOSTILE)
    assert (page.title(), page.locator("img, :is(h3, button) :not(wbr)").count()) == ("difa-profile report", 0)


def test_a_click_on_the_failure_s_mark_shows_it(page):
    page.locator("#map").scroll_into_view_if_needed()
    mark = page.locator("#map .mark-failed").bounding_box()
    page.mouse.click(mark["x"] + mark["width"] / 2, mark["y"] + mark["height"] / 2)
    expect(page.locator("#chosen h3")).to_have_text("word")
    expect(page.locator("#chosen")).to_contain_text("Kept, no. 1: did not pass")
    expect(page.locator("#chosen li")).to_have_count(5)


def test_the_keyboard_moves_over_the_map_and_opens_rows(page):
    page.locator("#map").focus()
    visited = set()
    for key in ["ArrowUp", "ArrowLeft", "ArrowLeft", "ArrowRight", "ArrowRight", "ArrowRight"]:
        page.keyboard.press(key)
        visited.add(page.locator("#chosen h3").inner_text())
    assert len(visited) > 1
    page.locator("#order").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#rows .details")).to_contain_text("Nearest neighbours")


def test_equivalent_tests_are_grouped_and_one_stands_in(page):
    page.locator("#groups summary").first.click()
    expect(page.locator("#groups li button")).to_have_text(sorted(map(str, range(4, 41, 2))))
    page.select_option("#filter", "left")
    expect(page.locator("#rows tr").first).to_contain_text("Left out for ")


@pytest.mark.parametrize(("scheme", "ground"), [("light", "rgb(255, 255, 255)"), ("dark", "rgb(13, 17, 23)")])
def test_it_fits_a_phone_in_either_scheme(page, scheme, ground):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": 340, "height": 700})
    page.locator("#rows button").first.click()
    expect(page.locator("body")).to_have_css("background-color", ground)
    assert page.evaluate("document.documentElement.scrollWidth") <= 340


def test_a_store_of_one_imported_test_has_a_page(page, tmp_path):
    shell(
        tmp_path,
        "printf 'test,feature\\nonly,x\\n' > t.csv; difa-profile import t.csv; difa-profile report --output r.html",
    )
    page.goto((tmp_path / "r.html").as_uri())
    expect(page.locator("h1")).to_have_text("1 of 1 test keeps 100% of the recorded behaviour")
    page.locator("#map").click()
    expect(page.locator("#chosen h3")).to_have_text("only")
