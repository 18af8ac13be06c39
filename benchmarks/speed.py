"""Each method beside the tool that it replaces, on simulated data, one core each.

    python benchmarks/speed.py [WORK...]

Needs R with edgeR, limma, sva and survival. Only the work is timed: not imports or reading files.
"""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import gseapy
import numpy as np
import torch
from lightgbm import LGBMClassifier
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier, StackingClassifier
from threadpoolctl import threadpool_limits
from torch_geometric.nn import RGCNConv

from markergraph import HybridClassifier
from ml.models import rgcn
from ml.models.node_task import Nodes, Schedule, Training
from ml.stats import cox, linear, normalise, roc
from ml.stats.combat import batch_effects
from ml.stats.counts import likelihood_ratio_test
from ml.stats.enrichment import hypergeometric_tail


def timed(work, *, warm=True):
    """Seconds and result. A first, untimed call lets compiled loops load."""
    if warm:
        work()
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def in_r(work, values, samples):
    with tempfile.TemporaryDirectory() as folder:
        for name, matrix in (("values", values), ("samples", np.column_stack(samples))):
            matrix.astype(float).tofile(Path(folder, name))
            Path(folder, f"{name}.shape").write_text(" ".join(map(str, matrix.shape)))
        script = ["Rscript", Path(__file__).with_name("peers.R"), work, folder]
        printed = subprocess.check_output(script, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"})
        return float(printed.split()[-1]), np.fromfile(Path(folder, "result"))


def edger(rng, genes=30_000, n=550):
    case = np.arange(n) >= n // 11
    means = (
        rng.lognormal(4, 2, (genes, 1))
        * rng.lognormal(0, 0.35, n)
        * np.exp(np.outer(rng.normal(0, 0.6, genes), case))
    )
    shape = 1 / rng.lognormal(-0.8, 0.7, (genes, 1))
    counts, design = (
        rng.poisson(rng.gamma(shape, means / shape)).astype(np.int32),
        np.column_stack([np.ones(n), case]),
    )

    def ours():
        kept = counts[normalise.expressed(counts, design)]
        return likelihood_ratio_test(kept, design, normalise.library_sizes(kept)).log2fc

    return (
        f"Count contrast, {genes:,} by {n}",
        "edgeR",
        timed(ours),
        in_r("edger", counts, [case]),
        0.005,
    )


def limma(rng, genes=20_000, n=500):
    values, case = rng.normal(size=(genes, n)) * rng.lognormal(0, 0.4, (genes, 1)), np.arange(n) % 2
    ours = timed(lambda: linear.moderated_t(values, np.column_stack([np.ones(n), case])).statistic)
    return f"Moderated t, {genes:,} by {n}", "limma", ours, in_r("limma", values, [case]), 1e-6


def combat(rng, genes=20_000, n=500):
    batch = np.arange(n) % 4
    values = rng.normal(size=(genes, n)) + rng.normal(size=(genes, 4))[:, batch]
    ours = timed(lambda: batch_effects(values, batch).remove(values, batch)[:, 0])
    return f"ComBat, {genes:,} by {n}", "sva", ours, in_r("combat", values, [batch]), 1e-6


def cox_screen(rng, genes=20_000, n=400):
    values, days, died = rng.normal(size=(genes, n)), rng.integers(1, 3000, n), rng.random(n) < 0.4
    ours = timed(lambda: cox.screen(values, cox.Survival.of(days, died))[0])
    return (
        f"Cox screen, {genes:,} by {n}",
        "a coxph.fit loop",
        ours,
        in_r("cox", values, [days, died]),
        1e-6,
    )


def graph_network(rng, n, n_edges, epochs):
    """One fit on a lncRNA-miRNA-mRNA network. Dropout is random, so the AUCs are compared."""
    classes = np.arange(n) * 3 // n
    pairs = [
        np.array([rng.choice(np.flatnonzero(classes == c), n_edges // 4) for c in ends])
        for ends in ((0, 1), (1, 2))
    ]
    relations = (pairs[0], pairs[0][::-1].copy(), pairs[1], pairs[1][::-1].copy())
    nodes = Nodes(
        rng.normal(size=(n, 10)), np.ones(n, bool), classes, np.zeros((n, 1)), relations, ()
    )
    training, schedule = (
        Training(np.arange(n), nodes.features[:, 0] > 0, 0),
        Schedule(epochs=epochs),
    )
    edges = torch.from_numpy(np.hstack(relations))
    types = torch.from_numpy(np.repeat(np.arange(4), n_edges // 4))

    def theirs():
        layers = torch.nn.ModuleList(
            RGCNConv(*pair, 4) for pair in ((11, 100), (100, 100), (100, 2))
        )
        optimiser, inputs = (
            torch.optim.Adam(layers.parameters(), 0.01),
            torch.from_numpy(nodes.inputs),
        )

        def logits(learning):
            values = inputs
            for layer in layers[:-1]:
                values = torch.nn.functional.dropout(
                    layer(values, edges, types).relu(), 0.6, learning
                )
            return layers[-1](values, edges, types)

        for _ in range(epochs):
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(
                logits(True), torch.from_numpy(training.labels).long()
            ).backward()
            optimiser.step()
        return roc.auc(training.labels, np.diff(logits(False).detach().numpy())[:, 0])

    ours = timed(lambda: roc.auc(training.labels, rgcn.score(nodes, training, schedule).scores))
    return (
        f"RGCN, {n:,} nodes, {n_edges:,} edges, {epochs} epochs",
        "PyG's RGCNConv",
        ours,
        timed(theirs, warm=n < 1000),
        0.03,
    )


def hybrid(rng, n=150, genes=15):
    y = np.arange(2 * n) % 2 == 0
    x = rng.normal(size=(2 * n, genes)) + 0.5 * y[:, None]
    learners = [
        ("rf", RandomForestClassifier(500)),
        ("gbm", LGBMClassifier(verbosity=-1, n_jobs=1)),
    ]
    ours, theirs = (
        timed(
            lambda model=model: roc.auc(y[n:], model.fit(x[:n], y[:n]).predict_proba(x[n:])[:, 1])
        )
        for model in (HybridClassifier(), StackingClassifier(learners))
    )
    return f"Hybrid classifier, {n} by {genes}", "StackingClassifier", ours, theirs, 0.03


def over_representation(rng, genes=20_000, n_sets=7000):
    names = np.array([f"G{n}" for n in range(genes)], dtype=object)
    members = [
        np.append(0, 1 + rng.choice(genes - 1, size, replace=False))
        for size in rng.integers(10, 200, n_sets)
    ]
    sets, chosen = (
        {f"S{n:04}": list(names[own]) for n, own in enumerate(members)},
        np.arange(genes) % 50 == 0,
    )

    def ours():
        number = {name: at for at, name in enumerate(names)}
        columns = [number[name] for own in sets.values() for name in own]
        starts = np.cumsum([0, *map(len, sets.values())])
        overlap = (
            sparse.csr_array((np.ones(len(columns), int), columns, starts), (n_sets, genes))
            @ chosen
        )
        return hypergeometric_tail(overlap, np.diff(starts), chosen.sum(), genes)

    def theirs():
        found = gseapy.enrich(list(names[chosen]), sets, background=list(names), no_plot=True)
        return found.results.sort_values("Term")["P-value"].to_numpy()

    return (
        f"Over-representation, {n_sets:,} sets",
        "gseapy.enrich",
        timed(ours),
        timed(theirs),
        1e-9,
    )


WORK = {
    "edger": edger,
    "limma": limma,
    "combat": combat,
    "cox": cox_screen,
    "rgcn-large": partial(graph_network, n=20_000, n_edges=2_000_000, epochs=20),
    "rgcn-small": partial(graph_network, n=500, n_edges=1200, epochs=100),
    "hybrid": hybrid,
    "enrichment": over_representation,
}

if __name__ == "__main__":
    torch.set_num_threads(1)
    print(
        "| Work | Peer | Peer, s | Ours, s | Ratio | Largest difference "
        "|\n|---|---|---|---|---|---|"
    )
    for key in sys.argv[1:] or WORK:
        with threadpool_limits(1):
            what, peer, (own, found), (other, expected), tolerance = WORK[key](
                np.random.default_rng(0)
            )
        gap = np.abs(found - expected).max()
        print(f"| {what} | {peer} | {other:.3g} | {own:.3g} | {other / own:.1f} | {gap:.0e} |")
        assert gap < tolerance, "the results disagree"
