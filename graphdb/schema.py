"""The graph's nodes and relationships, which both engines hold alike."""

from dataclasses import dataclass
from typing import Literal

PropertyType = Literal["STRING", "STRING[]", "DOUBLE", "INT64", "BOOLEAN"]
RNA_CLASSES = ("mRNA", "lncRNA", "miRNA", "circRNA", "other")

# Every node also has an `id`, its key.
NODES: dict[str, dict[str, PropertyType]] = {
    "Gene": {
        "symbol": "STRING",
        "name": "STRING",
        "rna_class": "STRING",
        "aliases": "STRING[]",
        "recognised": "BOOLEAN",
    },
    "Axis": {"source": "STRING", "pmid": "STRING"},
    "Disease": {"name": "STRING"},
    "Pathway": {"term": "STRING", "name": "STRING", "source": "STRING"},
    "Run": {"name": "STRING", "method": "STRING"},
}


@dataclass(frozen=True)
class Relation:
    """In a table of these, ``start`` and ``end`` hold node ids.

    Each also has a ``source``: the name of the source or run that wrote it.
    """

    start: str
    end: str
    properties: dict[str, PropertyType]


_CITED: dict[str, PropertyType] = {"written_as": "STRING", "pmid": "STRING"}
RELATIONS = {
    "SPONGES": Relation("Gene", "Gene", _CITED),
    "TARGETS": Relation("Gene", "Gene", _CITED),
    "INTERACTS": Relation("Gene", "Gene", {"score": "DOUBLE"}),
    "INVOLVES": Relation("Axis", "Gene", {"role": "STRING", "written_as": "STRING"}),
    "REPORTED_IN": Relation("Axis", "Disease", {"written_as": "STRING"}),
    "MARKER_OF": Relation("Gene", "Disease", {**_CITED, "positive": "BOOLEAN"}),
    "MEMBER_OF": Relation("Gene", "Pathway", {}),
    "PREDICTED": Relation(
        "Run",
        "Gene",
        {"score": "DOUBLE", "rank": "INT64", "selected": "BOOLEAN", "novel": "BOOLEAN"},
    ),
}
