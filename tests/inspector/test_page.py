"""The inspector's page, in headless Chromium. Screenshots go to build/inspector/."""

import contextlib
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from serving import (
    HOSTILE_FAMILY,
    HOSTILE_ROW,
    MARKUP,
    Server,
    make_hostile_store,
    make_large_store,
    printable,
)

SHOTS = Path(__file__).parents[2] / "build/inspector"
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser):
    """Opens the page of a new server. Any script error, dialog or foreign request fails the test."""
    faults = []

    def open_page(*flags):
        server = stack.enter_context(Server(*flags))
        page = browser.new_page(viewport={"width": 1440, "height": 900}, reduced_motion="reduce")
        stack.callback(page.close)
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("console", lambda line: "status of 4" in line.text or faults.append(line.text))
        page.on("request", lambda sent: sent.url.startswith(server.url) or faults.append(sent.url))
        page.goto(server.url)
        return page, server

    with contextlib.ExitStack() as stack:
        yield open_page
    assert faults == []


def press(page, name, kind=None):
    if kind:
        page.select_option("#kind", kind)
    page.get_by_role("button", name=name, exact=True).click()
    expect(page.locator("#kind")).to_be_enabled()


def shoot(page, name, full_page=True):
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.screenshot(path=SHOTS / f"{name}.png", full_page=full_page)


def test_a_lecture(visit):
    page, _ = visit("--memory")
    story, files = page.locator("#story"), page.locator("#regions .file")
    press(page, "Sandbox")
    expect(page.locator("#regions")).to_contain_text("No tables yet")
    shoot(page, "empty")
    press(page, "Write", "sequential")
    expect(page.locator("#skew")).to_contain_text("sequential, ascending")
    press(page, "Flush")
    for count in 1, 2, 3:
        press(page, "Write", "scattered")
        expect(page.locator(".gauge")).to_contain_text("2,000 cells")
        press(page, "Flush")
        expect(files).to_have_count(count)
        expect(page.locator(".gauge")).to_contain_text("empty")
    expect(page.locator("#read-amplification strong")).to_have_text("3")
    expect(page.locator("#skew")).to_contain_text("scattered")
    press(page, "Compact")
    expect(files).to_have_count(1)
    expect(page.locator("#write-amplification strong")).to_have_text(re.compile(r"1\.[78]×"))
    press(page, "Compact")
    expect(story).to_contain_text("Nothing was merged")
    press(page, "Split")
    expect(page.locator(".file.shared")).to_have_count(2)
    page.locator(".region").first.click()
    press(page, "Major compact")
    expect(page.locator(".file.shared")).to_have_count(1)
    page.locator(".region").last.click()
    press(page, "Split")
    for kind in "scattered", "changes":
        press(page, "Write", kind)
        press(page, "Flush")
    for _ in range(3):
        press(page, "Write", "scattered")
    expect(page.locator(".region")).to_have_count(3)
    expect(page.locator(".lane.split .mark")).to_have_count(2)
    page.mouse.move(0, 0)
    shoot(page, "light", full_page=False)

    page.check("#raw")
    page.locator("#rows tbody", has_text="DeleteFamily").first.get_by_role("button").click()
    expect(page.locator("#explain")).to_contain_text("masked by DeleteFamily")
    press(page, "Light / dark")
    page.evaluate("scrollTo(0, 0)")
    shoot(page, "dark")

    press(page, "Write", "unlogged")
    press(page, "Crash and recover")
    expect(page.locator("#replayed strong")).to_have_text("6,000")
    expect(page.locator("#lost strong")).to_have_text("2,000")
    expect(page.locator(".gauge", has_text="empty")).to_have_count(3)
    shoot(page, "crash", full_page=False)
    page.set_viewport_size({"width": 420, "height": 800})
    expect(page.locator(".region")).to_have_count(1)
    shoot(page, "narrow")


def test_it_follows_the_served_store_and_crashes_a_copy(visit):
    page, server = visit("--memory")
    server.step("write", kind="sequential")
    expect(page.locator(".gauge")).to_contain_text("2,000 cells")
    press(page, "Next rows ›")
    expect(page.locator("#rows .link").first).to_have_text("2026-01-01T00:00:10")
    press(page, "Explain scan")
    expect(page.locator("#explain h2")).to_contain_text("returned 20 cells")
    press(page, "Crash a copy")
    expect(page.locator("#replayed strong")).to_have_text("2,000")
    expect(page.locator(".gauge")).to_contain_text("empty")
    press(page, "Served store")
    expect(page.locator(".gauge")).to_contain_text("2,000 cells")


def test_stored_bytes_stay_text(visit, tmp_path):
    make_hostile_store(tmp_path)
    page, _ = visit(tmp_path, "--controls")
    row = page.locator("#rows .link").first
    expect(row).to_have_text(printable(HOSTILE_ROW))
    expect(page.locator("#explain .returned")).to_contain_text(f"{HOSTILE_FAMILY}:{MARKUP}")
    expect(page.locator(".region").last).to_contain_text(MARKUP)
    expect(page.locator(".gauge b").first).to_have_text(HOSTILE_FAMILY)
    press(page, "Split")
    expect(page.locator("#story")).not_to_be_empty()
    shoot(page, "hostile")
    assert page.locator("body :is(script, [onerror], [onclick], main img)").count() == 0


def test_the_browser_refuses_markup(browser):
    with Server("--memory") as server, browser.new_page() as page:
        page.goto(server.url)
        with pytest.raises(Exception, match="TrustedHTML"):
            page.evaluate("document.body.innerHTML = '<b>'")


def test_10000_regions(visit, tmp_path):
    make_large_store(tmp_path, 10_000)
    page, _ = visit(tmp_path)
    expect(page.locator("#regions")).to_contain_text("1–4 of 10,000")
    expect(page.locator("#steps")).to_be_hidden()
    page.locator(".stretch").nth(50).click()
    expect(page.locator("#regions")).to_contain_text("5,001–5,004 of 10,000")
    page.get_by_label("Earlier regions").click()
    expect(page.locator("#regions")).to_contain_text("4,997–5,000 of 10,000")
    assert page.locator("*").count() < 2000
    shoot(page, "large", full_page=False)
    page.fill("#match", "ll119")
    expect(page.locator(".tab")).to_have_count(1)


def test_a_hidden_page_asks_for_nothing(visit):
    page, _ = visit("--memory")
    expect(page.locator("#log")).to_contain_text("segment")
    hide = """hidden => {
        Object.defineProperty(document, "hidden", {value: hidden, configurable: true});
        document.dispatchEvent(new Event("visibilitychange"));
    }"""
    page.evaluate(hide, True)
    page.wait_for_timeout(500)
    sent = []
    page.on("request", lambda request: sent.append(request.url))
    page.wait_for_timeout(2500)
    assert sent == []
    with page.expect_request("**/inspector/state"):
        page.evaluate(hide, False)
