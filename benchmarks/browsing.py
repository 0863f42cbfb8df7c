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
expect.set_options(timeout=12_000)

SHOWN = """() => [...document.querySelectorAll("img:not(.slot *), textarea")]
    .filter(e => e.offsetParent && (e.src || e.disabled)).map(e => e.src || e.value).join()"""
LOADED = """() => [...document.images].every(e => !e.offsetParent || e.complete)"""


@contextmanager
def studio(*arguments, **variables):
    """The address of `diptych studio`, which runs within the block."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "diptych", "studio", "--device=cpu", f"--port={port}"]
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    with subprocess.Popen(
        [*command, *map(str, arguments)], stdout=subprocess.PIPE, text=True, env=environment
    ) as process:
        try:
            yield process.stdout.readline().split()[1]
        finally:
            process.terminate()


class Visit:
    """One page of a browser. `hosts` has all that it asked for anything."""

    def __init__(self, context, address):
        self.page, self.hosts = context.new_page(), set()
        self.page.on("request", self._note)
        self.page.set_default_timeout(8_000)
        self.page.goto(address)
        self.note = self._visible(".note")
        expect(self._visible(".results img")).to_have_count(8)

    def act(self, action):
        """Do `action`, and wait until the page shows its answer."""
        before = self.page.evaluate(SHOWN)
        action()
        changed = f"before => ({SHOWN})() != before && ({LOADED})()"
        self.page.wait_for_function(changed, arg=before)

    def open_tab(self, name):
        self.page.get_by_role("tab", name=name).click()
        expect(self._visible("img").first).to_be_visible()

    def field(self, label):
        return self.page.get_by_label(label, exact=True).locator("visible=true")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, name):
        self.act(self.button(name).click)

    def thumbnail(self, index):
        return self._visible(".results button.thumbnail-item").nth(index)

    def choose(self, index):
        self.act(self.thumbnail(index).click)

    def canvas_click(self, x, y):
        canvas = self._visible(".canvas img")
        box = canvas.bounding_box()
        canvas.click(position={"x": x * box["width"], "y": y * box["height"]})

    def empty_slot(self):
        """The first."""
        for button in self._visible(".slot").first.get_by_label("Remove Image").all():
            button.click()

    def upload(self, file):
        """Into the first slot."""
        self._visible(".slot").first.locator("input[type=file]").set_input_files(file)

    def command(self):
        return self._visible("textarea:disabled").input_value()

    def grid(self):
        return [self._fetch(image) for image in self._visible(".results img").all()]

    def image(self, label):
        named = self.page.get_by_test_id("block-label").filter(has_text=label)
        return self._visible(".block").filter(has=named).last.locator("img")

    def picture(self, label):
        return self._fetch(self.image(label))

    def download_all(self, folder):
        paths = []
        for link in self._visible(".file-preview a[download]").all():
            with self.page.expect_download() as download:
                link.click()
            paths.append(folder / download.value.suggested_filename)
            download.value.save_as(paths[-1])
        return paths

    def _fetch(self, image):
        return Image.open(io.BytesIO(self.page.request.get(image.get_attribute("src")).body()))

    def _visible(self, selector):
        return self.page.locator(f"{selector}:visible")

    def _note(self, request):
        if not request.url.startswith(("data:", "blob:")):
            self.hosts.add(urlsplit(request.url).netloc)
