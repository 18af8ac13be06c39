"""The words and number formats in which the app shows stored names and values."""

import math

MODELS = {
    "rgcn": "RGCN",
    "han": "HAN",
    "gcn": "GCN",
    "gat": "GAT",
    "knn": "Nearest neighbours",
    "rf": "Random forest",
    "xgboost": "XGBoost",
    "rna_class": "RNA class alone",
    "measured": "Being measured",
    "degree": "Counting edges",
}
COLUMNS = {
    "symbol": "Gene",
    "rna_class": "Class",
    "feature": "Row in the file",
    "log2fc": "log2 fold change",
    "p": "p",
    "fdr": "FDR",
    "mean_log2": "Mean log2 level",
    "status": "Label",
    "in_curated_axis": "In a curated axis",
    "auc": "AUC",
    "auc_within_class": "AUC within class",
    "auc_of_whole": "AUC, nothing removed",
    "auprc": "AUPRC",
    "f1": "F1",
}
RELATIONS = {"SPONGES": "sponges", "TARGETS": "targets", "INTERACTS": "interacts with"}


def heading(column: str) -> str:
    if column.endswith("_sd"):
        return f"{heading(column[:-3])} SD"
    return COLUMNS.get(column, column[:1].upper() + column[1:].replace("_", " "))


def number(value: float) -> str:
    if math.isnan(value):
        return "\u2013"
    return (
        f"{value:.1e}"
        if 0 < abs(value) < 0.001
        else f"{value:.2f}"
        if abs(value) >= 0.1 or not value
        else f"{value:.3f}"
    )
