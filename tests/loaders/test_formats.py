"""Expression as the GDC, GEO and AnnData hold it."""

import gzip
import json

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from markergraph import InputError
from tests.helpers import IDENTIFIERS, account, stored_cohort, values_of
from tests.server.published import isoform_file, lines, series_matrix, star_file, zip_of
from tests.server.services import tar_of

TUMOUR, NORMAL = "TCGA-AA-0001-01", "TCGA-AA-0001-11"
IDS = [f"0000000{n}-0000-0000-0000-000000000000" for n in range(4)]
SHEET = lines(
    ["File ID", "File Name", "Data Type", "Case ID", "Sample ID"],
    *(
        [IDS[n], f"{IDS[n]}.tsv", "Gene Expression Quantification", "TCGA-AA-0001", f"{name}A"]
        for n, name in enumerate([TUMOUR, NORMAL, "TCGA-AA-0002-01"])
    ),
    [IDS[3], "copies.seg", "Copy Number Segment", "a, b", "a-1, b-1"],
)
ARRAY = pd.DataFrame({"GSM1": [5.5, 6.5], "GSM2": [7.5, "null"], "GSM3": [8.5, 9.5]}, [7157, 596])
PLATFORM = (
    "^PLATFORM = GPL1\n"
    + "!Platform_sample_id = GSM1\n" * 3000
    + "ID\tGene Symbol\n7157\tMEG3\n596\tMIR4640 /// DDR1\n"
)


def star(count):
    return star_file(
        [
            ("ENSG00000141510.3", "TP53", "protein_coding", count),
            ("ENSG00000214548.1", "MEG3", "lncRNA", 2 * count),
            ("ENSG00000214548.1_PAR_Y", "MEG3", "lncRNA", 0),
        ]
    )


CART = {f"{IDS[0]}/{IDS[0]}.tsv": star(10), f"deep/er/{IDS[1]}.tsv.gz": gzip.compress(star(20))}


@pytest.fixture
def load(embedded):
    def load_cohort(*files, **settings):
        report = account(embedded.load("cohort", *files, name="c", **settings))
        return stored_cohort(embedded, "c"), report

    return load_cohort


@pytest.fixture
def folder(write, tmp_path):
    def write_folder(members):
        for name, content in members.items():
            write(f"cart/{name}", content)
        return tmp_path / "cart"

    return write_folder


@pytest.mark.parametrize("form", ["folder", "tar", "zip", "files"])
def test_a_cart_in_any_form(load, folder, write, form):
    sheet = write("sheet.tsv", SHEET)
    files = {
        "folder": lambda: [
            folder({**CART, "MANIFEST.txt": "id\tfilename\n1\t2\n", ".DS_Store": b"\0"})
        ],
        "tar": lambda: [write("cart.tar.gz", tar_of(CART))],
        "zip": lambda: [write("cart.zip", zip_of(CART))],
        "files": lambda: [write(name, content) for name, content in CART.items()],
    }[form]()
    cohort, report = load(*files, samples=sheet)
    (matrix,) = cohort.matrices
    assert values_of(matrix).to_dict() == {
        TUMOUR: {"TP53": 10, "MEG3": 20},
        NORMAL: {"TP53": 20, "MEG3": 40},
    }
    assert list(matrix.rows["rna_class"]) == ["mRNA", "lncRNA"]
    assert list(cohort.samples["group"]) == ["tumour", "normal"]
    assert "noted 1 files that the sample sheet lists are not in" in report


def test_the_symbols_in_star_files_join_evidence_without_identifiers(load, folder, embedded, write):
    cart = [
        {
            "file_id": IDS[n],
            "file_name": f"{IDS[n]}.tsv",
            "associated_entities": [{"entity_submitter_id": f"{name}A-01R-0001-31"}],
        }
        for n, name in enumerate([TUMOUR, NORMAL])
    ]
    load(folder({**CART, "metadata.cart.json": json.dumps(cart, indent=1)}))
    embedded.load("labels", write("markers.txt", "gene\nTP53\n"))
    assert list(embedded.names("markers")["gene"]) == ["ENSG00000141510"]


def test_a_sheet_gives_groups_and_patients_where_barcodes_do_not(load, folder):
    sheet = lines(
        ["File Name", "Case ID", "Sample ID", "Tissue Type", "Tumor Descriptor"],
        ["a.txt", "P1", "S1", "Tumor", "Primary"],
        ["b.txt", "P1", "S2", "Normal", "Not Applicable"],
        ["c.txt", "P2", "S3", "Tumor", "Metastatic"],
    )
    counts = {f"{name}.txt": "TP53\t1\nBCL2\t2\n__no_feature\t9\n" for name in "abc"}
    cohort, _ = load(folder({**counts, "sheet.tsv": sheet}))
    assert list(cohort.samples["group"]) == ["tumour", "normal", "other"]
    assert list(cohort.samples["patient"]) == ["P1", "P1", "P2"]


@pytest.mark.parametrize(
    ("members", "message"),
    [
        (CART, "Nothing says whose"),
        ({**CART, "sheet.tsv": SHEET.replace(b"0000000", b"9999999")}, "lists none of the files"),
        (
            {**CART, "sheet.tsv": SHEET.replace(b"Gene Expression", b"Protein Expression")},
            "lists no file of expression",
        ),
        ({**CART, "sheet.tsv": SHEET, f"{IDS[2]}.tsv": b""}, "holds no rows"),
        ({"a.txt": "TP53\t1\nBCL2\t2\n", "b.txt": "TP53\t1\n"}, r"same genes \(BCL2\)"),
        ({"a.cel": gzip.compress(b"[CEL]\nVersion=3\n")}, "run RMA first"),
        ({"a.txt": "TP53\t1\n", "cart.json": '[{"file_id": 1}]'}, "not the metadata of a GDC cart"),
    ],
)
def test_a_folder_that_cannot_be_read_says_why(load, folder, members, message):
    with pytest.raises(InputError, match=message):
        load(folder(members))


def test_files_are_joined_by_gene_and_not_by_line(load, folder):
    cohort, _ = load(folder({"a.counts": "TP53\t1\nBCL2\t2\n", "b.counts": "BCL2;4\r\nTP53;3\r\n"}))
    assert values_of(cohort.matrices[0]).to_dict() == {
        "a": {"TP53": 1, "BCL2": 2},
        "b": {"TP53": 3, "BCL2": 4},
    }


def test_isoforms_are_summed_by_accession_and_mirbase_gives_the_arms(load, folder, embedded, write):
    first = [
        ("hsa-let-7a-1", 1, "mature,MIMAT0000062"),
        ("hsa-let-7a-2", 2, "mature,MIMAT0000062"),
        ("hsa-let-7a-1", 4, "mature,MIMAT0004481"),
        ("hsa-let-7a-1", 8, "precursor"),
    ]
    cohort, _ = load(folder({"a.txt": isoform_file(first), "b.txt": isoform_file(first[:1])}))
    assert cohort.matrices[0].values.tolist() == [[3, 1], [4, 0]]
    aliases = "MI0000001\tcel-let-7;\nMIMAT0000062\thsa-let-7a;hsa-let-7a-5p;\nMIMAT0004481\thsa-let-7a*;hsa-let-7a-3p;\n"
    embedded.load("identifiers", write("aliases.txt", aliases))
    assert list(values_of(stored_cohort(embedded, "c").matrices[0]).index) == [
        "hsa-let-7a5p",
        "hsa-let-7a3p",
    ]


def test_the_gdcs_clinical_archive_with_follow_up_in_a_file_of_its_own(load, write):
    tables = {
        "clinical.tsv": lines(
            [
                "cases.submitter_id",
                "demographic.vital_status",
                "demographic.days_to_death",
                "diagnoses.days_to_last_follow_up",
            ],
            ["TCGA-AA-0001", "Alive", "'--", 100],
        ),
        "follow_up.tsv": lines(
            ["cases.submitter_id", "follow_ups.days_to_follow_up"],
            ["TCGA-AA-0001", 900],
            ["TCGA-AA-0001", "'--"],
        ),
        "exposure.tsv": b"x\n",
    }
    cohort, _ = load(
        write("m.csv", f"gene,{TUMOUR}\nTP53,1\n"),
        samples=write("clinical.cart.tar.gz", tar_of(tables)),
    )
    assert cohort.samples.loc[TUMOUR, ["OS_time", "OS_event"]].tolist() == [900, 0]


def test_a_series_matrix_brings_its_samples(load, write, embedded):
    embedded.load("identifiers", write("hgnc.csv", IDENTIFIERS))
    described = {
        "title": ["male 1", "female 2", "male 3"],
        "characteristics_ch1": ["tissue: Non-Tumor", "tissue: tumor", "age: 70"],
        "characteristics_ch1_": ["age: 50", "", "tissue: tumor"],
    }
    matrix = write("GSE1.txt", series_matrix("GSE1", "GPL1", ARRAY, **described))
    with pytest.raises(InputError, match="annotation table of GPL1"):
        load(matrix)
    cohort, _ = load(matrix, probes=write("GPL1.txt", PLATFORM))
    assert list(cohort.matrices[0].rows["symbol"]) == ["MEG3", "DDR1"]
    np.testing.assert_array_equal(cohort.matrices[0].values, [[5.5, 7.5, 8.5], [6.5, np.nan, 9.5]])
    assert list(cohort.samples["group"]) == ["normal", "tumour", "tumour"]
    np.testing.assert_array_equal(cohort.samples["age"], [50, np.nan, 70])
    cohort, _ = load(matrix, probes=write("GPL1.txt", PLATFORM), only={"title": "Male"})
    assert list(cohort.samples.index) == ["GSM1", "GSM3"]


@pytest.mark.parametrize(
    ("values", "described", "message"),
    [
        (ARRAY[:0], {}, "is empty, as it is for RNA-seq"),
        (ARRAY, {"platform_id": ["GPL1", "GPL2", "GPL1"]}, "mixes the platforms GPL1, GPL2"),
        (ARRAY, {"organism_ch1": ["Mus musculus"] * 3}, "Only human"),
    ],
)
def test_a_series_matrix_that_cannot_serve(load, write, values, described, message):
    with pytest.raises(InputError, match=message):
        load(write("GSE1.txt", series_matrix("GSE1", "GPL1", values, **described)))


@pytest.mark.parametrize("layout", [np.array, sparse.csr_matrix])
def test_h5ad_gives_its_counts_and_its_samples(load, tmp_path, layout):
    counts = np.array([[1, 2], [3, 4], [5, 6]])
    samples = pd.DataFrame(
        {"tissue": pd.Categorical(["tumor", "normal", "tumor"]), "age": [60, np.nan, 40]},
        list("abc"),
    )
    genes = pd.DataFrame({"gene_name": ["TP53", "MEG3"]}, ["ENSG00000141510", "ENSG00000214548"])
    data = anndata.AnnData(np.log1p(counts), samples, genes, layers={"counts": layout(counts)})
    data.write_h5ad(path := tmp_path / "data.h5ad")
    cohort, _ = load(path)
    assert values_of(cohort.matrices[0]).loc["MEG3"].to_dict() == {"a": 2, "b": 4, "c": 6}
    assert list(cohort.samples["group"]) == ["tumour", "normal", "tumour"]
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(InputError, match="not an h5ad file that can be read"):
        load(path)


def test_points_that_may_mark_thousands_are_asked_about(load, write):
    counts = "".join(
        f"G{n} \t{value}\n" for n, value in enumerate(["17", "1.017", "2.000", "13.250", "4.001"])
    )
    with pytest.raises(InputError, match="decimal mark or a thousands separator"):
        load(write("a.counts", counts))
    cohort, _ = load(write("a.counts", counts + "G9\t1.000.000\n"))
    assert values_of(cohort.matrices[0])["a"]["G1"] == 1017
