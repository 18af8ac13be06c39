"""Remakes the manual's pictures from a finished demo: python benchmarks/screenshots.py WORKSPACE"""

import sys
from pathlib import Path

from serving import served

PICTURES = {
    "gene": "/gene",
    "results": "/results?run=panel",
    "network": "/network",
    "survival": "/survival?run=signature",
}

if __name__ == "__main__":
    with served(sys.argv[1]) as (address, browser):
        page = browser.new_page(viewport={"width": 1280, "height": 860})
        for name, path in PICTURES.items():
            page.goto(address + path)
            page.wait_for_selector(".js-plotly-plot .main-svg, #network canvas")
            page.wait_for_timeout(1500)
            page.screenshot(path=Path(__file__).parent.parent / f"docs/images/{name}.png")
