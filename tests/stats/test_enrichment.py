import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse, stats

from ml.stats.enrichment import edge_enrichment, hypergeometric_tail, preranked


@given(st.integers(1, 300), st.data())
def test_the_tail_matches_scipy(total, data):
    size, drawn, overlap = (data.draw(st.integers(0, total)) for _ in range(3))
    found = hypergeometric_tail(np.array([overlap]), size, drawn, total)
    assert found.item() == pytest.approx(
        stats.hypergeom.sf(overlap - 1, total, size, drawn), rel=1e-9, abs=1e-300
    )


@pytest.mark.filterwarnings("ignore")
def test_preranked_matches_gseapy():
    import gseapy

    rng = np.random.default_rng(0)
    metric = pd.Series(np.sort(rng.normal(size=600))[::-1], [f"G{n}" for n in range(600)])
    odds = np.exp(np.outer(np.linspace(-0.7, 0.7, 12), metric))
    members = rng.random(odds.shape) < 0.06 * odds
    sets = {f"S{n}": list(metric.index[row]) for n, row in enumerate(members)}
    expected = (
        gseapy.prerank(
            rnk=metric, gene_sets=sets, min_size=5, permutation_num=4000, seed=0, threads=1
        )
        .res2d.set_index("Term")
        .loc[list(sets)]
    )
    found = preranked(metric.to_numpy(), sparse.csr_array(members), permutations=4000, rng=rng)
    assert_allclose(found.score, expected["ES"].astype(float), atol=1e-9)
    assert_allclose(found.normalised, expected["NES"].astype(float), rtol=0.03)
    assert_allclose(found.p, expected["NOM p-val"].astype(float), atol=0.05)


def test_a_clique_has_more_edges_than_expected_and_a_random_list_has_not():
    rng = np.random.default_rng(0)
    links = np.triu(rng.random((300, 300)) < 0.05, 1)
    links[:10, :10] = np.triu(np.ones((10, 10), bool), 1)
    graph = sparse.csr_array(links | links.T)
    assert edge_enrichment(graph, np.arange(300) < 10)[::2] == (45, pytest.approx(0, abs=1e-12))
    edges, expected, _ = edge_enrichment(graph, np.arange(300) >= 150)
    assert edges == pytest.approx(expected, rel=0.1)
