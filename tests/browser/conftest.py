"""Serve the built book from loopback, under a sub-path, to the Chromium that is on PATH."""

import shutil
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import sync_playwright

from tests.browser.inspection import HTML, Visit

SUB_PATH = "/some/book/"
BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome")


class Handler(SimpleHTTPRequestHandler):
    def translate_path(self, path):
        self.directory = str(HTML)
        inside = path.startswith(SUB_PATH)
        return super().translate_path(path.replace(SUB_PATH, "/", 1) if inside else "/outside")

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="session")
def site():
    assert (HTML / "index.html").exists(), "build the book first"
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}{SUB_PATH}"
        server.shutdown()


@pytest.fixture(scope="session")
def browser():
    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    assert path, f"put one of {BROWSERS} on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])


@pytest.fixture
def visit(browser, site):
    with browser.new_context() as context:
        yield Visit(context.new_page(), site)
