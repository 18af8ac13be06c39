"""A stored cohort as analyses see it: matrices with one row a gene, beside a table of samples."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphdb.resolution import Resolution
from graphdb.store import Entry

Scale = Literal["counts", "log2", "log_ratio", "as_is"]


@dataclass(frozen=True)
class Matrix:
    """One assay's values, rows by samples.

    ``rows`` has ``gene, symbol, rna_class, feature, arm`` and ``used``. A row that is not used
    names no single gene, or a gene that another matrix measures better; it is kept because it is
    part of its sample's library. The two arms of a miRNA are separate rows.
    """

    name: str
    scale: Scale
    values: NDArray[Any]
    rows: pd.DataFrame
    samples: pd.Index
    batch: pd.Series | None

    def select(self, samples: Iterable[str]) -> Self:
        """The columns of those of ``samples`` that this assay has."""
        keep = self.samples.isin(list(samples))
        if keep.all():
            return self
        return replace(
            self,
            values=self.values.compress(keep, axis=1),
            samples=self.samples[keep],
            batch=None if self.batch is None else self.batch[keep],
        )


@dataclass(frozen=True)
class Cohort:
    """``samples`` holds recognised columns in standard terms; ``written``, all as they came."""

    name: str
    samples: pd.DataFrame
    written: pd.DataFrame
    matrices: tuple[Matrix, ...]

    def select(self, samples: Iterable[str] | None) -> Self:
        if samples is None:
            return self
        keep = self.samples.index[self.samples.index.isin(list(samples))]
        return replace(
            self,
            samples=self.samples.loc[keep],
            written=self.written.loc[keep],
            matrices=tuple(matrix.select(keep) for matrix in self.matrices),
        )


def read_cohort(entry: Entry, resolution: Resolution) -> Cohort:
    genes = resolution.genes().set_index("id")[["symbol", "rna_class"]]
    rows = resolution.table(entry, "rows").join(genes, on="gene")
    rows["used"] = rows["matrix"] == rows["gene"].map(_best_matrix(rows))
    assays = entry.table("assays")
    matrices = []
    for index, described in enumerate(entry.details["matrices"]):
        table = entry.table(f"matrix_{index}")
        values, scale = _on_working_scale(table.to_numpy(), described["units"])
        own = rows[rows["matrix"] == index].drop(columns="matrix").reset_index(drop=True)
        values, own = _one_row_a_gene(values, own, summed=scale == "counts")
        batch = assays[assays["matrix"] == index].set_index("sample")["batch"]
        matrices.append(
            Matrix(
                name=described["file"],
                scale=scale,
                values=values,
                rows=own,
                samples=table.columns.rename("sample"),
                batch=batch if batch.notna().any() else None,
            )
        )
    samples = entry.table("samples").set_index("sample")
    written = (
        entry.table("written").set_axis(samples.index)
        if "written" in entry.checksums
        else samples[[]]
    )
    return Cohort(entry.name, samples, written, tuple(matrices))


def _best_matrix(rows: pd.DataFrame) -> pd.Series:
    """For each gene, the first matrix that has it; for a miRNA, the matrix richest in miRNAs."""
    is_mirna = rows["rna_class"] == "miRNA"
    share = is_mirna.groupby(rows["matrix"]).transform("mean")
    ranked = rows.assign(merit=share.where(is_mirna, 0.0)).dropna(subset="gene")
    ranked = ranked.sort_values(["merit", "matrix"], ascending=[False, True])
    return ranked.drop_duplicates("gene").set_index("gene")["matrix"]


def _on_working_scale(values: NDArray[Any], units: str) -> tuple[NDArray[Any], Scale]:
    match units:
        case "counts":
            return values, "counts"
        case "log2_counts":
            return np.rint(np.exp2(values) - 1), "counts"
        case "linear":
            return np.log2(np.maximum(values, 0) + 1.0), "log2"
        case "log10":
            return values * np.log2(10), "log2"
        case "log_ratio":
            return values, "log_ratio"
        case "as_is":
            return values, "as_is"
    return values, "log2"


def _one_row_a_gene(
    values: NDArray[Any], rows: pd.DataFrame, *, summed: bool
) -> tuple[NDArray[Any], pd.DataFrame]:
    repeated = rows["gene"].notna() & rows.duplicated(["gene", "arm"], keep=False)
    keep = (~repeated).to_numpy()
    values, features = np.array(values, order="C"), rows["feature"].to_numpy(object, copy=True)
    spread = (
        None if summed or keep.all() else pd.DataFrame(values).var(axis=1).fillna(-1).to_numpy()
    )
    positions = np.flatnonzero(repeated)
    for found in rows[repeated].groupby(["gene", "arm"]).indices.values():
        members = positions[found]
        if spread is None:
            chosen = members[0]
            values[chosen] = values[members].sum(axis=0)
            features[chosen] = ", ".join(dict.fromkeys(features[members]))
        else:
            chosen = members[spread[members].argmax()]
        keep[chosen] = True
    return values[keep], rows.assign(feature=features)[keep].reset_index(drop=True)
