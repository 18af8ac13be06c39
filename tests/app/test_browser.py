import re
from urllib.parse import quote

import pandas as pd
from playwright.sync_api import expect

from dashapp.pages import PAGES
from markergraph.demo import simulate

expect.set_options(timeout=30_000)
CYTOSCAPE = "document.getElementById('network')._cyreg.cy"
JOB_MILLISECONDS = 180_000


def drawn(page):
    page.wait_for_function(
        f"() => document.getElementById('network')?._cyreg && {CYTOSCAPE}.nodes().length"
    )
    return page.evaluate(f"{CYTOSCAPE}.nodes().map(node => node.data('label'))")


def go(page, title):
    page.locator("#navigation").get_by_text(title, exact=True).click()
    expect(page.locator("#navigation a[data-active]")).to_have_text(title)


def choose(page, label, option):
    page.get_by_role("textbox", name=label, exact=True).click(force=True)
    page.get_by_role("option", name=option, exact=True).click()


def heading(page, name):
    expect(page.get_by_role("heading", name=name, level=2)).to_be_visible()


def job(page, title, state):
    expect(page.locator(".job", has_text=title).first).to_contain_text(
        state, timeout=JOB_MILLISECONDS
    )


def downloaded(page, button):
    with page.expect_download() as download:
        button.click()
    return download.value.path()


def test_a_cohort_is_downloaded_by_name(visit, embedded, services):
    page = visit(embedded, "/data")
    name = page.get_by_placeholder("TCGA-STAD, GSE46602")
    name.fill("lncactdb")
    page.get_by_role("button", name="Download and load").click()
    expect(page.locator("#download-problem")).to_contain_text("cannot be downloaded for you")
    name.fill("gse46602")
    expect(page.locator("#download-about")).to_contain_text("Cite the series")
    page.get_by_role("button", name="Download and load").click()
    job(page, "Download GSE46602", "finished")
    assert set(embedded.samples("GSE46602")["group"]) == {"tumour", "normal"}


def test_from_files_to_a_shortlist_and_figures(visit, workspace, tmp_path):
    folder = simulate(tmp_path / "inputs").parent
    samples = folder / "discovery_samples.tsv"
    samples.write_text(samples.read_text().replace("os_days", "days on study"))
    page = visit(workspace)
    page.get_by_role("link", name="Add data").click()
    with page.expect_file_chooser() as chooser:
        page.get_by_text("Upload files").click()
    sources = {
        "ceRNA axes": "axes.tsv",
        "Known markers": "markers.tsv",
        "Gene sets": "pathways.gmt",
    }
    chooser.value.set_files(
        [folder / name for name in ("discovery_rna.tsv", samples.name, *sources.values())]
    )

    choose(page, "Expression matrices", "discovery_rna.tsv")
    expect(page.get_by_text("The first rows of discovery_rna.tsv")).to_be_visible()
    choose(page, "Tables of samples", samples.name)
    expect(page.get_by_role("textbox", name="Survival time")).to_have_value("")
    choose(page, "Survival time", "days on study")
    page.get_by_role("button", name="Load", exact=True).click()
    expect(page.get_by_text("How discovery_rna was read")).to_be_visible(timeout=JOB_MILLISECONDS)
    page.get_by_label("The study's disease").fill("simulated carcinoma")
    page.get_by_role("button", name="Set", exact=True).click()
    job(page, "Set the disease", "finished")
    for kind, file in sources.items():
        page.goto(page.url.split("?")[0] + f"?file={file}")
        choose(page, "What it is", kind)
        expect(page.get_by_text(f"The first rows of {file}")).to_be_visible()
        page.get_by_role("button", name="Load", exact=True).click()
        job(page, f"Load {file.split('.')[0]}", "finished")

    go(page, "Analyses")
    choose(page, "Method", "GCBRGCN")
    expect(page.get_by_role("textbox", name="Name")).to_have_value("rgcn")
    page.get_by_role("button", name="Start").click()
    job(page, "Run rgcn", "running")
    page.reload()
    job(page, "Run rgcn", "finished")
    page.get_by_role("link", name="Open results").click()
    genes = workspace.table("rgcn").query("novel")
    table = pd.read_csv(downloaded(page, page.get_by_text("Download table")), sep="\t")
    assert list(table["symbol"]) == list(genes["symbol"])

    top = genes["symbol"].iloc[0]
    page.get_by_role("link", name=top, exact=True).click()
    heading(page, top)
    expect(page.get_by_text("Why rgcn scored it so")).to_be_visible()
    page.get_by_text("Open its network").click()
    heading(page, f"Around {top}")
    assert top in drawn(page)
    page.evaluate(f"void {CYTOSCAPE}.edges()[0].emit('tap')")
    expect(page.locator("#network-details")).to_contain_text(re.compile(" (targets|sponges) "))
    page.evaluate(f"void {CYTOSCAPE}.nodes().not('.seed')[0].emit('tap')")
    page.get_by_text("Add its neighbours").click()
    heading(page, re.compile(f"Around {top}, SIM"))
    drawn(page)
    assert (
        downloaded(page, page.get_by_role("button", name="PNG")).read_bytes().startswith(b"\x89PNG")
    )
    assert b"<svg" in downloaded(page, page.get_by_role("button", name="SVG")).read_bytes()
    assert top in downloaded(page, page.get_by_text("GraphML")).read_text()

    member = workspace.query("MATCH (g)-[:MEMBER_OF]->() RETURN min(g.symbol) AS symbol")[
        "symbol"
    ].item()
    go(page, "Gene")
    page.get_by_placeholder("Find a gene").fill(member.lower())
    page.get_by_role("option", name=member).click()
    heading(page, member)
    page.get_by_role("link", name=re.compile("^Simulated (pathway|tumour)")).first.click()
    heading(page, re.compile("^Simulated (pathway|tumour)"))
    assert len(drawn(page)) >= 12
    page.go_back()
    page.get_by_text("Survival in detail").click()
    expect(page.get_by_text(f"Overall survival by {member}")).to_be_visible()
    expect(page.get_by_text("160 patients")).to_be_visible()
    assert "At risk, high" in downloaded(page, page.locator(".modebar-btn").first).read_text()

    go(page, "Cypher")
    page.get_by_text("through a run's best novel genes").click()
    expect(page.get_by_role("gridcell", name=top).first).to_be_visible()
    page.get_by_label("Query").fill("MATCH (g:Gene) DETACH DELETE g")
    page.get_by_role("button", name="Run").click()
    expect(page.get_by_text("can only read the graph")).to_be_visible()


def test_a_job_can_be_cancelled_and_run_again(visit, demo_copy):
    page = visit(demo_copy, "/analyses?method=rgcn")
    page.get_by_role("textbox", name="Name").fill("slow")
    page.get_by_text("More settings").click()
    page.get_by_role("textbox", name="Epochs").fill("0")
    page.get_by_role("button", name="Start").click()
    expect(page.get_by_role("alert")).to_contain_text("epochs")
    page.get_by_role("textbox", name="Epochs").fill("10000")
    page.get_by_role("button", name="Start").click()
    for _ in range(2):
        job(page, "Run slow", "running")
        page.get_by_role("button", name="Cancel").click()
        job(page, "Run slow", "cancelled")
        if page.locator(".job").count() == 1:
            page.get_by_role("button", name="Run again").click()
    assert "slow" not in set(demo_copy.status()["name"])


def test_every_page_and_run_of_the_demo(visit, demo):
    page = visit(demo)
    expect(page.get_by_text("Simulated data")).to_be_visible()
    for one in PAGES:
        go(page, one.title)
        expect(page.locator("#page h2")).to_be_visible()
    for run in demo.status().query("section == 'run'").itertuples():
        page.goto(page.url.rsplit("/", 1)[0] + f"/results?run={run.name}")
        expect(page.get_by_text(run.summary)).to_be_visible()
        expect(page.locator(".ag-row .ag-cell").first).to_be_attached()
        expect(page.locator(".js-plotly-plot").first).to_be_attached(attached=run.kind != "axes")


def test_controls_keep_their_state_in_the_url(visit, demo):
    page = visit(demo, "/results?run=de")
    choose(page, "Table", "All genes (1,860)")
    expect(page).to_have_url(re.compile("run=de&table=genes"))
    expect(page.get_by_role("columnheader", name="Selected")).to_be_attached()
    page.get_by_role("columnheader", name="log2 fold change").click()
    lowest = demo.table("de").sort_values("log2fc")["symbol"].iloc[0]
    expect(page.locator("[row-index='0']").get_by_role("link")).to_have_text(lowest)

    page.goto(page.url.split("/results")[0] + "/network?gene=SIMMIR007")
    page.get_by_label("Targets").click()
    expect(page).to_have_url(re.compile("relation=SPONGES&relation=INTERACTS"))
    page.reload()
    assert not any(label.startswith("SIMGENE") for label in drawn(page))
    page.get_by_label("Path to").fill("SIMMIR008")
    page.keyboard.press("Enter")
    heading(page, "From SIMMIR007 to SIMMIR008")


def test_every_page_of_an_empty_workspace_says_what_to_do(visit, embedded):
    page = visit(embedded)
    for one in PAGES:
        go(page, one.title)
        expect(page.locator("#upload" if one.title == "Data" else ".empty a")).to_be_visible()
    assert not embedded.path.exists()


def test_every_page_with_one_gene_that_has_markup_for_a_name(visit, workspace, write):
    name = "<img/src=x/onerror=alert(1)>"
    workspace.load("labels", write("labels.csv", f"gene\n{name}\n"))
    page = visit(workspace, f"/network?gene={quote(name)}")
    heading(page, f"Around {name}")
    assert drawn(page) == [name]
    for one in PAGES:
        page.goto(
            re.match(r"http://[^/]+", page.url)[0] + f"{one.path}?gene={quote(name, safe='')}"
        )
        expect(page.locator("#page h2, #page .empty")).to_be_visible()
        expect(page.get_by_text("This cannot be shown")).to_have_count(0)


def test_the_report_is_one_offline_page(browser, demo, tmp_path):
    page, faults = browser.new_page(), []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on(
        "request", lambda request: request.url.startswith("file:") or faults.append(request.url)
    )
    page.goto(demo.report(tmp_path / "report.html").as_uri())
    expect(page.get_by_text("These data are simulated")).to_be_visible()
    expect(page.locator(".main-svg").first).to_be_visible()
    assert page.locator(".js-plotly-plot").count() >= 20
    expect(page.get_by_text("beat all 1000 permutations")).to_be_visible()
    expect(
        page.get_by_text("duplicate rows").or_(page.get_by_text("repeat a pair")).first
    ).to_be_visible()
    assert not faults
    page.close()
