"""Starting the studio and working its page, for the benchmark and the tests."""

import io
import os
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urlsplit

from PIL import Image
from playwright.sync_api import expect

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
PATIENCE = 40_000  # milliseconds
expect.set_options(timeout=PATIENCE)

SHOWN = """() => [...document.querySelectorAll("img, textarea")]
    .filter(e => e.offsetParent && (e.src || e.disabled)).map(e => e.src || e.value).join()"""
LOADED = """() => [...document.images].every(e => !e.offsetParent || e.complete)"""


@contextmanager
def studio(*arguments, port=None, errors=None, **variables):
    """The address of `diptych studio`, which runs within the block. `errors` takes its stderr."""
    if not port:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
    command = [sys.executable, "-m", "diptych", "studio", "--device=cpu", f"--port={port}"]
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    pipes = {"stdout": subprocess.PIPE, "stderr": errors, "text": True}
    with subprocess.Popen([*command, *map(str, arguments)], env=environment, **pipes) as process:
        try:
            yield process.stdout.readline().split()[1]
        finally:
            process.terminate()


class Visit:
    """One page of a browser. `hosts` has every host that it sent a request to."""

    def __init__(self, context, address):
        self.page, self.hosts = context.new_page(), set()
        self._pending = set()
        self.page.on("request", self._note)
        for end in ("requestfinished", "requestfailed"):
            self.page.on(end, lambda request: self._pending.discard(request))
        self.page.set_default_timeout(PATIENCE)
        self.page.goto(address)
        self.note, self.thumbnails = self.visible(".note"), self.visible(".grid img")
        expect(self.visible(".grid, .failure")).to_have_count(1)

    def act(self, action):
        """Do `action`, and wait until the page shows its answer."""
        before = self.page.evaluate(SHOWN)
        action()
        changed = f"before => ({SHOWN})() != before && ({LOADED})()"
        self.page.wait_for_function(changed, arg=before)
        self.rest()

    def settle(self, action):
        """Do `action`, and wait for the server's answer, which may change nothing."""
        with self.page.expect_request("**/queue/join*"):
            action()
        self.page.wait_for_timeout(100)
        self.rest()

    def rest(self):
        """Wait until the page has no request under way."""
        self._until(lambda: not self._pending)

    @contextmanager
    def held_up(self, action=lambda: None, having=""):
        """The next request `having` that text, be it `action`'s or a timer's, reaches the server
        only after the block."""
        held = []

        def hold(route):
            if held or having not in route.request.post_data:
                route.continue_()
            else:
                held.append(route)

        self.page.route("**/queue/join*", hold)
        action()
        self._until(lambda: held)
        yield
        held[0].continue_()
        self.page.unroute("**/queue/join*", hold)

    def open_tab(self, name):
        self.page.get_by_role("tab", name=name).click()
        own = {"Create": ".slot [aria-label^=Style]", "Place": ".canvas", "Runs": ".state"}
        own["Edit"] = ".slot.low"
        expect(self.visible(own.get(name, ".figures, .failure")).first).to_be_visible()

    def field(self, label):
        return self.page.get_by_label(label, exact=True).locator("visible=true")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, name):
        self.act(self.button(name).click)

    def choose(self, index):
        self.act(self.thumbnails.nth(index).click)

    def canvas_click(self, x, y):
        canvas = self.visible(".canvas")
        box = canvas.bounding_box()
        canvas.click(position={"x": x * box["width"], "y": y * box["height"]})

    def upload(self, file, slot=0):
        self.visible(".slot").nth(slot).locator("input").set_input_files(file)

    def command(self, index=0):
        return self.visible("textarea:disabled").nth(index).input_value()

    def grid(self):
        return [self._fetch(image) for image in self.thumbnails.all()]

    def image(self, text):
        return self.page.get_by_alt_text(text, exact=True).locator("visible=true")

    def picture(self, text):
        return self._fetch(self.image(text))

    def download_all(self, folder):
        paths = []
        for link in self.visible(".file-preview a[download]").all():
            with self.page.expect_download() as download:
                link.click()
            paths.append(folder / download.value.suggested_filename)
            download.value.save_as(paths[-1])
        return paths

    def visible(self, selector):
        return self.page.locator(selector).locator("visible=true")

    def _until(self, condition):
        for _ in range(PATIENCE // 20):
            if condition():
                return
            self.page.wait_for_timeout(20)

    def _fetch(self, image):
        return Image.open(io.BytesIO(self.page.request.get(image.evaluate("e => e.src")).body()))

    def _note(self, request):
        if "/queue/" in request.url:
            self._pending.add(request)
        if not request.url.startswith(("data:", "blob:")):
            self.hosts.add(urlsplit(request.url).netloc)
