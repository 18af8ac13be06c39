import numpy as np
import pandas as pd
import pytest

from loaders.cohorts import terms, units
from markergraph import InputError
from tests.helpers import IDENTIFIERS, account, stored_cohort

MATRIX = "gene,a,b,c\nTP53,1,2,3\nBCL2,4,5,6\n"


@pytest.fixture
def load(embedded, write):
    def load_cohort(*matrices, samples=(), **settings):
        files = [write(f"matrix{i}.csv", text) for i, text in enumerate(matrices)]
        tables = [samples] if isinstance(samples, str) else samples
        paths = [
            files[0] if text == matrices[0] else write(f"table{i}.csv", text)
            for i, text in enumerate(tables)
        ]
        embedded.load("cohort", *files, name="c", samples=paths, **settings)
        return stored_cohort(embedded, "c")

    return load_cohort


def by_symbol(matrix):
    matrix = matrix.one_row_a_gene()
    used = matrix.rows["used"].to_numpy()
    names = (matrix.rows["symbol"] + matrix.rows["arm"])[used]
    return dict(zip(names, matrix.values[used].tolist(), strict=True))


def test_barcodes_join_at_their_level_and_give_the_groups(load):
    rna = "gene,TCGA.AA.0001.01A,TCGA.AA.0001.11A,TCGA.AA.0002.06A\nTP53,1,2,3\n"
    mirna = "gene,TCGA-AA-0001-01A-01T-0981-13,TCGA-AA-0001-11A-01T-0981-13\nhsa-mir-21,5,6\n"
    cohort = load(
        rna,
        mirna,
        samples=[
            "bcr_patient_barcode,gender\nTCGA-AA-0001,MALE\n",
            "aliquot,batch\nTCGA-AA-0001-01A-01T-0981-13,x\nTCGA-AA-0001-11A-01T-0981-13,y\n",
        ],
    )
    assert cohort.samples["group"].to_dict() == {
        "TCGA-AA-0001-01": "tumour",
        "TCGA-AA-0001-11": "normal",
        "TCGA-AA-0002-06": "other",
    }
    assert list(cohort.samples["sex"].fillna("")) == ["male", "male", ""]
    assert cohort.matrices[0].batch is None
    assert list(cohort.matrices[1].batch) == ["x", "y"]


@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)])
def test_one_aliquot_is_kept_whatever_the_order_and_ffpe_comes_last(load, order):
    columns = [("TCGA-AA-0001-01A", "1"), ("TCGA-AA-0001-01B", "2"), ("TCGA-AA-0001-01C", "3")][
        order
    ]
    matrix = "gene,{}\nTP53,{}\n".format(*map(",".join, zip(*columns, strict=True)))
    assert by_symbol(load(matrix).matrices[0]) == {"TP53": [1]}
    fixed = "Sample ID,Preservation Method\nTCGA-AA-0001-01A,FFPE\n"
    assert by_symbol(load(matrix, samples=fixed).matrices[0]) == {"TP53": [2]}


def test_rows_of_one_gene(load, embedded, write):
    embedded.load("identifiers", write("hgnc.csv", IDENTIFIERS))
    rna = "id,a,b\nENSG00000141510.1,1,2\nENSG00000141510.2,10,20\nENSG00000141510.1_PAR_Y,9,9\nMIR21,7,7\n__no_feature,99,99\n"
    mirna = "id,a,b\nhsa-let-7a-1,1,1\nhsa-let-7a-2,2,2\nhsa-miR-21-5p,3,3\nhsa-miR-21-3p,4,4\n"
    first, second = load(rna, mirna).matrices
    assert by_symbol(first) == {"TP53": [11, 22]}
    assert by_symbol(second) == {
        "hsa-let-7a": [3, 3],
        "hsa-mir-215p": [3, 3],
        "hsa-mir-213p": [4, 4],
    }
    assert by_symbol(load("id,a,b\nGFUS,7.5,7.6\nTSTA3,6.5,9.5\n").matrices[0]) == {
        "GFUS": [6.5, 9.5]
    }


def test_two_rows_never_merge_by_case_or_hyphens(load):
    assert by_symbol(load("id,a\nAB-1,1\nAB1,2\nab1,3\n").matrices[0]) == {
        "AB-1": [1],
        "AB1": [2],
        "ab1": [3],
    }


def test_samples_in_rows(load):
    turned = load("id,TP53,BCL2\na,1,4\nb,2,5\nc,3,6\n", samples="sample,group\na,T\nb,N\nc,N\n")
    assert by_symbol(turned.matrices[0]) == {"TP53": [1, 2, 3], "BCL2": [4, 5, 6]}
    both = "id,futime,fustat,TP53,riskScore,risk,label\n1,400,1,1.5,0.2,low,1\n2,900,0,2.5,0.4,high,0\n"
    cohort = load(both, samples=both, units="as_is", groups={"tumour": 1, "normal": 0})
    assert by_symbol(cohort.matrices[0]) == {"TP53": [1.5, 2.5]}
    assert cohort.samples[["group", "OS_time", "OS_event"]].to_numpy().tolist() == [
        ["tumour", 400, 1],
        ["normal", 900, 0],
    ]


def test_probes(load, write):
    matrix = "ID_REF,a,b\n1_at,1,3\n2_at,7,15\n3_at,1,1\n"
    with pytest.raises(InputError, match="Set probes"):
        load(matrix)
    probes = write(
        "gpl.txt",
        "^PLATFORM\n#ID = x\nID\tGene Symbol\n1_at\tMIR4640 /// DDR1\n2_at\tA /// B\n3_at\t---\n",
    )
    assert by_symbol(load(matrix, probes=probes).matrices[0]) == {"DDR1": [1, 2]}


def test_units_are_read_from_the_values():
    rng = np.random.default_rng(0)
    logs = rng.normal(7, 2, (300, 8)).clip(0.5)
    counts = rng.poisson(2 ** (logs - 3))
    examples = {
        "counts": counts,
        "log2_counts": np.log2(counts + 1).round(4),
        "linear": 2**logs,
        "log2": logs,
        "log10": logs / np.log2(10),
        "log_ratio": logs - 7,
    }
    for name, values in examples.items():
        assert units.decide(values, None, file="x", is_array=False) == name
    for name, wrong in (("log2", "counts"), ("log2_counts", "linear"), ("linear", "log2")):
        with pytest.raises(InputError, match=f'units = "{name}"'):
            units.decide(examples[name], wrong, file="x", is_array=False)


def test_logged_counts_become_counts_again(load):
    matrix = load("gene,a,b\nTP53,0,3\nBCL2,1,6.6582\n", units="log2_counts").matrices[0]
    assert (matrix.scale, by_symbol(matrix)) == ("counts", {"TP53": [0, 7], "BCL2": [1, 100]})


@pytest.mark.parametrize(
    ("read", "texts", "meaning"),
    [
        (
            terms.group,
            [
                "Non-Tumor",
                "adjacent normal",
                "benign",
                "healthy donor",
                "non-cancerous",
                "tumor-adjacent",
                "N",
            ],
            "normal",
        ),
        (
            terms.group,
            ["Primary Tumor", "tumour", "Adenocarcinoma", "non-metastatic tumor"],
            "tumour",
        ),
        (terms.group, ["Metastatic", "Recurrent Tumor", "Blood Derived Normal"], "other"),
        (terms.group, ["1", "case A", "pre-malignant", "tumor stroma"], None),
        (terms.event, ["Dead", "1:DECEASED", "1", "1.0", "TRUE"], 1),
        (terms.event, ["Alive", "0:LIVING", "0", "false"], 0),
        (terms.event, ["2", "-1"], None),
        (terms.stage, ["Stage IIIA", "IIIa", "3A", "3", "stage iiic1"], 3),
        (terms.tnm("t"), ["T2b", "pT2", "2", "ypT2a"], 2),
        (terms.tnm("m"), ["MX", "T1"], None),
    ],
)
def test_clinical_words(read, texts, meaning):
    assert [read(text) for text in texts] == [meaning] * len(texts)


def test_gdc_clinical_with_several_rows_a_case(load, embedded):
    table = (
        "cases.submitter_id,demographic.vital_status,demographic.days_to_death,diagnoses.days_to_last_follow_up,"
        "follow_ups.days_to_follow_up,diagnoses.diagnosis_is_primary_disease,diagnoses.ajcc_pathologic_stage,"
        "treatments.treatment_type,treatments.treatment_or_therapy\n"
        "a,Alive,'--,100,700,false,Stage IV,Radiation Therapy,no\n"
        "a,Alive,'--,500,'--,true,Stage IIA,Pharmaceutical Therapy,yes\n"
        "b,Dead,0,'--,'--,true,'--,Radiation Therapy,yes\n"
        "c,Dead,'--,40,'--,true,Stage I,Radiation Therapy,not reported\n"
    )
    samples = load(MATRIX, samples=table).samples[["OS_time", "OS_event", "stage", "radiation"]]
    np.testing.assert_array_equal(
        samples, [[700, 0, 2, 0], [0, 1, np.nan, 1], [np.nan, np.nan, 1, np.nan]]
    )
    assert "skipped 1 OS records with an event but no time: c" in account(embedded.load_report("c"))


def test_cbioportal_patients_after_a_table_of_samples(load):
    patients = "#Patient Identifier,Sex,Status,Months\n#STRING,STRING,STRING,NUMBER\nPATIENT_ID,SEX,OS_STATUS,OS_MONTHS\np,Male,1:DECEASED,12\nq,Female,0:LIVING,-1\n"
    samples = load(
        MATRIX, samples=[patients, "sample,patient,tissue\na,p,tumor\nb,p,normal\nc,q,tumor\n"]
    ).samples
    assert list(samples["group"]) == ["tumour", "normal", "tumour"]
    np.testing.assert_allclose(samples["OS_time"], [365.25, 365.25, np.nan])


@pytest.mark.parametrize(
    ("table", "message", "remedy"),
    [
        (
            "id,group\na,case A\nb,normal\n",
            "whether case A means",
            {"groups": {"tumour": "case A"}},
        ),
        ("id,time,event\na,300,1\nb,400,2\n", r'Set events = \["2"\]', {"events": 2}),
        ("id,time,event\na,30,1\nb,40,0\n", "Set time_unit", {"time_unit": "months"}),
    ],
)
def test_what_is_ambiguous_is_asked_about(load, table, message, remedy):
    with pytest.raises(InputError, match=message):
        load(MATRIX, samples=table)
    assert len(load(MATRIX, samples=table, **remedy).samples) == 3


def test_a_table_that_shares_no_sample_shows_both_sides(load):
    with pytest.raises(InputError, match=r"(?s)has a, b, c.*has K1, K2 in its column \"id\""):
        load(MATRIX, samples="id,age\nK1,50\nK2,60\n")
    with pytest.raises(InputError, match='would match 2 of 3: set columns.id = "geo"'):
        load(MATRIX, samples="id,geo\nK1,a\nK2,b\n", columns={"id": "id"})


def test_names_that_r_has_rewritten_still_join(load):
    cohort = load("gene,X1.a,X2.b\nTP53,1,2\n", samples="id,group\n1-a,tumour\n2-B,normal\n")
    assert list(cohort.samples["group"]) == ["tumour", "normal"]


def test_exclude(load):
    assert list(load(MATRIX, exclude="b").samples.index) == ["a", "c"]
    with pytest.raises(InputError, match="no matrix has"):
        load(MATRIX, exclude="z")


def test_a_missing_count_or_a_repeated_sample_is_refused(load):
    with pytest.raises(InputError, match="no count for BCL2 in c"):
        load("gene,a,b,c\nTP53,1,2,3\nBCL2,4,5\n")
    with pytest.raises(InputError, match="more than one sample called a"):
        load("gene,a,a\nTP53,1,2\n")
    assert pd.isna(load("gene,a,b\nTP53,1.5,NA\nBCL2,2.5,3.5\n").matrices[0].values[0, 1])
