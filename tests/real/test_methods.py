"""The papers' figures, and validation in other cohorts."""

import numpy as np
import pandas as pd
import pytest

from tests.helpers import metric


def test_the_prostate_panel_holds_in_gse3933(study, real):
    workspace = study("prostate", "de", "panel", "pathways")
    assert workspace.table("panel")["selected"].sum() == 4
    assert metric(workspace.table("panel", "metrics"), "hybrid", "auc", "external") >= 0.93
    scores = workspace.predict("panel", real / "data/prostate/GSE3933_1358genes_expr.tsv.gz")
    assert set(scores["reference"]) == {"gse3933"}


def test_mrbiom_on_lung_and_its_pathways(study):
    workspace = study("lung", "pathways", "gcfs", "axes")
    for name in ("sensitivity", "specificity"):
        assert (
            metric(workspace.table("mrbiom", "metrics"), "cancer_factor", name, "holdout") >= 0.95
        )
    assert "cell cycle" in workspace.table("pathways", "terms")["name"].iloc[0].lower()


def test_the_papers_diagnostic_and_survival_models(study, real):
    workspace = study("gcbrgcn-paper", "diagnosis", "prognosis")
    assert list(workspace.table("diagnosis")["apparent_auc"].round(2)) == [
        0.96,
        0.86,
        0.81,
        0.79,
        0.76,
        0.72,
        0.70,
    ]
    assert (
        round(metric(workspace.table("diagnosis", "metrics"), "logistic", "auc", "apparent"), 2)
        == 0.97
    )
    expected = pd.read_csv(real / "data/gcbrgcn/downstream/multiCox.txt", sep="\t", index_col="id")
    found = workspace.table("prognosis", "coefficients").set_index("symbol")
    np.testing.assert_allclose(found["coef"][expected.index], expected["coef"], rtol=1e-5)
    assert metric(
        workspace.table("prognosis", "metrics"), "cox", "logrank_p", "apparent"
    ) == pytest.approx(9.958e-4, rel=1e-4)


def test_the_gastric_signature_holds_in_gse26901(study):
    workspace = study("gastric", "signature", "prognosis", "ensemble", "diagnosis")
    assert metric(workspace.table("signature", "metrics"), "cox", "c_index", "external") >= 0.60
    metrics = workspace.table("ensemble", "metrics")
    assert metric(metrics, "ensemble", "auc_within_class") > metric(
        metrics, "degree", "auc_within_class"
    )
