"""convert --format=html, in headless Chromium."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from tools import build, profconv, record
from view_samples import CONTROL_NAME, SCRIPT_NAME, as_json, raw_total, shop, spin

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
           --disable-component-update --disable-sync --window-size=1280,1400""".split()


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    programs = [shutil.which(name) for name in ("chromium", "chromedriver")]
    assert all(programs), "chromium or chromedriver is missing; run scripts/setup"
    options = webdriver.ChromeOptions()
    options.binary_location = programs[0]
    for flag in (*FLAGS, f"--user-data-dir={tmp_path_factory.mktemp('chromium')}"):
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium refuses to run as root otherwise.
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    driver = webdriver.Chrome(service=Service(programs[1]), options=options)
    driver.get("about:blank")  # Ends what the start page was loading.
    yield driver
    driver.quit()


class Page:
    def __init__(self, driver):
        self.driver = driver
        self.url = Path("page.html").absolute().as_uri()

    def open(self, *arguments):
        profconv("convert", *arguments, "--format=html", "-o", "page.html")
        self.driver.get_log("performance")
        self.driver.get(self.url)
        return self

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        """A narrow frame shortens its label, so its tooltip stands for it."""
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e[arguments[1]])"
        part = "title" if selector.startswith(".frame") else "textContent"
        return self.driver.execute_script(script, selector, part)

    def labelled(self, selector, text):
        index = self.texts(selector).index(text)
        return self.driver.find_elements(By.CSS_SELECTOR, selector)[index]

    def frame_share(self, name):
        return self.labelled(".frame", name).rect["width"] / self.find("#frames").rect["width"]

    def type(self, selector, text):
        self.find(selector).send_keys(Keys.CONTROL, "a", Keys.NULL, Keys.BACKSPACE, text)

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def requests(self):
        events = (json.loads(e["message"])["message"] for e in self.driver.get_log("performance"))
        sent = (event for event in events if event["method"] == "Network.requestWillBeSent")
        return {event["params"]["request"]["url"] for event in sent} - {"data:,"}


@pytest.fixture
def page(browser):
    """Whatever a test does, the page asks for nothing and writes nothing to the console."""
    page = Page(browser)
    yield page
    assert browser.get_log("browser") == []
    assert page.requests() == {page.url}


def kib(size):
    return f"{size / 1024:.3g} KiB"


def cold_in_report(*options):
    return kib(as_json("report", *shop().arguments, *options)["classes"]["cold"]["bytes"])


def test_the_summary_and_the_flame_graph_hold_all_bytes(page):
    page.open(*shop().arguments)
    total = raw_total(shop().profile, "TotalSize")
    assert page.driver.title == "Heap profile of shop"
    assert page.find("#totals").text.startswith(kib(total))
    assert page.find("#detail").text.startswith(f"{kib(total)} (100%)")
    assert page.find("#summary tr").text.startswith(f"cold {cold_in_report()}")
    assert page.frame_share("shop::archive") == pytest.approx(40000 / total, abs=0.002)
    assert "var(--cold)" in page.labelled(".frame", "shop::archive").get_attribute("style")
    assert "var(--notcold)" in page.labelled(".frame", "shop::serve").get_attribute("style")
    assert page.labelled(".frame", "shop::archive").text == "shop::archive"
    assert "are at shop::buffer" in page.find("#notes").text
    assert page.find("#folded").text == ""


def test_names_are_shown_as_text(page):
    page.open(*shop().arguments)
    assert {SCRIPT_NAME, CONTROL_NAME} <= set(page.texts("#table tbody button"))
    page.labelled(".frame", SCRIPT_NAME).click()
    assert page.find("#detail").text.endswith(SCRIPT_NAME)
    assert page.texts("b") == []


def test_zoom(page):
    page.open(*shop().arguments)
    page.labelled(".frame", "shop::stock").click()
    assert page.frame_share("shop::stock") == page.frame_share("main") == pytest.approx(1, abs=0.002)
    assert "shop::archive" not in page.texts(".frame")
    page.find("#reset-zoom").click()
    assert page.frame_share("shop::stock") < 0.2 and "shop::archive" in page.texts(".frame")


def test_search(page):
    page.open(*shop().arguments)
    page.type("#search", "BUFFER|serve")  # One calls the other, and counts once.
    assert f"({kib(9000 + 7000)})" in page.find("#matches").text
    assert sorted(page.texts(".frame.match")) == ["shop::buffer", "shop::buffer", "shop::serve"]
    assert page.texts("#table tbody button") == ["shop::buffer"]
    page.type("#search", "new[")  # Not a regular expression.
    assert "operator new[]" in page.texts(".frame.match")
    page.type("#search", "")
    assert page.texts(".frame.match") == [] and page.find("#matches").text == ""


def test_sort(page):
    page.open(*shop().arguments)
    for title, key in (("Count", "count"), ("Lifetime", "lifetime"), ("Bytes", "bytes")):
        page.labelled("#table th button", title).click()
        (first,) = as_json("report", *shop().arguments, f"--sort={key}", "--top=1")["sites"]
        assert page.texts("#table tbody button")[0] == first["brief"]
    descending = page.texts("#table tbody td:first-child")
    page.labelled("#table th button", "Bytes").click()
    assert page.texts("#table tbody td:first-child") == descending[::-1]
    assert page.texts('#table th[aria-sort="ascending"]') == ["Bytes"]


def test_choosing_a_site_narrows_the_flame_graph(page):
    page.open(*shop().arguments)
    page.labelled("#table tbody button", "shop::buffer").click()
    assert page.frame_share("shop::keep_log") == pytest.approx(9 / 16, abs=0.002)
    page.find("#show-all").click()
    assert "shop::archive" in page.texts(".frame")


def test_moved_thresholds_make_the_same_bytes_cold_as_in_the_report(page):
    page.open(*shop().arguments)
    seen = set()
    for lifetime, density in ((30, 0.05), (31, 0.05), (200, 0.5), (200, 0.51), (200, 0.02), (0, 99)):
        page.type("#lifetime", str(lifetime))
        page.type("#density", str(density))
        flags = page.find("#flags").text.replace("-mllvm ", "").split()
        assert [flag.split("=")[1] for flag in flags] == [str(lifetime), str(density)]
        seen.add(cold := cold_in_report(*flags))
        assert page.find("#cold").text.startswith(f"{cold} cold")
        assert page.find("#summary tr").text.startswith(f"cold {cold}")
    assert len(seen) == 5
    assert "var(--cold)" in page.labelled(".frame", "shop::serve").get_attribute("style")
    page.find("#reset-thresholds").click()
    assert page.find("#cold").text.startswith(f"{cold_in_report()} cold")


def test_thresholds_follow_the_pointer(page):
    page.open(*shop().arguments)
    drag = ActionChains(page.driver).click_and_hold(page.find("#plot"))
    drag.move_by_offset(-40, -40).release().perform()
    flags = page.find("#flags").text.replace("-mllvm ", "").split()
    assert page.find("#cold").text.startswith(f"{cold_in_report(*flags)} cold")
    assert "more than before" in page.find("#cold").text


def test_the_keyboard_reaches_everything(page):
    page.open(*shop().arguments)
    page.press("/", "stock", Keys.TAB)
    assert page.texts(".frame.match") == ["shop::stock"]
    assert page.driver.switch_to.active_element == page.find("#flame")
    page.press(Keys.DOWN, Keys.DOWN, Keys.DOWN)
    assert page.texts(".frame.current") == ["shop::archive"]
    page.press(Keys.RIGHT, Keys.ENTER)
    assert page.frame_share("shop::stock") == pytest.approx(1, abs=0.002)
    page.press(Keys.ESCAPE)
    assert page.frame_share("shop::stock") < 0.2
    page.press(Keys.TAB, Keys.ENTER)
    assert page.texts('#table th[aria-sort="ascending"]') == ["Bytes"]
    page.find("#lifetime-slider").send_keys(Keys.LEFT)
    assert page.find("#lifetime").get_attribute("value") == "100"


def test_dark_mode_follows_the_system_and_the_button(page):
    def is_dark():
        colour = page.find("body").value_of_css_property("background-color")
        return int(re.search(r"\d+", colour)[0]) < 128

    for scheme in ("dark", "light"):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        page.open(*shop().arguments)
        assert is_dark() == (scheme == "dark")
        page.find("#theme").click()
        assert is_dark() == (scheme == "light")


def test_what_a_large_profile_folds_away_is_counted_and_labelled(page):
    source = """
        void *volatile sink;
        __attribute__((noinline)) void left(int depth, int path);
        __attribute__((noinline)) void right(int depth, int path);
        #define STEP if (!depth) sink = new char[8]; else (path & 1 ? left : right)(depth - 1, path / 2)
        void left(int depth, int path) { STEP; }
        void right(int depth, int path) { STEP; }
        int main() { for (int path = 0; path < 1 << 15; path++) left(15, path); }
    """
    program = build("tree", source)
    raw = record("run", program)
    page.open(raw, "--profiled-binary", program)
    total = raw_total(raw, "TotalSize")
    assert page.find("#detail").text.startswith(f"{kib(total)} (100%)")
    assert f"which hold {100 * (8 << 15) / total:.1f}% of the total" in page.find("#folded").text
    page.find("#flame").send_keys(*[Keys.DOWN] * 20)
    assert page.texts(".frame.current.folded") == ["(folded)"]
    assert page.find("#detail").text.startswith("16 B")


def test_a_recording(page):
    page.open(*spin().arguments)
    report = as_json("report", *spin().arguments)
    assert page.find("#totals").text.startswith(f"{report['total']:,} samples")
    assert not page.find("#plot").is_displayed()
    assert page.texts("#table tbody button")[0] == "churn" and "churn" in page.texts(".frame")
    page.labelled("#table tbody button", "recur").click()
    assert page.frame_share("recur") == pytest.approx(1, abs=0.002)


def test_an_empty_profile(page):
    Path("empty.yaml").write_text("---\nHeapProfileRecords: []\n")
    page.open("empty.yaml")
    page.find("#flame").send_keys(Keys.DOWN, Keys.ENTER)
    page.type("#lifetime", "1")
    assert page.find("#totals").text.startswith("0 B in 0 allocations")
    assert page.texts(".frame") == ["all"]
