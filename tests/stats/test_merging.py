import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from ml.stats import comparisons
from ml.stats.combat import batch_effects
from ml.stats.logistic import logistic_regression
from ml.stats.quantiles import Quantiles
from tests.helpers import reference

VALUES = reference("merging/values")
BATCH = VALUES.columns.str[0].to_numpy(str)


def test_combat_matches_sva_and_passes_constant_genes():
    values = VALUES.to_numpy()
    corrected = batch_effects(values, BATCH).remove(values, BATCH)
    assert_allclose(corrected, reference("merging/combat"), atol=1e-8, rtol=0)
    assert_allclose(corrected[:2], values[:2])


@given(st.integers(0, 19))
def test_combat_corrects_a_sample_alone_as_among_others(at):
    values = VALUES.to_numpy()
    effects = batch_effects(values, BATCH)
    assert_allclose(
        effects.remove(values[:, [at]], BATCH[[at]])[:, 0], effects.remove(values, BATCH)[:, at]
    )


def test_quantiles_match_limma_with_ties_and_gaps():
    values, everyone = VALUES.to_numpy(), np.ones(20, bool)
    assert_allclose(
        Quantiles.of(values).normalised(everyone), reference("merging/quantiles"), atol=1e-8
    )
    gappy = np.where(np.round(values * 10) % 11 == 0, np.nan, values)
    assert_allclose(
        Quantiles.of(gappy).normalised(everyone),
        reference("merging/quantiles_with_gaps"),
        atol=1e-8,
    )


def test_delong_mcnemar_and_logistic_regression_match_r():
    scores, expected = reference("merging/scores"), reference("merging/tests")["value"]
    truth, first, second = (
        scores["truth"].to_numpy(bool),
        scores["first"].to_numpy(),
        scores["second"].to_numpy(),
    )
    assert comparisons.delong(truth, first, second) == pytest.approx(expected["delong"], abs=1e-9)
    assert comparisons.mcnemar((first > 0.4) == truth, (second > 0.4) == truth) == pytest.approx(
        expected["mcnemar"]
    )
    fit = logistic_regression(np.column_stack([first, second]), truth)
    assert_allclose(
        [fit.weights[0], fit.errors[0], fit.intercept],
        expected[["weight", "error", "intercept"]],
        rtol=1e-6,
    )


def test_classes_that_separate_get_finite_weights_and_no_errors():
    x = np.arange(10.0)[:, None]
    fit = logistic_regression(x, x[:, 0] > 4)
    assert 0 < fit.weights[0] < 5
    assert np.isnan(fit.errors).all()
