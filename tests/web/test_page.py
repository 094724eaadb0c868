"""The page in headless Chromium."""

import os
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from support.served import TOKEN, TOKENS, serving

EXAMPLES = Path(__file__).parents[2] / "examples"
OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
SCRIPT = "<img src=x onerror=\"top.document.title='ran'\"><script>top.document.title='ran'</script>"
expect.set_options(timeout=60_000)


@pytest.fixture
def open_page():
    """Gives pages that fail the test if they raise an error or ask another site for anything."""
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not installed.")
    faults = []

    def opened(url, **options):
        page = browser.new_page(**options)
        page.set_default_timeout(60_000)
        page.on("pageerror", faults.append)
        page.on("request", lambda asked: asked.url.startswith("http://127.0.0.1:") or faults.append(asked.url))
        page.goto(url)
        return page

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=OFFLINE)
        yield opened
        browser.close()
    assert faults == []


def test_upload_report_approve_and_the_mail_arrives(workspace, smtp, open_page):
    with serving() as served:
        page = open_page(served.url, locale="en-GB")
        page.get_by_label("Token").fill(TOKEN)
        page.get_by_role("button", name="Sign in").click()
        page.locator("input[type=file]").set_input_files(EXAMPLES / "worklog.csv")
        page.get_by_label("Mail it to").fill("lead@example.com")
        page.get_by_role("button", name="Make the report").click()
        expect(page.frame_locator("iframe").locator("h1")).to_contain_text(re.compile("weekly report", re.I))
        with page.expect_download() as download:
            page.get_by_role("link", name=re.compile(r"\.md$")).click()
        assert download.value.path().read_bytes() == next(workspace.glob("*.md")).read_bytes()
        assert smtp.messages == []

        # The approver is elsewhere: on a phone, in Chinese, with a token of their own.
        link = f"{served.url}/#token={TOKENS['li']['token']}"
        phone = open_page(link, locale="zh-CN", viewport={"width": 360, "height": 740})
        phone.get_by_role("link", name="审批").click()
        expect(phone.locator(".preview")).to_contain_text("To: lead@example.com")
        assert phone.evaluate("document.documentElement.scrollWidth") <= 360
        phone.get_by_role("button", name="修改", exact=True).click()
        phone.get_by_label("to", exact=True).fill("boss@example.com")
        phone.get_by_role("button", name="修改并批准").click()
        expect(phone.locator(".chip")).to_have_text("已完成")
        assert smtp.recipients == [["boss@example.com"]]
        assert smtp.messages[0].get_body(["html"])

        expect(page.locator(".chip")).to_have_text(["done"])
        page.get_by_text("Steps (").click()
        expect(page.locator(".steps")).to_contain_text("approved by li")
        page.get_by_role("link", name="Skills").click()
        expect(page.locator(".skill", has_text="mail_send_single").locator("dd").first).to_have_text("1")


def test_an_answer_names_the_pages_own_controls_and_no_flag(model, served, workspace, open_page):
    (workspace / "log.csv").write_text("Date,Name,Task,Hours\n05/06/2026,Li,Review,2\n")
    report = served.call("weekly_report", {"files": ["log.csv"], "week": "soon"}).json()
    halted = served.http.post("/api/runs", json={"text": "hello"}).json()
    assert "--week" in report["answer"] and "skillway resume" in halted["answer"]
    page = open_page(f"{served.url}/#token={TOKEN}", locale="en-US")
    page.get_by_role("link", name="Runs").click()
    page.goto(f"{served.url}/#runs/{report['id']}")
    expect(page.locator(".answer")).to_contain_text("[More options › Week] 2026-W51")
    page.goto(f"{served.url}/#runs/{halted['id']}")
    expect(page.get_by_role("button", name="Resume")).to_be_visible()
    expect(page.locator(".answer")).not_to_contain_text("skillway resume")


def test_a_preview_or_a_file_runs_no_script(served, workspace, open_page):
    (workspace / "page.html").write_text(f"<h1>Shown</h1>{SCRIPT}")
    made = served.call("echo", {"files": ["page.html"]}).json()
    served.call("note_append", {"file": "notes.txt", "text": SCRIPT})
    page = open_page(f"{served.url}/#token={TOKEN}", locale="en-US")
    page.get_by_role("link", name="Inbox").click()
    expect(page.locator(".preview")).to_contain_text(SCRIPT)
    page.get_by_role("button", name="Reject").click()
    page.get_by_label("Reason").fill(SCRIPT)
    page.keyboard.press("Enter")
    expect(page.locator(".answer")).to_contain_text(SCRIPT)
    page.goto(f"{served.url}/#runs/{made['id']}")
    expect(page.frame_locator("iframe").locator("h1")).to_have_text("Shown")
    assert "skillway" in page.title()
    page.goto(f"{served.url}/api/runs/{made['id']}/files/0")
    assert (page.inner_text("h1"), page.title()) == ("Shown", "")
