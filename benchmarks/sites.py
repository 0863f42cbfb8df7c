"""Serving an exported site and working it, in Chromium and in Node.js."""

import io
import json
import subprocess
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
from browsing import PATIENCE
from PIL import Image
from playwright.sync_api import expect

IN_NODE = Path(__file__).with_name("in_node.js")


class _Host(SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(path := urlsplit(self.path).path)
        if not (damage := self.server.damage.get(path.rpartition("/")[2])):
            return super().do_GET()
        content = damage(Path(self.translate_path(path)).read_bytes())
        self.send_response(200)
        self.send_header("Content-Type", self.guess_type(path))
        self.end_headers()
        self.wfile.write(content)
        return None

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 64

    def handle_error(self, *_):
        """A page that closes leaves its downloads unread."""


@contextmanager
def hosting(folder):
    """A static host at `url`. `asked` has the paths that it was asked for, and `damage` takes a
    function for a file's name, which changes what is sent."""
    with _Server(("127.0.0.1", 0), partial(_Host, directory=folder)) as server:
        server.url, server.asked, server.damage = f"http://127.0.0.1:{server.server_port}", [], {}
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class Visitor:
    """One page of a browser. `requests` has all that it and its worker asked for."""

    def __init__(self, context, address):
        self.page, self.requests, self.errors = context.new_page(), [], []
        self.page.set_default_timeout(PATIENCE)
        self.page.on("request", lambda request: self.requests.append(request))
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.goto(address)
        self.prompt, self.images = self.page.get_by_label("Prompt"), self.page.locator("img")
        self.failure, self.remark = map(self.page.get_by_role, ("alert", "status"))

    def rest(self):
        expect(self.page.locator("#results")).to_have_attribute("aria-busy", "false")

    def pictures(self):
        """The files of the results, once all are drawn."""
        self.rest()
        read = (
            "all => Promise.all(all.map(async i => (await (await fetch(i.src)).bytes()).toHex()))"
        )
        return [Image.open(io.BytesIO(bytes.fromhex(f))) for f in self.images.evaluate_all(read)]


def in_node(site, calls):
    """What the site's module gives for each of the `calls`, which `in_node.js` names."""
    command = ["node", IN_NODE, site]
    done = subprocess.run(command, input=json.dumps(calls).encode(), stdout=subprocess.PIPE)
    done.check_returncode()
    return json.loads(done.stdout)


def drawn_in_node(site, requests):
    """A picture for each pair of a prompt and the options of `generate`."""
    files = in_node(site, [["draw", *request] for request in requests])
    return [Image.open(io.BytesIO(bytes.fromhex(file))) for file in files]


def distance(found, expected):
    """The largest difference between two pictures, in levels. Colour counts where neither is
    clear, as a clear pixel is black however near it is to showing."""
    found, expected = np.array(found, int), np.array(expected, int)
    differences = np.abs(found - expected)
    if found.shape[2] == 4:
        differences[(found[..., 3] == 0) != (expected[..., 3] == 0), :3] = 0
    return int(differences.max())
