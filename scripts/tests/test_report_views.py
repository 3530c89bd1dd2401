"""The report's views agree with each other, its commands run, and the reader keeps their place among the views."""

import re

import pytest
from playwright.sync_api import expect
from report_page import ROOT, click, names, needs_chromium, shell, visit

pytestmark = needs_chromium

STORE = "--store 'my store'"
FAILING = [*map(str, range(100, 210)), "it's"]


@pytest.fixture(scope="module")
def signs(tmp_path_factory):
    """More failures than `locate` explains, in a store that only `--store` or its variable finds."""
    folder = tmp_path_factory.mktemp("report") / "signs"
    folder.mkdir()
    (folder / "items").write_text("\n".join([*map(str, range(1, 9)), *FAILING]))
    (folder / "defects.csv").write_text("test,defect\n100,large\n")
    options = f"--source {ROOT}/fixtures/report --defects defects.csv --metric jaccard --seed 3"
    shell(
        folder,
        f"""javac -g -d classes {ROOT}/fixtures/report/Sign.java
        difa-profile run --profile full {STORE} --each-line items --reuse-jvm -- java -cp classes Sign {{}}
        difa-profile {STORE} report --output report.html {options}
        DIFA_STORE='my store' difa-profile report --output blind.html --ignore-outcomes --budget=5 --profile bb,bbe""",
    )
    return folder


def runners(page, signs, line):
    visit(page, signs / "report.html", "view=source&file=Sign.java")
    return int((page.locator(f"#line-{line} a").all_inner_texts() or ["0"])[0].split()[0])


def test_failures_source_and_locate_count_the_same_tests(page, signs):
    visit(page, signs / "report.html", "view=failures")
    places = page.locator(".suspects > li > a").all_inner_texts()
    reasons = page.locator(".suspects > li > p").all_inner_texts()
    located = shell(signs, f"difa-profile locate {STORE}").replace("`", "")
    assert "Sign.java:9" in places
    for place, reason in zip(places, reasons, strict=True):
        counts = re.search(r"run by (\d+) of \d+ failing and (\d+) of \d+ passing tests(?:, and by (\d+))?", reason)
        assert sum(int(count or 0) for count in counts.groups()) == runners(page, signs, place.split(":")[1]), place
        assert reason in located


def test_a_line_is_marked_only_if_no_other_test_runs_it(page, signs):
    marked = set()
    for test in range(1, 9):
        visit(page, signs / "report.html", f"view=tests&test={test}")
        marked |= set(page.locator("#chosen .listing .sole a").all_inner_texts())
    assert marked == {str(line) for line in range(1, 17) if runners(page, signs, line) == 1} == {"13"}
    visit(page, signs / "report.html", "view=tests&test=7")
    expect(page.locator("#chosen .code")).to_contain_text("as in no other test")


def test_why_it_failed_shows_the_test_that_was_asked_about(page, signs):
    visit(page, signs / "report.html", "view=failures")
    unranked = page.locator(".failure").last.locator("li a").first.inner_text()
    for test in ["208", "it's", unranked]:
        visit(page, signs / "report.html", f"view=tests&test={test}")
        click(page, "Why it failed")
        expect(page.locator(".failure")).to_have_count(1)
        expect(page.locator(".failure li a").first).to_have_text(test)


@pytest.mark.parametrize("report", ["report.html", "blind.html"])
def test_every_command_on_the_page_runs_and_no_backtick_shows(page, signs, report):
    commands = set()
    for address in ["view=summary", "view=failures", "view=failures&test=it's", "view=source", "view=tests&test=209"]:
        visit(page, signs / report, address)
        assert "`" not in page.locator("body").inner_text(), address
        commands |= {code for code in page.locator("code").all_text_contents() if "difa-profile " in code}
    assert {"select", "locate"} <= {command.split()[1] for command in commands}
    for command in commands:
        assert shell(signs, "set -o pipefail; " + command.replace("COMMAND", "echo")), command


def test_a_curves_command_is_blind_and_has_the_reports_options(page, signs):
    visit(page, signs / "report.html")
    expect(page.locator("dt:text-is('one per cluster') + dd")).to_have_text(
        f"difa-profile select {STORE} --seed 3 --ignore-outcomes --by cluster --metric jaccard --budget 10%"
    )


@pytest.mark.parametrize("width", [340, 1200])
def test_back_returns_to_the_place_and_the_focus(page, signs, width):
    page.set_viewport_size({"width": width, "height": 500})
    for view, more, links in [
        ("tests", "#more-rows button", "#rows a"),
        ("failures", ".failure button", ".failure li a"),
    ]:
        visit(page, signs / "report.html", f"view={view}")
        page.locator(more).first.click()
        link = page.locator(links).nth(80 if view == "tests" else 9)
        link.focus()
        text, scroll = link.inner_text(), page.evaluate("scrollY")
        assert scroll > 0 or view == "failures"
        page.keyboard.press("Enter")
        expect(page.locator("#chosen")).to_be_focused()
        click(page, "Source")
        page.go_back()
        page.go_back()
        expect(link).to_be_focused()
        assert (link.inner_text(), page.evaluate("scrollY")) == (text, scroll)


def test_the_focus_moves_into_each_new_view(page, signs):
    visit(page, signs / "report.html", "view=tests&test=100")
    for name in ["Show on the map", "Why it failed", "Sign.java:10", "All files", "Sign.java"]:
        page.get_by_role("link", name=name, exact=True).first.press("Enter")
        expect(page.locator("main :focus")).to_be_visible()
    click(page, "Tests")
    expect(names(page)).to_have_count(50)
