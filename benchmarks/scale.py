"""Time and peak memory of each step, on simulated inputs of the usual size and of ten times that.

    python benchmarks/scale.py FOLDER [--neo4j URI]

The inputs take 2 GB in FOLDER, and are kept there for the next time.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import tomli_w
from pyarrow import csv

GENES, PROTEINS = 60_000, 19_700
ANALYSES = {
    "de": {"method": "de", "cohort": "c"},
    "gcfs": {"method": "gcfs", "cohort": "c"},
    "mrbiom": {"method": "mrbiom", "cohort": "c"},
    "rgcn": {"method": "rgcn", "cohort": "c"},
    "ensemble": {"method": "ensemble", "cohort": "c", "repeats": 1},
    "diagnosis": {"method": "diagnosis", "cohort": "c", "genes": "gcfs", "folds": 5, "repeats": 1},
    "prognosis": {"method": "prognosis", "cohort": "c", "permutations": 19},
}


def save(columns, path, separator="\t"):
    options = csv.WriteOptions(delimiter=separator, quoting_style="none", quoting_header="none")
    csv.write_csv(pa.table(columns), path, options)


def simulate(folder, n, n_links):
    rng = np.random.default_rng(n)
    folder.mkdir(parents=True)
    genes = np.array(
        [f"G{at}" for at in range(GENES - 600)] + [f"hsa-mir-{at}" for at in range(600)]
    )
    tumour = np.arange(n) % 10 > 0
    level, change = rng.lognormal(1, 3, GENES).clip(max=1e5), np.exp(rng.normal(0, 0.4, GENES))
    counts = {
        f"S{at}": rng.poisson(rng.gamma(3, level * change**is_tumour / 3)).astype(np.int32)
        for at, is_tumour in enumerate(tumour)
    }
    save({"gene": genes, **counts}, folder / "counts.tsv")
    samples = {
        "sample": list(counts),
        "group": np.where(tumour, "tumour", "normal"),
        "age": rng.integers(40, 85, n),
        "sex": rng.choice(["male", "female"], n),
        **{part: rng.integers(1, 5, n) for part in ("stage", "t_stage")},
        **{
            part: rng.integers(0, 2, n) for part in ("n_stage", "m_stage", "radiation", "os_status")
        },
        "os_days": rng.integers(1, 3000, n),
    }
    save(samples, folder / "samples.tsv")
    proteins = pa.array([f"9606.ENSP{at:011}" for at in range(PROTEINS)])
    save({"#string_protein_id": proteins, "preferred_name": genes[:PROTEINS]}, folder / "info.tsv")
    ends = rng.integers(PROTEINS, size=(2, n_links // 2))
    # As in STRING, about one pair in seven scores 400 or more, and each is listed twice.
    scores = np.tile((150 + rng.exponential(128, n_links // 2)).clip(max=999).astype(int), 2)
    links = {f"protein{at + 1}": proteins.take(np.append(ends[at], ends[1 - at])) for at in (0, 1)}
    save({**links, "combined_score": scores}, folder / "links.txt", " ")
    axes = {"lncrna": genes[20_000:20_600], "mirna": genes[-600:], "mrna": genes[:1200]}
    save({role: rng.choice(own, 4000) for role, own in axes.items()}, folder / "axes.tsv")
    save({"gene": rng.choice(np.concatenate(list(axes.values())), 600)}, folder / "labels.tsv")
    evidence = {
        "string": {"kind": "ppi", "file": "links.txt", "proteins": "info.tsv"},
        "axes": {"kind": "cerna", "file": "axes.tsv"},
        "labels": {"kind": "labels", "file": "labels.tsv"},
    }
    cohorts = {"c": {"expression": "counts.tsv", "samples": "samples.tsv"}}
    study = {"evidence": evidence, "cohorts": cohorts, "analyses": ANALYSES}
    (folder / "study.toml").write_text(tomli_w.dumps(study))


def measure(folder, *words):
    started = time.perf_counter()
    line = [sys.executable, "-m", "markergraph", *words]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(line, cwd=folder, **quiet) as process:
        said = process.stderr.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, said
    return time.perf_counter() - started, usage.ru_maxrss / 1e6


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--neo4j")
    asked = parser.parse_args()
    steps = {
        "Load STRING": "load ppi links.txt --proteins info.tsv --name string",
        "Rebuild the graph": "sync",
        **({"The same on Neo4j": f"sync --take-over --neo4j {asked.neo4j}"} if asked.neo4j else {}),
        "Load the cohort": "load cohort counts.tsv --samples samples.tsv --name c",
        "Load axes": "load cerna axes.tsv",
        "Load labels": "load labels labels.tsv",
        **{f"`{name}`": f"run study.toml --only {name}" for name in ANALYSES},
        "`run`, up to date": "run study.toml",
        "`status`": "status",
        "`export`": "export results",
        "`report`": "report report.html",
    }
    sizes = {"usual": (500, 1_370_000), "tenfold": (5000, 13_700_000)}
    for size, shape in sizes.items():
        if not (asked.folder / size / "study.toml").exists():
            # Apart, since a child's peak memory starts from that of its parent.
            with ProcessPoolExecutor(1) as apart:
                apart.submit(simulate, asked.folder / size, *shape).result()
        shutil.rmtree(asked.folder / size / "markergraph-workspace", ignore_errors=True)
    print("| Step | Usual, s | Tenfold, s | Usual, GB | Tenfold, GB |\n|---|---|---|---|---|")
    for step, words in steps.items():
        found = pd.DataFrame(measure(asked.folder / size, *words.split()) for size in sizes)
        print(f"| {step} |", *(f"{x:.1f} |" for x in found.to_numpy().ravel("F")), flush=True)
