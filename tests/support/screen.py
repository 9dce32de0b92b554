"""What a person does at the screen, for the browser tests."""

import re
from contextlib import contextmanager

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.reading import pdf_text

expect.set_options(timeout=30_000)
# Lets a test hold back what the server sends, as a slow link does.
LAG = """
window.text = data => new TextDecoder().decode(data);
WebSocket = class extends WebSocket {
  constructor(...details) {
    super(...details);
    this.addEventListener("message", event => {
      if (event.isTrusted && window.held?.push(event.data)) event.stopImmediatePropagation();
    });
    window.release = async () => {
      while (held.length) {
        this.dispatchEvent(new MessageEvent("message", {data: held.shift()}));
        await new Promise(done => setTimeout(done, 15));
      }
      window.held = null;
    };
  }
};
"""


class Screen:
    def __init__(self, browser, address, ready=re.compile("^New "), script=""):
        self.page = browser.new_page(viewport={"width": 1366, "height": 768})
        self.page.set_default_timeout(60_000)
        self.requests, self.dialogs = [], []
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("dialog", lambda dialog: self.dialogs.append(dialog.message))
        self.page.add_init_script(script)
        self.page.goto(address)
        self.button(ready).wait_for()
        self.settle()

    def settle(self):
        for _ in range(2):  # a run may start another
            self.page.wait_for_timeout(250)
            self.page.wait_for_selector("[data-test-script-state=notRunning]")

    @contextmanager
    def lagging(self):
        """Nothing from the server is shown until the end. The screen needs the script LAG."""
        self.page.evaluate("window.held = []")
        yield
        self.page.evaluate("release()")
        self.settle()

    def button(self, name, within=None):
        label = self.page.get_by_text(name, exact=isinstance(name, str))
        return (
            (within or self.page)
            .locator("button:visible, summary:visible, a:visible")
            .filter(has=label)
            .first
        )

    def tap(self, name, within=None):
        self.button(name, within).click()
        self.settle()

    def answer(self, question, value):
        self.tap(value, self.page.get_by_test_id("stButtonGroup").filter(has_text=question))

    def type(self, label, text):
        field = self.page.get_by_role("textbox", name=label).last
        field.fill(text)
        field.blur()
        self.settle()

    def enter_date(self, label, day):
        field = self.page.get_by_test_id("stDateInput").filter(has_text=label)
        field.get_by_role("spinbutton").first.click()
        self.page.keyboard.type(f"{day:%Y%m%d}")
        field.get_by_text(label).first.click()
        self.settle()

    def choose(self, label, text):
        box = self.page.get_by_role("combobox", name=label)
        box.click()
        box.fill(text)
        self.page.get_by_role("option").filter(has_text=text).first.click()
        self.settle()

    def upload(self, path):
        self.tap("Data")
        self.tap("Import")
        self.page.locator("input[type=file]").set_input_files(path)
        self.sees("Which column is which?")
        self.page.get_by_role("textbox", name="Words that mean not known").wait_for()
        self.settle()

    def tick(self, label):
        self.page.get_by_text(label).locator("visible=true").first.click()
        self.settle()

    def confirm_attributes(self):
        self.tick("was known before the treatment was chosen")

    def pick(self, label, *texts):
        """In a box that takes several."""
        for text in texts:
            self.choose(label, text)
        self.escape()

    def find(self, patient):
        self.type("Find a patient", patient)
        expect(self.page.locator(".patient h1")).to_have_text(patient)

    def resize(self, width, height):
        self.page.set_viewport_size({"width": width, "height": height})
        self.settle()

    def escape(self):
        self.page.keyboard.press("Escape")
        self.settle()

    def sees(self, text):
        expect(self.page.get_by_text(text).locator("visible=true").first).to_be_visible()

    def to_table(self):
        self.button("Full table").wait_for()
        self.settle()
        if self.page.locator(".talk").count():
            self.tap("Full table")

    def row(self, option):
        return self.page.locator(f"[data-option='{option}']")

    @property
    def order(self):
        self.page.wait_for_selector(".ranking")
        return self.page.locator("[data-option]").evaluate_all(
            "all => all.map(row => row.dataset.option)"
        )

    def pdf_text(self, button="Take-home page (PDF)"):
        with self.page.expect_download() as download:
            self.tap(button)
        return pdf_text(download.value.path().read_bytes())


def serious_faults(screen):
    found = Axe().run(screen.page).response["violations"]
    serious = [fault for fault in found if fault["impact"] in ("serious", "critical")]
    return [(fault["id"], node["html"][:200]) for fault in serious for node in fault["nodes"]]
