"""The one layer through which pages reach the workspace."""

from functools import lru_cache

import pandas as pd

from dashapp.search import GeneIndex
from graphdb import evidence, status
from graphdb.graph import Graph
from graphdb.resolution import Resolution, resolve
from graphdb.store import Entry, Snapshot

CACHED_TABLES = 32


class Data:
    """Stored tables never change, so what is made from one is kept under its folder's name."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._table = lru_cache(CACHED_TABLES)(self._read_table)
        self._index = lru_cache(1)(self._build_index)

    @property
    def snapshot(self) -> Snapshot:
        return self.graph.store.snapshot()

    @property
    def resolution(self) -> Resolution:
        return resolve(self.graph.store, self.snapshot)

    @property
    def has_genes(self) -> bool:
        return bool(self.snapshot.all("source") or self.snapshot.all("cohort"))

    @property
    def index(self) -> GeneIndex:
        return self._index(self.resolution.folder.name)

    def runs(self) -> list[Entry]:
        return self.snapshot.all("run")

    def rankings(self) -> list[Entry]:
        """Runs that score genes; those that rank a network come first."""
        scored = [run for run in self.runs() if "genes" in run.checksums]
        return sorted(scored, key=lambda run: (run.kind != "ensemble", run.kind != "rgcn"))

    def state(self, run: Entry) -> str:
        return status.run_state(run, self.snapshot, self.resolution)

    def table(self, run: Entry, name: str) -> pd.DataFrame:
        """Shared between requests: do not change it."""
        return self._table(run.name, run.folder.name, name)

    def scores(self, run: Entry) -> pd.DataFrame:
        """The run's best row for each gene, indexed by gene."""
        return self.table(run, "genes").drop_duplicates("gene").set_index("gene")

    def markers(self) -> pd.Series:
        """The sources that call each gene a marker of the study's disease."""
        labels = evidence.labels(self.graph, self.resolution.disease)
        return labels[labels["positive"]].groupby("gene")["source"].agg(", ".join)

    def _read_table(self, run: str, _folder: str, name: str) -> pd.DataFrame:
        return self.snapshot.get("run", run).table(name)

    def _build_index(self, _state: str) -> GeneIndex:
        return GeneIndex(
            self.graph.read(
                """MATCH (g:Gene) RETURN g.id AS gene, g.symbol AS symbol, g.name AS name,
                   g.rna_class AS rna_class, g.aliases AS aliases"""
            )
        )
