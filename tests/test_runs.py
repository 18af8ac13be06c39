"""Study files and the command line, on a study small enough to run many times."""

import io
import json

import numpy as np
import pandas as pd
import pytest

from markergraph import InputError, Workspace
from tests.helpers import command, files_of
from tests.server.launch import free_port

STUDY = """
title = "Small"
disease = "glioma"
[evidence.axes]
kind = "cerna"
file = "axes.csv"
[evidence.markers]
kind = "labels"
file = "markers.csv"
[cohorts.c]
expression = "counts.csv"
samples = "samples.csv"
[analyses.de]
method = "de"
cohort = "c"
[analyses.net]
method = "rgcn"
cohort = "c"
epochs = 3
"""


@pytest.fixture
def study(write):
    genes = [f"G{n}" for n in range(40)]
    counts = pd.DataFrame(np.random.default_rng(0).poisson(50, (40, 8)), genes, list("abcdefgh"))
    write("counts.csv", counts.to_csv(index_label="gene"))
    write("samples.csv", "sample,group\n" + "".join(f"{s},{'TN'[s > 'd']}\n" for s in counts))
    write(
        "axes.csv",
        "lncrna,mirna,mrna\n" + "".join(f"G{n},miR-{n % 5 + 1},G{n + 20}\n" for n in range(20)),
    )
    write(
        "markers.csv", "gene,disease\n" + "".join(f"{gene},Glioblastoma\n" for gene in genes[::3])
    )
    return write("study.toml", STUDY)


def ran(finished):
    return list(finished["name"][finished["ran"]])


def test_only_what_is_out_of_date_is_run(workspace, study, write):
    assert ran(workspace.run(study)) == ["de", "net"]
    before = files_of(workspace.path)
    assert ran(workspace.run(study)) == []
    assert files_of(workspace.path) == before

    workspace.load("labels", write("more.csv", "gene\nG1\n"))
    states = workspace.status().set_index("name")["state"]
    assert (states["de"], states["net"]) == ("up to date", "out of date (more changed)")
    results = study.with_name("results")
    workspace.export(results)
    assert [mark.parent.name for mark in results.glob("*/OUT_OF_DATE.txt")] == ["net"]
    assert ran(workspace.run(study)) == ["net"]
    workspace.export(results)
    assert not any(results.glob("*/OUT_OF_DATE.txt"))
    assert ran(workspace.run(write("study.toml", STUDY + "folds = 3\n"))) == ["net"]
    predicted = workspace.query(
        "MATCH (r:Run)-[p:PREDICTED]->() RETURN r.name AS run, count(p) AS n ORDER BY run"
    )
    assert predicted.to_numpy().tolist() == [["de", 40], ["net", 45]]


def test_only_checks_and_loads_just_what_is_needed(embedded, study, write):
    write(
        "study.toml",
        STUDY.replace("axes.csv", "gone.csv") + '[analyses.later]\nmethod = "unwritten"\n',
    )
    embedded.run(study, only="de")
    assert list(embedded.status()["name"]) == ["c", "de"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "axes.csv",
            "axis.csv",
            r'\[evidence.axes\], file: there is no file .*Did you mean "axes.csv"',
        ),
        ("epochs", "epoch", r'\[analyses.net\]: "epoch" is not a known key. Did you mean "epochs"'),
        ("disease =", "desease =", 'Did you mean "disease"'),
        ('"cerna"', '"crena"', 'Did you mean "cerna"'),
        ('"rgcn"', '"rcgn"', 'Did you mean "rgcn"'),
        ('cohort = "c"', 'cohort = "d"', 'there is no cohort "d"'),
        ("epochs = 3", "epochs = 0", "epochs: it should be greater than or equal to 1"),
        ('file = "axes.csv"', "", 'either the key "file" or "fetch"'),
        ('"Small"', "Small", "not valid TOML.*line 2"),
        ('"Small"', '"Other"', 'holds the study "Small".*-w'),
        ('"markers.csv"', '"samples.csv"', 'source "markers"'),
        ("analyses.de", 'analyses."../de"', "cannot be a name"),
    ],
)
def test_a_faulty_study_is_explained_and_changes_nothing(embedded, study, write, old, new, message):
    embedded.run(study, only="de")
    before = files_of(embedded.path)
    with pytest.raises(InputError, match=message):
        embedded.run(write("study.toml", STUDY.replace(old, new)))
    assert files_of(embedded.path) == before


def test_no_labels_for_the_disease_says_which_there_are(embedded, study, write):
    with pytest.raises(InputError, match="labelled for lung cancer. The labels are for glioma"):
        embedded.run(write("study.toml", STUDY.replace("glioma", "lung cancer")))


def test_stated_negatives_leave_unlabelled_genes_out_of_the_evaluation(embedded, study, write):
    write("markers.csv", "gene,label\n" + "".join(f"G{n},{n % 2}\n" for n in range(30)) + "G1,0\n")
    embedded.run(study, only="net")
    genes = embedded.table("net").set_index("symbol")
    assert genes["status"][["G1", "G2", "G35"]].tolist() == [
        "known marker",
        "labelled negative",
        "unlabelled",
    ]
    assert genes["score"].between(0, 1).all()
    assert np.allclose((embedded.table("net", "folds")["accuracy"] * 6).round(6) % 1, 0)


def test_the_command_line_from_start_to_end(study, tmp_path):
    def succeed(*arguments):
        finished = command(*arguments, cwd=tmp_path)
        assert finished.returncode == 0, finished.stderr
        return finished.stdout

    assert succeed("run", study, "--only", "de").startswith("de: Of 40 genes")
    assert succeed("load", "cerna", "axes.csv", "--set", "disease=glioma") == "axes: 20 axes\n"
    assert "known markers, which rankers learn from" in succeed("status")
    assert "rows of axes.csv" in succeed("status", "axes")
    succeed("sync")
    cypher = "MATCH (g:Gene {symbol: $gene})-[:SPONGES]->(m) RETURN m.symbol AS mirna, true AS sure"
    assert json.loads(succeed("query", cypher, "gene=G1", "--format", "json")) == [
        {"mirna": "hsa-mir-2", "sure": True}
    ]
    assert (
        succeed("query", cypher, "gene=G1", "--format", "tsv") == "mirna\tsure\nhsa-mir-2\ttrue\n"
    )
    succeed("export", "out")
    genes = pd.read_csv(
        io.StringIO((tmp_path / "out/de/genes.tsv").read_text()), sep="\t", dtype=str
    )
    assert list(genes.columns[:10]) == [
        "gene",
        "symbol",
        "rna_class",
        "score",
        "rank",
        "selected",
        "feature",
        "log2fc",
        "p",
        "fdr",
    ]
    assert set(genes["selected"]) == {"false"}


def one_message(finished):
    assert (finished.returncode, finished.stdout) == (1, "")
    (line,) = finished.stderr.splitlines()
    return line


def test_errors_are_one_line_and_make_no_workspace(study, tmp_path):
    unreachable = f"bolt://127.0.0.1:{free_port()}"
    assert "no study file" in one_message(command("run", "gone.toml", cwd=tmp_path))
    assert "cannot be reached" in one_message(
        command("run", study, "--neo4j", unreachable, cwd=tmp_path)
    )
    assert "not a Neo4j address" in one_message(
        command("run", study, "--neo4j", "nonsense", cwd=tmp_path)
    )
    assert "no workspace" in one_message(command("status", cwd=tmp_path))
    assert not (tmp_path / "markergraph-workspace").exists()


def test_a_wrong_password_leaves_the_workspace_as_it_was(neo4j, embedded, study, monkeypatch):
    Workspace(embedded.path, neo4j=neo4j.uri).run(study, only="de")
    before = files_of(embedded.path)
    monkeypatch.setenv("NEO4J_PASSWORD", "not-the-password")
    message = one_message(command("run", study, "-w", embedded.path, "--neo4j", neo4j.uri))
    assert "refused the password" in message
    assert "not-the-password" not in message
    assert files_of(embedded.path) == before
