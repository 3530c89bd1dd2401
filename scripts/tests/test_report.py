"""The HTML report in headless Chromium."""

import re
import shutil
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect
from report_page import ROOT, click, names, needs_chromium, shell, visit

HOSTILE = "</script><b>"
SOURCE_TEXT = '// <img src=x onerror="document.title=1"><!-- @@data@@'
PHONE = {"width": 340, "height": 700}
TESTS = 43
LINKS_OFF_SCREEN = """[...document.links].filter(link =>
    [...link.getClientRects()].some(box => box.left < 0 || box.right > innerWidth)).map(link => link.textContent)"""

pytestmark = needs_chromium


@pytest.fixture(scope="module")
def prime(tmp_path_factory):
    """Prime on 2 to 40; on 1, which alone reaches line 9, under a hostile name; and on a word, which fails.
    `hang` times out, and `kill` crashes with no profile. The tight report has a budget of 1, and 7 as given."""
    folder = tmp_path_factory.mktemp("report") / "primes"
    folder.mkdir()
    lines = (ROOT / "fixtures/conformance/Prime.java").read_text().split("\n")
    lines[8] += SOURCE_TEXT
    (folder / "Prime.java").write_text("\n".join(lines))
    (folder / "defects.csv").write_text("test,defect\nword,parsing\n")
    shell(
        folder,
        f"""javac -g -d classes Prime.java {ROOT}/fixtures/runner/Actor.java
        (seq 2 40; echo word) > items
        difa-profile run --profile full --each-line items --reuse-jvm -- java -cp classes Prime {{}}
        difa-profile run --profile full --test '{HOSTILE}' -- java -cp classes Prime 1
        (echo hang; echo kill) > items
        difa-profile run --each-line items --reuse-jvm --timeout 3 -- java -cp classes Actor {{}} || [ $? = 1 ]
        difa-profile report --output report.html --source . --defects defects.csv --keep-failures --metric jaccard
        echo 7 > given.txt
        difa-profile report --output tight.html --source . --by coverage --budget 1 --given given.txt""",
    )
    return folder


@pytest.fixture(scope="module")
def cart(tmp_path_factory):
    folder = shutil.copytree(ROOT / "fixtures/cart", tmp_path_factory.mktemp("report") / "cart")
    shell(folder, "difa-profile run --profile full -- mvn -q test; difa-profile report --output report.html")
    return folder


def centre(mark):
    box = mark.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


@pytest.mark.parametrize("report", ["report.html", "tight.html"])
def test_the_copied_command_runs_the_kept_items(page, prime, report):
    visit(page, prime / report)
    page.get_by_role("button", name="Copy").click()
    expect(page.locator(".command button")).to_have_text("Copied")
    ran = shell(prime, page.evaluate("navigator.clipboard.readText()").replace("COMMAND", "echo")).splitlines()
    expect(page.locator("h1")).to_contain_text(f"{len(ran)} of {TESTS} tests")
    click(page, "Tests")
    page.select_option("#filter", "kept")
    expect(names(page)).to_have_text(ran)


def test_the_command_of_a_build_runs_the_kept_tests_and_no_other_invocation(page, cart):
    visit(page, cart / "report.html")
    shell(cart, f"rm -r target/surefire-reports; {page.locator('.command code').inner_text()}")
    cases = ElementTree.parse(cart / "target/surefire-reports/TEST-shop.CartTest.xml").iter("testcase")
    ran = [
        "shop.CartTest#" + case.attrib["name"].replace("(int)", "") for case in cases if case.find("skipped") is None
    ]
    expect(page.locator(".figures")).to_contain_text(f"the command runs {len(ran)} tests")
    visit(page, cart / "report.html", "view=tests&filter=kept&order=name")
    expect(names(page)).to_have_text(sorted(ran))
    assert len(ran) < 6


def test_the_title_and_the_curves_say_where_they_come_from(page, prime):
    visit(page, prime / "report.html")
    assert re.fullmatch(r"primes, \d{4}-\d\d-\d\d: difa-profile report", page.title())
    features, defects = page.locator("figcaption").all()
    expect(features).to_contain_text("difa-profile select --keep-failures, which chooses by coverage")
    expect(features).to_contain_text("def-use pairs (dup)one line read what another wrote")
    expect(defects).to_contain_text("1 defect in 1 failing test")
    page.emulate_media(media="print")
    expect(page.locator("header b")).to_be_visible()
    expect(page.locator("nav")).to_be_hidden()


def test_a_dropped_test_says_what_is_lost_and_all_stays_text(page, prime):
    visit(page, prime / "tight.html", "view=tests")
    page.fill("#search", "</SCRIPT")
    expect(page.locator("#matches")).to_have_text(f"1 of {TESTS} tests")
    click(page, HOSTILE)
    expect(page.locator(".verdict")).to_contain_text("Dropped: loses line 9 of Prime.main. The budget went to 1 other")
    expect(page.locator("#chosen .code")).to_contain_text("Prime.main(String[])")
    assert (
        page.locator("#chosen .listing .sole code").last.text_content()
        == f'    System.out.println("prime");{SOURCE_TEXT}'
    )
    expect(page.locator("#chosen .stand-ins a")).to_have_text(["7"])
    click(page, "9")
    expect(page.locator("#file .details a")).to_have_text([HOSTILE])
    assert page.locator("img, :is(h3, a, code) :not(wbr)").count() == 0


def test_failing_timed_out_incomplete_and_given_tests_are_told_apart(page, prime):
    visit(page, prime / "tight.html")
    expect(page.locator("#alerts")).to_contain_text("This drops 2 failing tests for want of budget")
    expect(page.locator("#gaps")).to_contain_text("Incomplete profiles (1)")
    click(page, "See which")
    expect(names(page)).to_have_text(["hang", "word"])
    click(page, "hang")
    expect(page.locator("#chosen .caution")).to_contain_text("Its outcome is timeout")
    page.select_option("#filter", "all")
    for word, found in [("given", ["7"]), ("incomplete", ["kill"]), ("timeout", ["hang"])]:
        page.fill("#search", word)
        expect(names(page)).to_have_text(found)
    page.fill("#search", "kept")
    expect(names(page)).to_have_text(["kill"])
    click(page, "kill")
    expect(page.locator("#chosen .caution")).to_contain_text("Its profile is incomplete")


def test_search_finds_a_test_as_build_tools_print_it_and_the_tests_of_a_method(page, cart):
    visit(page, cart / "report.html", "view=tests")
    for printed in [
        "CartTest.refuses",
        "refuses()",
        "CartTest > refuses()",
        "shop.CartTest > refuses() FAILED",
        "refuses(shop.CartTest)",
        "[ERROR]   CartTest.refuses:31 expected: <1> but was: <2>",
        "shop.CartTest.refuses -- Time elapsed: 0.01 s <<< FAILURE!",
    ]:
        page.fill("#search", printed)
        expect(names(page)).to_have_text(["shop.CartTest#refuses"])
    page.fill("#search", "[2]")
    row = names(page).inner_text()
    method = row.removeprefix("shop.CartTest#").removesuffix("[2]")
    for printed in [f"CartTest > {method}(int) > [2] 5", f"shop.CartTest.{method}(int)[2]"]:
        page.fill("#search", printed)
        expect(names(page)).to_have_text([row])
    for search, count in [("Cart.total", 5), ("Cart.total()", 5), ("OtherTest > refuses()", 0)]:
        page.fill("#search", search)
        expect(page.locator("#matches")).to_have_text(f"{count} of 6 tests")


def test_a_failure_leads_to_its_suspects_and_along_the_chain_to_the_assertion(page, cart):
    visit(page, cart / "report.html", "view=tests&search=failed")
    click(page, "shop.CartTest#discounts")
    click(page, "Why it failed")
    expect(page.locator(".failure pre")).to_contain_text("expected: <90> but was: <80>")
    located = shell(cart, "difa-profile locate --format tsv | tail -n +2 | cut -f 3").split()
    expect(page.locator(".suspects > li > a")).to_have_text([f"Cart.java:{line}" for line in located])
    first = page.locator(".suspects > li").first
    expect(first.locator(".suspect code")).to_contain_text("discount = sum / 5;")
    expect(first.locator(".chain code")).to_have_text(["return sum - discount;", "assertEquals(90, cart.total());"])
    click(first, "Cart.java:17")
    expect(page.locator("#file .current")).to_contain_text("suspect no. 1")


def test_the_source_shows_each_line_as_not_run_run_or_checked(page, cart):
    visit(page, cart / "report.html", "view=source")
    expect(page.locator("#files tr").last).to_contain_text("shop/Coupon.java2 lines not run")
    click(page, "shop/Cart.java")
    for line, state in [(9, "unchecked"), (11, "checked"), (12, "run"), (23, "missed")]:
        expect(page.locator(f"#line-{line}")).to_have_class(state)
    assert page.locator("#line-17 code").text_content() == " " * 12 + "discount = sum / 5;"
    # `refuses` enters the block of line 11, but an exception comes first.
    click(page.locator("#line-11"), "5 tests")
    expect(page.locator("#file .details li").first).to_have_text("CartTest#discounts kept fail")
    expect(page.locator("#file .details")).not_to_contain_text("refuses")


def test_the_source_can_show_only_the_lines_that_unchecked_lists(page, cart):
    visit(page, cart / "report.html", "view=source")
    page.get_by_label("Only unchecked lines").check()
    expect(page.locator("#files a")).to_have_text(["shop/Cart.java"])
    click(page, "shop/Cart.java")
    listed = shell(cart, "difa-profile unchecked --format tsv | tail -n +2 | cut -f 2").split()
    expect(page.locator("#file [id^=line-] > :first-child")).to_have_text(listed)
    expect(page.locator(".key .unchecked")).to_contain_text(re.compile(f"{len(listed)} lines? unchecked"))


def test_back_and_forward_restore_the_view_and_a_test_can_be_linked(page, prime):
    visit(page, prime / "report.html", "view=tests")
    page.select_option("#filter", "failed")
    page.locator("#search").press_sequentially("wor")
    click(page, "word")
    linked = page.evaluate("location.href")
    for search, chosen, count in [("wor", "failed", 1), ("", "failed", 3), ("", "all", TESTS)]:
        page.go_back()
        expect(page.locator("#search")).to_have_value(search)
        expect(page.locator("#filter")).to_have_value(chosen)
        expect(names(page)).to_have_count(count)
    page.go_forward()
    expect(names(page)).to_have_count(3)
    page.goto("about:blank")
    page.goto(linked)
    expect(page.locator("#chosen h3")).to_have_text("word")
    visit(page, prime / "report.html", "view=tests&filter=constructor&order=x&test=gone&file=%&line=x")
    expect(page.locator("#chosen")).to_contain_text("no test named gone")
    expect(names(page)).to_have_count(TESTS)


def test_a_second_test_opens_at_the_top_of_the_panel(page, prime):
    page.set_viewport_size({"width": 1000, "height": 300})
    visit(page, prime / "report.html", "view=map&test=9")
    page.locator("#chosen").evaluate("panel => panel.scrollTop = 1000")
    assert page.locator("#chosen").evaluate("panel => panel.scrollTop") > 0
    page.locator("#chosen .neighbours a").last.click()
    assert page.locator("#chosen").evaluate("panel => panel.scrollTop") == 0


def test_a_click_on_a_cross_opens_the_failure_and_the_tests_under_it_are_listed(page, prime):
    visit(page, prime / "report.html", "view=map&test=word")
    (x, y), corner = centre(page.locator("#map .mark-chosen")), page.locator("#map").bounding_box()
    visit(page, prime / "report.html", "view=map&test=4")
    expect(page.locator("#overlaps li")).to_have_count(19)
    click(page.locator("#overlaps"), "38")
    expect(page.locator("#chosen h3")).to_have_text("38")
    page.locator("#map").click(position={"x": x - corner["x"] + 3, "y": y - corner["y"] + 3})
    expect(page.locator("#chosen h3")).to_have_text("word")


@pytest.mark.parametrize("key", ["ArrowRight", "ArrowUp"])
def test_the_arrow_keys_reach_every_point(page, prime, key):
    visit(page, prime / "report.html", "view=map")
    page.locator("#map").focus()
    visited = set()
    for _ in range(TESTS):
        page.keyboard.press(key)
        # `page.url` hears of a change only later.
        visited.add(page.evaluate("location.href"))
    assert len(visited) == TESTS - 1, "all but `kill`, which has no place"


def test_the_map_zooms_pans_and_resets(page, prime):
    visit(page, prime / "report.html", "view=map&test=word")
    mark = page.locator("#map .mark-chosen")
    home = centre(mark)
    page.get_by_role("button", name="Zoom in").click()
    x, y = centre(mark)
    assert (x, y) == pytest.approx(centre(page.locator("#map")), abs=1)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 50, y + 30, steps=2)
    page.mouse.up()
    page.keyboard.press("Shift+ArrowLeft")
    assert centre(mark) == pytest.approx((x + 110, y + 30), abs=1)
    page.get_by_role("button", name="Reset").click()
    assert centre(mark) == home


def test_zooming_in_never_empties_the_map(page, prime):
    visit(page, prime / "report.html", "view=map")
    for _ in range(10):
        page.get_by_role("button", name="Zoom in").click()
        marks = page.locator("#map :is(.mark-kept, .mark-dropped)")
        assert any(marks.evaluate_all("marks => marks.map(mark => mark.getAttribute('d'))"))


@pytest.mark.parametrize(("scheme", "ground"), [("light", "rgb(255, 255, 255)"), ("dark", "rgb(13, 17, 23)")])
def test_it_fits_a_phone_in_either_scheme(page, prime, scheme, ground):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size(PHONE)
    visit(page, prime / "report.html")
    expect(page.locator("body")).to_have_css("background-color", ground)
    for name in ["Summary", "Failures", "Source", "Prime.java", "Tests", "40", "Show on the map"]:
        click(page, name)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], name
        assert page.evaluate(LINKS_OFF_SCREEN) == [], name
    assert 0 < centre(page.locator("#map .mark-chosen"))[1] < page.locator("#chosen").bounding_box()["y"]
    expect(page.locator("#chosen h3")).to_be_in_viewport(ratio=1)


def test_equivalent_tests_are_grouped(page, prime):
    visit(page, prime / "report.html")
    page.locator("#groups summary").first.click()
    expect(page.locator("#groups li a")).to_have_count(19)
    assert sorted(map(int, page.locator("#groups li a").all_inner_texts())) == list(range(4, 41, 2))


def test_an_edited_source_is_flagged(page, prime, tmp_path):
    (tmp_path / "Prime.java").write_text("//\n//\n//\n" + (prime / "Prime.java").read_text())
    shell(prime, f"difa-profile report --output edited.html --source {tmp_path}")
    visit(page, prime / "edited.html")
    expect(page.locator("#alerts")).to_contain_text("Prime.java is not the source that was profiled")
    visit(page, prime / "edited.html", "view=source&file=Prime.java")
    expect(page.locator("#file .caution")).to_contain_text("not the source that was profiled")


def test_a_store_of_one_imported_test_has_a_page(page, tmp_path):
    shell(
        tmp_path,
        "printf 'test,feature\\nonly,x\\n' > t.csv; difa-profile import t.csv; difa-profile report --output r.html",
    )
    visit(page, tmp_path / "r.html")
    expect(page.locator("h1")).to_have_text("1 of 1 test keeps 100% of the recorded behaviour")
    for name in ["Failures", "Source", "Map"]:
        click(page, name)
    page.locator("#map").click()
    expect(page.locator(".verdict")).to_contain_text("Kept, no. 1: first to reach x.")
