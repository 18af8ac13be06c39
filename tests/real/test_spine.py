"""Evidence in, de and RGCN out, on TCGA and on the GCBRGCN paper's own tables."""

import os
import subprocess
import sys

import pandas as pd
import pytest

from markergraph import Workspace
from tests.conftest import program
from tests.graphdb.test_graph import CURATED
from tests.helpers import REFERENCE, account, metric
from tests.server.launch import PASSWORD

THROUGH_NOVEL_GENES = """
MATCH (:Run {name: 'rgcn'})-[p:PREDICTED]->(g:Gene) WHERE p.novel
WITH g, p.rank AS rank ORDER BY rank LIMIT 10
MATCH (a:Axis)-[:INVOLVES]->(g)
WITH DISTINCT g, a
MATCH (a)-[:INVOLVES {role: 'lncRNA'}]->(l:Gene), (a)-[:INVOLVES {role: 'miRNA'}]->(m:Gene)
OPTIONAL MATCH (a)-[:INVOLVES {role: 'mRNA'}]->(t:Gene)
RETURN DISTINCT g.symbol AS novel, l.symbol AS lncrna, m.symbol AS mirna, t.symbol AS mrna
ORDER BY novel, lncrna, mirna, mrna
"""
PY2NEO_SCRIPT = """
import sys
from py2neo import Graph
for row in Graph(sys.argv[1], auth=("neo4j", sys.argv[2])).run(sys.argv[3]):
    print(*row)
"""


def test_lusc_against_edger(study, real, tmp_path):
    script = [
        program("Rscript"),
        REFERENCE / "differential.R",
        real / "data/tcga_lusc/rna_counts.tsv.gz",
    ]
    if subprocess.run(
        [script[0], "-e", "library(edgeR)"], capture_output=True, check=False
    ).returncode:
        pytest.skip("R has no edgeR")
    subprocess.run([*script, tmp_path / "edger.tsv"], check=True)
    expected = pd.read_csv(tmp_path / "edger.tsv", sep="\t", index_col=0)
    genes = study("lung", "de").table("de").set_index("feature")
    genes = genes[genes.index.str.startswith("ENSG")]
    differences = (genes["log2fc"] - expected["log2fc"]).dropna()
    assert len(differences) > 0.995 * len(expected)
    assert differences.abs().max() < 0.005
    ours = set(genes.index[genes["selected"]])
    theirs = set(expected.index[(expected["log2fc"].abs() > 1) & (expected["fdr"] < 0.05)])
    assert len(ours & theirs) / len(ours | theirs) > 0.99


def test_lung_gives_the_same_tables_on_both_engines_within_4_gb(study, real, neo4j, tmp_path):
    line = [
        sys.executable,
        "-m",
        "markergraph",
        "run",
        real / "studies/lung.toml",
        "--only",
        "de",
        "--only",
        "rgcn",
    ]
    with subprocess.Popen([*line, "-w", tmp_path, "--neo4j", neo4j.uri, "--jobs", "2"]) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    assert usage.ru_maxrss < 4e9 / (1 if sys.platform == "darwin" else 1024)
    embedded, on_server = study("lung", "de", "rgcn"), Workspace(tmp_path, neo4j=neo4j.uri)
    assert (on_server.status()["section"] == "source").sum() == 13
    for run in ("de", "rgcn"):
        for name, table in embedded.tables(run).items():
            pd.testing.assert_frame_equal(on_server.table(run, name), table, check_exact=True)


def test_the_papers_own_network(study):
    workspace = study("gcbrgcn-paper", "rgcn")
    metrics = workspace.table("rgcn", "metrics")
    assert metric(metrics, "rgcn", "auc") == pytest.approx(0.76, abs=0.04)
    assert metric(metrics, "rna_class", "auc") == pytest.approx(0.79, abs=0.01)
    assert len(workspace.table("rgcn", "cross_validation")) == 10
    assert {"mRNA", "miRNA", "lncRNA"} < set(workspace.table("rgcn", "ablation")["removed"])
    report = account(workspace.load_report())
    for fault in ("read as empty: NAN", "merged 40 duplicate rows", "COX-2 = COX2"):
        assert fault in report


def test_gastric_axes_on_both_engines_and_through_py2neo(study, neo4j):
    embedded = study("gastric", "rgcn")
    both = (embedded, Workspace(embedded.path, neo4j=neo4j.uri))
    for workspace in both:
        assert ["MEG3", "hsa-mir-181a", "BCL2"] in workspace.query(CURATED).to_numpy().tolist()
    first, second = (workspace.query(THROUGH_NOVEL_GENES) for workspace in both)
    assert first["novel"].nunique() == 10
    pd.testing.assert_frame_equal(first, second)
    script = [sys.executable, "-c", PY2NEO_SCRIPT, neo4j.uri, PASSWORD, CURATED]
    assert "MEG3 hsa-mir-181a BCL2" in subprocess.check_output(script, text=True).splitlines()
