"""The demo's simulated data, in the layouts in which the public services issue theirs."""

import gzip
import hashlib
import io
import uuid
import zipfile

import numpy as np
import pandas as pd

STAR_COLUMNS = "gene_id gene_name gene_type unstranded stranded_first stranded_second tpm_unstranded fpkm_unstranded fpkm_uq_unstranded"
ISOFORM_COLUMNS = (
    "miRNA_ID isoform_coords read_count reads_per_million_miRNA_mapped cross-mapped miRNA_region"
)
TISSUES = {"tumour": "primary prostate tumor", "normal": "benign prostate glands"}


def lines(*rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows).encode()


def tsv(table, **options):
    return table.to_csv(sep="\t", **{"index": False, **options}).encode()


def zip_of(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def star_file(genes):
    """From rows of id, symbol, type and count."""
    summaries = [
        (f"N_{what}", "", "", 10**6, 10**6, 10**6, "", "", "")
        for what in ("unmapped", "multimapping", "noFeature", "ambiguous")
    ]
    rows = [(*gene, gene[3] // 2, gene[3] // 3, 1.5, 2.5, 3.5) for gene in genes]
    return lines(["# gene-model: GENCODE v36"], STAR_COLUMNS.split(), *summaries, *rows)


def isoform_file(isoforms):
    """From rows of precursor, count and region."""
    rows = [(name, "hg38:chr1:1-22:+", count, 1.5, "N", region) for name, count, region in isoforms]
    return lines(ISOFORM_COLUMNS.split(), *rows)


def series_matrix(accession, platform, values, **described):
    def quoted(cells):
        return [f'"{cell}"' for cell in cells]

    n = values.shape[1]
    about = {
        "geo_accession": values.columns,
        "type": ["RNA"] * n,
        "organism_ch1": ["Homo sapiens"] * n,
        "platform_id": [platform] * n,
    }
    head = [
        ["!Series_title", '"A series"'],
        ["!Series_geo_accession", f'"{accession}"'],
        ["!Series_last_update_date", '"May 01 2020"'],
        [],
    ]
    head += [
        [f"!Sample_{key.rstrip('_')}", *quoted(cells)] for key, cells in (about | described).items()
    ]
    table = [
        quoted(["ID_REF", *values.columns]),
        *([f'"{probe}"', *row] for probe, row in zip(values.index, values.to_numpy(), strict=True)),
    ]
    return lines(*head, ["!series_matrix_table_begin"], *table, ["!series_matrix_table_end"])


def gdc_file(project, data_type, aliquot, name, content, access="open"):
    hit = {
        "file_id": str(uuid.uuid5(uuid.NAMESPACE_DNS, aliquot + name + access)),
        "file_name": f"{uuid.uuid5(uuid.NAMESPACE_DNS, aliquot)}.{name}",
        "file_size": len(content),
        "md5sum": hashlib.md5(content).hexdigest(),
        "associated_entities": [{"entity_submitter_id": aliquot}],
        "cases": [{"samples": [{"submitter_id": aliquot[:16], "preservation_method": "OCT"}]}],
    }
    workflow = "STAR - Counts" if data_type.startswith("Gene") else "BCGSC miRNA Profiling"
    return {
        "cases.project.project_id": project,
        "access": access,
        "data_type": data_type,
        "analysis.workflow_type": workflow,
        "hit": hit,
        "content": content,
    }


class Published:
    """The demo's miRNAs get names of miRBase's form, from hsa-mir-90001 on."""

    def __init__(self, folder):
        def read(name, **options):
            text = (folder / f"{name}.tsv").read_text().replace("SIMMIR", "hsa-mir-90")
            return pd.read_csv(io.StringIO(text), sep="\t", **options)

        self.read, self.gmt = read, (folder / "pathways.gmt").read_text()
        self.genes = read("genes", index_col=0).assign(number=lambda g: range(1, len(g) + 1))
        self.genes["ensembl"] = [f"ENSG9{n:010}" for n in self.genes["number"]]
        self.samples = read("discovery_samples", index_col=0)
        self.samples["case"] = "TCGA-ZZ-" + self.samples["patient"].str[-4:]
        self.samples["barcode"] = self.samples["case"] + self.samples["group"].map(
            {"tumour": "-01A", "normal": "-11A"}
        )
        self.rna, self.mirna = (
            read(f"discovery_{kind}", index_col=0).rename(columns=self.samples["barcode"])
            for kind in ("rna", "mirna")
        )
        self.files = {
            "/gdc/status": b'{"data_release": "Data Release 45.0"}',
            **self._evidence(),
            **self._xena(),
            **self._geo(),
        }
        self.gdc_files, self.gdc_cases = list(self._gdc_files()), list(self._gdc_cases())

    def _gdc_files(self):
        own = self.genes.loc[self.rna.index]
        types = own["rna_class"].replace("mRNA", "protein_coding")
        for barcode in self.rna:
            star = star_file(
                zip(own["ensembl"] + ".3", own.index, types, self.rna[barcode], strict=True)
            )
            yield gdc_file(
                "TCGA-STAD",
                "Gene Expression Quantification",
                f"{barcode}-11R-A001-31",
                "rna_seq.augmented_star_gene_counts.tsv",
                star,
            )
            reads = [
                (name, part, f"mature,MIMAT00{name[-5:]}")
                for name, n in self.mirna[barcode].items()
                for part in (n // 3, n - n // 3)
                if part
            ]
            yield gdc_file(
                "TCGA-STAD",
                "Isoform Expression Quantification",
                f"{barcode}-11R-A002-13",
                "mirbase21.isoforms.quantification.txt",
                isoform_file([*reads, ("hsa-mir-90001", 7, "stemloop")]),
            )
        yield gdc_file(
            "TCGA-STAD",
            "Gene Expression Quantification",
            f"{barcode}-11R-A001-31",
            "splice_junctions.tsv",
            b"no",
            access="controlled",
        )

    def _gdc_cases(self):
        for one in self.samples.query("group == 'tumour'").itertuples():
            dead = one.os_status == "dead"
            treatments = [
                {"treatment_type": "Radiation Therapy, NOS", "treatment_or_therapy": one.radiation},
                {"treatment_type": "Chemotherapy", "treatment_or_therapy": "yes"},
            ]
            primary = {
                "diagnosis_is_primary_disease": True,
                "ajcc_pathologic_stage": f"Stage {one.stage}",
                "ajcc_pathologic_t": one.t_stage,
                "days_to_last_follow_up": one.os_days // 2,
                "treatments": treatments,
            }
            hit = {
                "case_id": one.case,
                "submitter_id": one.case,
                "demographic": {
                    "vital_status": one.os_status.title(),
                    "sex_at_birth": one.sex,
                    "age_at_index": one.age,
                    **({"days_to_death": one.os_days} if dead else {}),
                },
                "diagnoses": [
                    {"diagnosis_is_primary_disease": False, "ajcc_pathologic_stage": "Stage IV"},
                    primary,
                ],
                "follow_ups": [
                    {"days_to_follow_up": None},
                    {"days_to_follow_up": one.os_days // (1 + dead)},
                ],
            }
            yield {"project.project_id": "TCGA-STAD", "hit": hit}

    def _xena(self):
        counts = (
            np.log2(self.rna + 1).rename(self.genes["ensembl"] + ".3").rename_axis("Ensembl_ID")
        )
        mirna = np.log2(self.mirna / self.mirna.sum() * 1e6 + 1).rename_axis("miRNA_ID")
        own = self.samples.set_index("barcode").rename_axis("sample")
        tables = {
            "star_counts": counts.round(6),
            "mirna": mirna.round(6),
            "survival": pd.DataFrame(
                {
                    "OS.time": own["os_days"],
                    "OS": 1 * (own["os_status"] == "dead"),
                    "_PATIENT": own["case"],
                }
            ),
            "clinical": pd.DataFrame(
                {"gender.demographic": own["sex"], "ajcc_pathologic_stage.diagnoses": own["stage"]}
            ),
        }
        return {
            f"/xena/TCGA-STAD.{kind}.tsv.gz": gzip.compress(tsv(t, index=True), 1)
            for kind, t in tables.items()
        }

    def _geo(self):
        values, groups = (
            self.read("validation_array", index_col=0),
            self.read("validation_samples", index_col=0)["group"],
        )
        values = values[~values.index.str.startswith("hsa-")]
        probes = pd.DataFrame(
            {"ID": [f"{n}_at" for n in range(len(values))], "Gene symbol": values.index}
        )
        order = groups.sort_values(kind="stable").index
        files = {}
        for at, name in enumerate(["GSE3325", "GSE6919-GPL93", "GSE55945", "GSE26910", "GSE46602"]):
            accession, _, platform = name.partition("-")
            own = groups[order[at::5]]
            part = (
                values[own.index]
                .set_axis(probes["ID"])
                .set_axis([f"GSM{at + 1}{n:03}" for n in range(len(own))], axis=1)
            )
            titles = [
                f"{'breast' if n < 2 else 'prostate'} {group} {n}" for n, group in enumerate(own)
            ]
            matrix = series_matrix(
                accession,
                platform or "GPL570",
                part if at % 2 else np.exp2(part).round(1),
                title=titles,
                characteristics_ch1=[f"tissue: {TISSUES[g]}" for g in own],
            )
            folder = f"/geo_files/series/{accession[:-3]}nnn/{accession}/matrix/"
            listed = [name, "GSE6919-GPL92", "GSE6919-GPL8300"] if platform else [name]
            files[folder] = (
                "<html>" + "".join(f'<a href="{n}_series_matrix.txt.gz">' for n in listed)
            ).encode()
            files[f"{folder}{name}_series_matrix.txt.gz"] = gzip.compress(matrix, 1)
        table = (
            b"^PLATFORM = GPL\n#ID = the probe\n!platform_table_begin\n"
            + tsv(probes)
            + b"!platform_table_end\n"
        )
        files["/geo_files/platforms/GPLnnn/GPL570/annot/GPL570.annot.gz"] = gzip.compress(table)
        files["/geo_site/query/acc.cgi?targ=self&acc=GPL93&form=text&view=data"] = table.replace(
            b"symbol", b"Symbol"
        )
        return files

    def _evidence(self):
        genes = self.genes[self.genes["rna_class"] != "miRNA"]
        hgnc = pd.DataFrame(
            {
                "hgnc_id": "HGNC:9" + genes["number"].astype(str),
                "symbol": genes.index,
                "locus_group": genes["rna_class"],
                "ensembl_gene_id": genes["ensembl"],
                "entrez_id": genes["number"],
            }
        )
        gff = [
            (
                "chr1",
                ".",
                "miRNA",
                1,
                22,
                ".",
                "+",
                ".",
                f"ID=MIMAT00{n[-5:]}_2;Alias=MIMAT00{n[-5:]};Name={n.replace('mir', 'miR')}-5p;Derives_from=MI00{n[-5:]}",
            )
            for n in self.mirna.index
        ]
        precursor = (
            "chr1",
            ".",
            "miRNA_primary_transcript",
            1,
            80,
            ".",
            "+",
            ".",
            "ID=MI0090001;Alias=MI0090001;Name=hsa-mir-90001",
        )
        markers = self.read("markers").replace({"simulated carcinoma": "stomach cancer"})
        sets = [
            (row[0], [g for g in row[2:] if g in genes.index])
            for row in (line.split("\t") for line in self.gmt.splitlines())
        ]
        obo = "data-version: releases/2026-05-01\n" + "".join(
            f"\n[Term]\nid: GO:9{n:06}\nname: {name}\nnamespace: biological_process\n"
            for n, (name, _) in enumerate(sets)
        )
        gaf = [
            ("UniProtKB", "P0", gene, "involved_in", f"GO:9{n:06}", "PMID:1", "IDA")
            for n, (_, own) in enumerate(sets)
            for gene in own
        ]
        wiki = "wikipathways-20260510-gmt-Homo_sapiens.gmt"
        files = {
            "/hgnc": tsv(hgnc),
            "/mirbase": lines(["##gff-version 3"], ["# microRNAs:  miRBase v22"], precursor, *gff),
            "/cancermine": tsv(markers.set_axis(["gene_normalized", "cancer_normalized"], axis=1)),
            "/intogen": zip_of(
                {
                    "2024-06-18_IntOGen-Drivers/Compendium_Cancer_Genes.tsv": lines(
                        ["SYMBOL", "CANCER_TYPE"], [markers["gene"][0], "STAD"]
                    ),
                    "2024-06-18_IntOGen-Drivers/Unfiltered_drivers.tsv": "SYMBOL\nX\n",
                }
            ),
            "/go_ontology": obo.encode(),
            "/go_annotations": gzip.compress(lines(["!gaf-version: 2.2"], *gaf)),
            "/reactome": zip_of(
                {
                    "ReactomePathways.gmt": lines(
                        *((name, f"R-HSA-{n}", *own) for n, (name, own) in enumerate(sets))
                    )
                }
            ),
            "/wikipathways/": f'<html><a href="{wiki}">{wiki}</a>'.encode(),
            f"/wikipathways/{wiki}": lines(
                *(
                    (
                        f"{name}%WikiPathways_20260510%WP{n}%Homo sapiens",
                        "url",
                        *genes["number"][own],
                    )
                    for n, (name, own) in enumerate(sets)
                )
            ),
            "/kegg/list/pathway/hsa": lines(["hsa04110", "Cell cycle - Homo sapiens (human)"]),
            "/kegg/link/hsa/pathway": lines(["path:hsa04110", "hsa:1"], ["path:hsa04110", "hsa:2"]),
        }
        protein = "9606.ENSP" + genes["number"].astype(str).str.zfill(11)
        links = self.read("interactions")
        links[["protein1", "protein2"]] = links[["protein1", "protein2"]].map(protein.get)
        both = pd.concat(
            [links, links.rename(columns={"protein1": "protein2", "protein2": "protein1"})]
        )
        parts = {
            "protein.links": both.to_csv(sep=" ", index=False).encode(),
            "protein.links.detailed": both.assign(
                experimental=both["combined_score"] // 2, textmining=900
            )
            .to_csv(sep=" ", index=False)
            .encode(),
            "protein.info": tsv(
                pd.DataFrame({"#string_protein_id": protein, "preferred_name": genes.index})
            ),
        }
        return files | {
            f"/string/{kind}.v{v}/9606.{kind}.v{v}.txt.gz": gzip.compress(part)
            for kind, part in parts.items()
            for v in ("11.5", "12.0")
        }
