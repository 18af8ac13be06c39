"""What every reader returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from graphdb.errors import InputError
from graphdb.report import Report, describe
from loaders.specs import SourceSpec


@dataclass(frozen=True)
class Records:
    tables: dict[str, pd.DataFrame]
    details: dict[str, Any] = field(default_factory=dict)


Reader = Callable[[SourceSpec, Report], Records]


def complete(rows: pd.DataFrame, needed: list[str], path: Path, report: Report) -> pd.DataFrame:
    """The distinct rows that have every ``needed`` name."""
    lacking = (rows[needed] == "").any(axis=1)
    report.list("skipped", "rows that lack a name", [f"line {n}" for n in rows.index[lacking]])
    rows = rows[~lacking]
    repeated = rows.duplicated()
    report.list("merged", "duplicate rows", [f"line {n}" for n in rows.index[repeated]])
    require_rows(rows, path, report)
    return rows[~repeated].reset_index(drop=True)


def require_rows(rows: pd.DataFrame, path: Path, report: Report) -> None:
    if rows.empty:
        account = "; ".join(map(describe, report.lines))
        raise InputError(f"Nothing in {path.name} can be used ({account}). Check its kind.")


def pmids(column: pd.Series) -> pd.Series:
    """A spreadsheet may have written 1234567 as 1234567.0, or as 1,234,567."""
    return column.str.replace(r"\.0$|[,. ](?=\d{3}\b)", "", regex=True)
