"""The RNA class of each gene type that HGNC, GENCODE and NCBI use."""

import re

from loaders.tables.roles import plain

_TYPES = {
    "mRNA": "mrna, protein_coding, protein-coding gene, gene with protein product",
    "miRNA": "mirna, rna micro",
    "circRNA": "circrna",
    "lncRNA": """lncrna, lincrna, rna long non-coding, antisense, antisense_rna, sense_intronic,
        sense_overlapping, processed_transcript, 3prime_overlapping_ncrna, macro_lncrna,
        non_coding, bidirectional_promoter_lncrna""",
}
_CLASSES = {plain(name): rna for rna, names in _TYPES.items() for name in names.split(",")}
_ANY_NON_CODING = ("noncodingrna", "ncrna")
_SMALL_RNA = re.compile(
    r"(SNOR|SCARNA|SNAR-|RNU\d|RNVU|RNY\d|RN7S|RNA\d|RNR\d|VTRNA|PIRC?\d|MT-|(NM)?TR[A-Z]{1,3}-[ACGTN]{3}\d)"
)


def rna_class(gene_type: str, symbol: str) -> str:
    """Empty when the type is not given. Where it is only "non-coding", the symbol tells more."""
    name = plain(gene_type)
    if name in _ANY_NON_CODING:
        return "other" if _SMALL_RNA.match(symbol) else "lncRNA"
    return _CLASSES.get(name, "other") if name else ""
