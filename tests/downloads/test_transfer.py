"""Each fault of a service ends in the right data, or in a clear failure that can be run again."""

import gzip
import shutil

import pytest

from loaders.downloads import web
from markergraph import InputError, Workspace
from tests.helpers import account, command, files_of

LINKS = "/string/protein.links.v12.0/9606.protein.links.v12.0.txt.gz"


def cached(tmp_path, name):
    return next((tmp_path / "downloads").glob(f"[!.]*/[!.]{name}")).read_bytes()


@pytest.mark.parametrize("faults", [[500], [503, 502], ["cut"], ["cut"] * 8, ["spoilt"]], ids=str)
def test_a_passing_fault_is_outlasted(services, embedded, tmp_path, faults):
    services.faults[LINKS] = list(faults)
    embedded.fetch("string")
    assert cached(tmp_path, "*links*") == services.files[LINKS]


def test_a_cut_download_carries_on_from_where_it_was(services, embedded):
    services.faults[LINKS] = ["cut"]
    embedded.fetch("string")
    half = len(services.files[LINKS]) // 2
    assert [request["range"] for request in services.asked(LINKS)] == [None, f"bytes={half}-"]


def test_the_wait_that_a_busy_service_asks_for_is_kept(services, embedded, monkeypatch):
    waits = []
    monkeypatch.setattr(web.time, "sleep", waits.append)
    services.faults["/hgnc"] = [429]
    embedded.fetch("hgnc")
    assert 1 in waits


@pytest.mark.parametrize(
    ("faults", "message"),
    [
        ([500] * 5, "answers 500"),
        (["spoilt"] * 5, "does not match its checksum"),
        (["page"], "a web page in place of the data"),
        ([404], "MARKERGRAPH_ADDRESSES"),
    ],
)
def test_a_lasting_fault_fails_clearly_and_can_be_run_again(
    services, embedded, tmp_path, faults, message
):
    services.faults["/cancermine"] = list(faults)
    with pytest.raises(InputError, match=message):
        embedded.fetch("cancermine")
    assert not embedded.path.exists()
    embedded.fetch("cancermine")
    assert cached(tmp_path, "*.tsv") == services.files["/cancermine"]


def test_half_of_an_older_file_is_not_joined_to_a_newer(services, embedded, tmp_path):
    services.faults[LINKS] = ["cut", 500, 500, 500, 500]
    with pytest.raises(InputError, match="what has arrived is kept"):
        embedded.fetch("string")
    services.files[LINKS] = gzip.compress(gzip.decompress(services.files[LINKS]), 1)
    embedded.fetch("string")
    assert cached(tmp_path, "*links*") == services.files[LINKS]
    assert len(services.asked(LINKS.replace("links", "info"))) == 1


def test_a_service_that_never_answers_times_out(services, embedded, monkeypatch):
    monkeypatch.setattr(web, "TIMEOUT", 0.05)
    services.shutdown()
    with pytest.raises(InputError, match="timed out"):
        embedded.fetch("hgnc")


def test_one_download_serves_every_workspace_and_is_recorded(services, embedded, tmp_path):
    embedded.fetch("hgnc")
    report = account(Workspace(tmp_path / "other").fetch("HGNC"))
    assert len(services.requests) == 1
    assert "hgnc (2026-06-02)" in report
    assert "CC0" in report


def test_a_study_keeps_its_release_until_a_refresh_and_needs_no_cache(
    services, embedded, write, tmp_path
):
    study = write("study.toml", '[evidence.names]\nfetch = "hgnc"\n')
    embedded.run(study)
    before = files_of(embedded.path / "tables")
    services.files["/hgnc"] += b"HGNC:1\tNEWGENE\tmRNA\t\t\n"
    shutil.rmtree(tmp_path / "downloads")
    embedded.run(study)
    assert files_of(embedded.path / "tables") == before

    Workspace(tmp_path / "other").fetch("hgnc")
    services.faults["/hgnc"] = ["page"]
    with pytest.raises(InputError):
        embedded.fetch("hgnc", refresh=True)
    embedded.run(study)
    assert len(embedded.query("MATCH (g:Gene {symbol: 'NEWGENE'}) RETURN g.id")) == 1


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ('[evidence.a]\nfetch = "strng"', 'Did you mean "string"'),
        ('[evidence.a]\nfetch = "../string"', "not a source"),
        ('[evidence.a]\nfetch = "lncactdb"', "bio-bigdata"),
        ('[evidence.a]\nfetch = "string"\nkind = "labels"', 'of kind "ppi"'),
        ('[evidence.a]\nfetch = "string"\nversion = "../1"', "version"),
        ('[evidence.a]\nfetch = "string"\nmin_scor = 1', "min_score"),
        ('[evidence.a]\nfetch = "TCGA-STAD"', "is a cohort"),
        ('[evidence.a]\nkind = "ppi"', '"file" or "fetch"'),
        ('[cohorts.a]\nfetch = "hgnc"', "not a cohort"),
    ],
)
def test_a_mistake_in_the_study_costs_no_download(services, embedded, write, table, message):
    with pytest.raises(InputError, match=message):
        embedded.run(write("study.toml", table))
    assert not services.requests


def test_the_command_lists_sources_and_shows_keggs_terms(services, tmp_path):
    assert "cancer.sanger.ac.uk" in command("fetch").stdout
    finished = command("fetch", "kegg", "-w", tmp_path / "workspace")
    assert "academic users only" in finished.stderr
    assert finished.stdout == "kegg: 2 memberships of 1 sets\n"
