"""What both engines must do alike."""

import pytest

from markergraph import InputError, Workspace
from tests.graphdb.test_guard import REFUSED
from tests.helpers import IDENTIFIERS, account, files_of

AXES = """lncrna,mirna,mrna,disease,pmid
MEG3,miR-181a-5p,BCL-2,Gastric Cancer,1
ANRIL,miR-181a,TP53,Stomach Ulcer,2
GCMA,miR-200b/c,NAN,Stomach Neoplasms,3
"""
CURATED = """
MATCH (a:Axis)-[:REPORTED_IN]->(:Disease {name: 'gastric cancer'}),
      (a)-[:INVOLVES {role: 'lncRNA'}]->(l:Gene),
      (a)-[:INVOLVES {role: 'miRNA'}]->(m:Gene),
      (a)-[:INVOLVES {role: 'mRNA'}]->(t:Gene)
RETURN DISTINCT l.symbol AS lncrna, m.symbol AS mirna, t.symbol AS mrna
"""


def rows(workspace, cypher):
    return sorted(map(tuple, workspace.query(cypher).to_numpy()))


def edges(workspace, relation):
    return rows(workspace, f"MATCH (a)-[r:{relation}]->(b) RETURN a.symbol, b.symbol, r.source")


@pytest.fixture
def loaded(workspace, write):
    workspace.load("identifiers", write("hgnc.csv", IDENTIFIERS), study_disease="gastric cancer")
    workspace.load("cerna", write("axes.csv", AXES))
    return workspace


def test_a_curated_axis_is_told_from_an_inferred_one(loaded):
    assert rows(loaded, CURATED) == [("MEG3", "hsa-mir-181a", "BCL2")]
    inferred = (
        "MATCH (:Gene {symbol: 'MEG3'})-[:SPONGES]->()-[:TARGETS]->(t) RETURN DISTINCT t.symbol"
    )
    assert rows(loaded, inferred) == [("BCL2",), ("TP53",)]
    arm = "MATCH (:Gene {symbol: 'MEG3'})-[r:SPONGES]->() RETURN r.written_as, r.pmid, type(r)"
    assert rows(loaded, arm) == [("miR-181a-5p", "1", "SPONGES")]


def test_an_alias_keeps_its_class_in_every_file(loaded, write):
    loaded.load("labels", write("labels.txt", "GCMA\nBCL2\nTP53\n"))
    markers = "MATCH (g:Gene)-[:MARKER_OF]->(:Disease {id: 'gastric cancer'}) RETURN g.symbol, g.rna_class"
    assert rows(loaded, markers) == [("BCL2", "mRNA"), ("GCMA", "lncRNA"), ("TP53", "mRNA")]


def test_loading_again_changes_nothing(loaded, write):
    before = files_of(loaded.path)
    loaded.load("cerna", write("axes.csv", AXES))
    assert files_of(loaded.path) == before
    assert len(edges(loaded, "SPONGES")) == 4


def test_a_changed_source_replaces_only_itself(loaded, write):
    loaded.load("targets", write("targets.csv", "mirna,target\nmiR-21,TP53\n"))
    loaded.load("cerna", write("axes.csv", "lncrna,mirna,mrna\nMEG3,miR-21,DDR1\n"))
    assert edges(loaded, "TARGETS") == [
        ("hsa-mir-21", "DDR1", "axes"),
        ("hsa-mir-21", "TP53", "targets"),
    ]
    assert rows(loaded, "MATCH (a:Axis) RETURN count(a)") == [(1,)]
    assert rows(loaded, "MATCH (g:Gene {symbol: 'GCMA'}) RETURN g.id") == []
    loaded.remove("axes")
    assert edges(loaded, "TARGETS") == [("hsa-mir-21", "TP53", "targets")]


def test_names_are_resolved_again_when_identifiers_come(workspace, write):
    workspace.load(
        "ppi", write("pairs.csv", "protein1,protein2,score\nTSTA3,BCL-2,0.5\nbcl2,GFUS,0.9\n")
    )
    assert len(edges(workspace, "INTERACTS")) == 2
    assert "BCL-2 = bcl2" in account(workspace.load_report("pairs"))
    workspace.load("identifiers", write("hgnc.csv", IDENTIFIERS))
    pair = "MATCH (a)-[r:INTERACTS]->(b) RETURN a.symbol, b.symbol, r.score"
    assert rows(workspace, pair) == [("GFUS", "BCL2", 0.9)]


def test_names_from_files_stay_text(workspace, write):
    name = "x'}) DETACH DELETE n //"
    workspace.load("genesets", write("sets.gmt", f"{name}\t\t{name}\n"))
    assert rows(workspace, "MATCH (g)-[:MEMBER_OF]->(p) RETURN g.symbol, p.name") == [(name, name)]


def test_whole_nodes_and_parameters_come_back_alike(loaded):
    found = loaded.query("MATCH (g:Gene {symbol: $symbol}) RETURN g", {"symbol": "TP53"})[
        "g"
    ].item()
    assert found == {
        "_label": "Gene",
        "id": "HGNC:11998",
        "symbol": "TP53",
        "rna_class": "mRNA",
        "aliases": ["p53"],
        "recognised": True,
    }


def test_the_console_refuses_all_that_does_not_only_read(loaded, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before, count = files_of(tmp_path), rows(loaded, "MATCH (n) RETURN count(n)")
    for statement in REFUSED:
        for written in (statement, f"/* x */ {statement.swapcase()}"):
            with pytest.raises(InputError):
                loaded.query(written)
    assert (files_of(tmp_path), rows(loaded, "MATCH (n) RETURN count(n)")) == (before, count)


def test_a_bad_or_runaway_query_is_stopped_and_changes_nothing(loaded):
    before = files_of(loaded.path)
    with pytest.raises(InputError, match="query failed"):
        loaded.query("MATCH (g:Gene RETURN g")
    product = ", ".join(f"({name}:Gene)" for name in "abcdefghi")
    total = " + ".join(f"size({name}.id)" for name in "abcdefghi")
    with pytest.raises(InputError, match="stopped after 1 seconds"):
        loaded.query(f"MATCH {product} WHERE {total} = 7 RETURN count(*)", timeout=1)
    assert files_of(loaded.path) == before
    assert len(rows(loaded, CURATED)) == 1


def test_each_engine_catches_up_with_the_other(neo4j, embedded, write):
    on_server = Workspace(embedded.path, neo4j=neo4j.uri)
    embedded.load("cerna", write("axes.csv", AXES))
    assert len(edges(on_server, "SPONGES")) == 4
    on_server.remove("axes")
    assert edges(embedded, "SPONGES") == []


def test_a_server_belongs_to_one_workspace(neo4j, tmp_path, write):
    first, second = (Workspace(tmp_path / name, neo4j=neo4j.uri) for name in "ab")
    first.load("cerna", write("axes.csv", AXES))
    targets = write("targets.csv", "mirna,target\nmiR-21,TP53\n")
    with pytest.raises(InputError, match="shows another workspace"):
        second.load("targets", targets)
    assert not second.path.exists()
    Workspace(second.path).load("targets", targets)
    second.sync(take_over=True)
    assert rows(second, "MATCH (g:Gene) RETURN g.symbol") == [("TP53",), ("hsa-mir-21",)]


def test_what_users_wrote_to_the_server_survives(neo4j, tmp_path, write):
    workspace = Workspace(tmp_path / "workspace", neo4j=neo4j.uri)
    neo4j.run("CREATE (:Gene {id: 'mine'})")
    with pytest.raises(InputError, match="did not write"):
        workspace.load("cerna", write("axes.csv", AXES))
    neo4j.empty()
    workspace.load("cerna", write("axes.csv", AXES))
    neo4j.run("MATCH (g:Gene {symbol: 'MEG3'}) CREATE (:Note)-[:ABOUT]->(g), (:Gene {id: 'mine'})")
    workspace.remove("axes")
    workspace.sync()
    assert neo4j.run("MATCH (:Note)-[:ABOUT]->(g) RETURN g.id AS id") == [{"id": "MEG3"}]
    assert rows(workspace, "MATCH (g:Gene) RETURN g.id") == [("MEG3",), ("mine",)]
