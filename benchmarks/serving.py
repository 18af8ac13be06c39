"""A workspace's app in a process of its own, with a browser to look at it."""

import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@contextmanager
def served(workspace):
    """Yields the app's address and a browser."""
    command = [
        sys.executable,
        "-m",
        "markergraph",
        "serve",
        "-w",
        str(workspace),
        "--port",
        "0",
        "--no-browser",
    ]
    with (
        subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as app,
        sync_playwright() as playwright,
    ):
        try:
            address = next(
                found[0] for line in app.stderr if (found := re.search(r"http://\S+", line))
            )
            yield (
                address,
                playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET),
            )
        finally:
            app.terminate()
