"""The peer of our RGCN: the same network from PyTorch Geometric's layers.

As a script, the second half of the peer's workflow: python pyg.py FOLDER
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, train_test_split
from torch_geometric.nn import RGCNConv


def log_odds(inputs, relations, labels, taught, epochs=100):
    edges = torch.from_numpy(np.hstack(relations))
    types = torch.from_numpy(np.repeat(np.arange(4), [one.shape[1] for one in relations]))
    widths = ((inputs.shape[1], 100), (100, 100), (100, 2))
    layers = torch.nn.ModuleList(RGCNConv(*pair, 4) for pair in widths)
    optimiser, truth = torch.optim.Adam(layers.parameters(), 0.01), torch.from_numpy(labels).long()

    def logits(learning):
        values = torch.from_numpy(inputs)
        for layer in layers[:-1]:
            values = torch.nn.functional.dropout(layer(values, edges, types).relu(), 0.6, learning)
        return layers[-1](values, edges, types)

    for _ in range(epochs):
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(logits(True)[taught], truth[taught]).backward()
        optimiser.step()
    return np.diff(logits(False).detach().numpy())[:, 0]


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    nodes = pd.read_table(folder / "nodes.tsv", index_col="gene")
    gene_of = pd.read_table(folder / "rows.tsv", index_col="feature")["gene"]
    changes = pd.concat(pd.read_table(file, index_col=0) for file in folder.glob("changes*.tsv"))
    changes = changes.groupby(gene_of).mean().reindex(nodes.index)
    inputs = np.column_stack([changes.fillna(0), changes.isna().all(axis=1)]).astype(np.float32)
    relations = []
    for _, pairs in pd.read_table(folder / "edges.tsv").groupby("relation"):
        ends = np.array([nodes.index.get_indexer(pairs[end]) for end in ("start", "end")])
        relations += [ends, ends[::-1].copy()]
    labels, strata = nodes["label"].to_numpy(), nodes["label"].astype(str) + nodes["rna_class"]
    strata = strata.where(strata.map(strata.value_counts()) >= 5, strata.mode()[0])
    taught, _ = train_test_split(np.arange(len(nodes)), test_size=0.2, stratify=strata)
    log_odds(inputs, relations, labels, taught)
    aucs = []
    for taught, tested in StratifiedKFold(5, shuffle=True, random_state=0).split(nodes, strata):
        scores = log_odds(inputs, relations, labels, taught)[tested]
        nodes.loc[nodes.index[tested], "score"] = scores
        aucs.append(roc_auc_score(labels[tested], scores))
    nodes.to_csv(folder / "predictions.tsv", sep="\t")
    print(np.mean(aucs))
