"""From uploaded files and a filled-in form to the study file of an import."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from dashapp.data import Data
from graphdb.errors import InputError
from graphdb.store import check_name
from loaders.tables.roles import header_row
from loaders.tables.sheet import Sheet

PREVIEW_ROWS, PREVIEW_COLUMNS = 4, 12
# The roles that are worth asking a person about.
ROLES = {
    "cohort": ("id", "patient", "group", "batch", "time", "event", "age", "sex", "stage"),
    "identifiers": ("symbol", "hgnc", "ensembl", "type", "aliases"),
    "cerna": ("lncrna", "mirna", "mrna", "disease", "pmid"),
    "targets": ("mirna", "target", "pmid"),
    "ppi": ("first", "second", "score"),
    "labels": ("gene", "disease", "label"),
    "genesets": (),
}
SETTINGS = {
    "cohort": ("units", "time_unit", "probes", "events"),
    "ppi": ("min_score", "proteins"),
    "labels": ("disease",),
    "cerna": ("disease",),
}
FILES = ("probes", "proteins")


def preview(data: Data, file: str, kind: str) -> tuple[pd.DataFrame, dict[str, str]]:
    """A file's first rows under its header, and the roles that are recognised in that."""
    sheet = Sheet.open(data.uploads.path(file))
    header, roles = (
        header_row(sheet, "samples" if kind == "cohort" else kind, {})
        if ROLES.get(kind)
        else (0, {})
    )
    header = header if roles else sheet.first_full_row()
    names = sheet.columns(header)
    rows = [(row + [""] * len(names))[: len(names)] for row in sheet.head[header + 1 :] if any(row)]
    return pd.DataFrame(rows[:PREVIEW_ROWS], columns=names), roles


def import_tables(
    data: Data, kind: str, files: Sequence[str], samples: str | None, form: Mapping[str, Any]
) -> tuple[str, dict[str, Any]]:
    """The input's name, and the study file's tables. Only the form's own keys are taken from it."""
    if not files:
        raise InputError("Choose a file.")
    name = check_name(str(form.get("name", "")).strip())
    table = {key: form[key] for key in SETTINGS.get(kind, ()) if key in form}
    table |= {key: data.uploads.from_job(table[key]) for key in FILES if key in table}
    if described := samples if kind == "cohort" else files[0]:
        recognised = preview(data, described, kind)[1]
        chosen = {role: str(form.get(f"column {role}", "")) for role in ROLES[kind]}
        table["columns"] = {
            role: header for role, header in chosen.items() if header != recognised.get(role, "")
        }
    if kind == "cohort":
        table["expression"] = list(map(data.uploads.from_job, files))
        table["samples"] = [data.uploads.from_job(samples)] if samples else []
        if groups := {
            key: form[f"group {key}"]
            for key in ("tumour", "normal", "other")
            if f"group {key}" in form
        }:
            table["groups"] = groups
    else:
        table |= {"kind": kind, "file": data.uploads.from_job(files[0])}
    return name, {"cohorts" if kind == "cohort" else "evidence": {name: table}}
