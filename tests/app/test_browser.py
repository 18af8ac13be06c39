import re

import pandas as pd
import pytest
from playwright.sync_api import expect

expect.set_options(timeout=20_000)
CYTOSCAPE = "document.getElementById('network')._cyreg.cy"


def drawn(page):
    page.wait_for_function(
        f"() => document.getElementById('network')?._cyreg && {CYTOSCAPE}.nodes().length"
    )
    return page.evaluate(f"{CYTOSCAPE}.nodes().map(node => node.data('label'))")


def test_from_a_runs_top_gene_to_its_network(visit, demo):
    genes = demo.table("rgcn")
    top = genes["symbol"][genes["novel"]].iloc[0]
    page = visit(demo, "/results?run=rgcn")
    expect(page.get_by_text("Simulated data")).to_be_visible()
    expect(page.get_by_text("Counting edges", exact=True)).to_be_visible()
    with page.expect_download() as download:
        page.get_by_text("Download table").click()
    assert list(pd.read_csv(download.value.path(), sep="\t")["symbol"]) == list(genes["symbol"])

    page.get_by_role("link", name=top).click()
    expect(page.get_by_role("heading", name=f"Around {top}")).to_be_visible()
    assert top in drawn(page)
    page.evaluate(f"void {CYTOSCAPE}.edges('.TARGETS')[0].emit('tap')")
    expect(page.locator("#network-details")).to_contain_text(" targets ")
    page.evaluate(f"void {CYTOSCAPE}.nodes().not('.seed')[0].emit('tap')")
    page.get_by_text("Add its neighbours").click()
    expect(page.get_by_role("heading", name=re.compile(f"Around {top}, SIM"))).to_be_visible()
    drawn(page)
    with page.expect_download() as download:
        page.get_by_text("Download PNG").click()
    assert download.value.path().read_bytes().startswith(b"\x89PNG")


def test_controls_keep_their_state_in_the_url(visit, demo):
    page = visit(demo, "/results?run=de")
    page.get_by_text("All genes").click()
    expect(page).to_have_url(re.compile("run=de&table=genes"))
    page.get_by_text("log2 fold change", exact=True).click()
    lowest = demo.table("de").sort_values("log2fc")["symbol"].iloc[0]
    expect(page.locator("[row-index='0']").get_by_role("link")).to_have_text(lowest)

    page.get_by_placeholder("Find a gene").fill("simmir007")
    page.get_by_role("option", name="SIMMIR007").click()
    expect(page.get_by_role("heading", name="Around SIMMIR007")).to_be_visible()
    page.get_by_label("Targets").click()
    expect(page).to_have_url(re.compile("relation=SPONGES&relation=INTERACTS"))
    page.reload()
    assert not any(label.startswith("SIMGENE") for label in drawn(page))


@pytest.mark.parametrize("path", ["/", "/network", "/nowhere"])
def test_an_empty_workspace_says_what_to_do(visit, embedded, path):
    expect(visit(embedded, path).locator(".empty")).to_be_visible()
    assert not embedded.path.exists()


def test_a_lone_gene_with_markup_for_a_name(visit, workspace, write):
    name = "<img/src=x/onerror=alert(1)>"
    workspace.load("labels", write("labels.csv", f"gene\n{name}\n"))
    page = visit(workspace, f"/network?gene={name}")
    expect(page.get_by_role("heading", name=f"Around {name}")).to_be_visible()
    assert drawn(page) == [name]
