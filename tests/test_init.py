import tomllib

import pytest

from markergraph import InputError, draft_study
from markergraph.demo import simulate
from tests.helpers import command
from tests.loaders.test_formats import ARRAY, CART, PLATFORM, SHEET
from tests.server.published import series_matrix


def test_the_demos_inputs_are_told_apart_whatever_their_names(tmp_path, embedded):
    folder = simulate(tmp_path / "inputs").parent
    for path in [*folder.glob("truth_*"), folder / "study.toml"]:
        path.unlink()
    own = {}
    for number, path in enumerate(sorted(folder.glob("*.tsv"))):
        own[f"inputs/{path.rename(folder / f'{number}.tsv').name}"] = path.stem
    finished = command("init", "inputs", "--disease", "simulated carcinoma", cwd=tmp_path)
    assert finished.stdout == "study.toml\n"
    study = tomllib.loads((tmp_path / "study.toml").read_text())
    assert {own.get(t["file"]): t["kind"] for t in study["evidence"].values()} == {
        "axes": "cerna",
        "genes": "identifiers",
        "interactions": "ppi",
        "markers": "labels",
        "targets": "targets",
        None: "genesets",
    }
    first, second = study["cohorts"].values()
    assert [own[file] for file in (*first["expression"], first["samples"])] == [
        "discovery_mirna",
        "discovery_rna",
        "discovery_samples",
    ]
    assert own[second["samples"]] == "validation_samples"
    assert embedded.run(tmp_path / "study.toml", only=["pathways", "gcfs"])["ran"].all()


def test_a_cart_and_a_series_with_what_belongs_to_each(write, tmp_path, embedded):
    for name, content in CART.items():
        write(f"in/cart/{name}", content)
    write("in/sheet.tsv", SHEET)
    write("in/clinical.tsv", "patient\tage\tsex\nTCGA-AA-0001\t60\tmale\n")
    write("in/GSE1.txt", series_matrix("GSE1", "GPL1", ARRAY))
    write("in/GPL1.txt", PLATFORM)
    write('in/odd "name\n[x].txt', "some\twords\nthat mean\tnothing\n")
    study = draft_study(tmp_path / "in", tmp_path / "study.toml")
    assert tomllib.loads(study.read_text())["cohorts"] == {
        "gse1": {"expression": "in/GSE1.txt", "probes": "in/GPL1.txt"},
        "cart": {"expression": "in/cart", "samples": ["in/clinical.tsv", "in/sheet.tsv"]},
    }
    assert "# Not used: It is not plain what odd" in study.read_text()
    embedded.run(study)
    assert list(embedded.samples("cart")["age"]) == [60, 60]


def test_nothing_is_overwritten_and_a_wrong_source_is_named(write, tmp_path):
    with pytest.raises(InputError, match="exists already"):
        draft_study("TCGA-STAD", write("study.toml", "mine"))
    with pytest.raises(InputError, match="neither a folder nor a cohort"):
        draft_study("string", tmp_path / "new.toml")
