"""From candidate genes and survival to the weights of a risk score."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from ml.arrays import FloatArray, IntArray
from ml.stats import cox
from ml.stats.cox import Survival
from ml.stats.resampling import stratified_folds

Selection = Literal["stepwise", "penalised", "none"]
Penalty = Literal["ridge", "lasso"]
# The z of a two-sided p of 0.05.
SCREEN_Z = 1.959964
EVENTS_A_GENE = 10
INNER_FOLDS = 5
# Ridge strengths are multiples of the number of events; lasso's, of the least that keeps no gene.
RIDGES = (30.0, 10.0, 3.0, 1.0, 0.3, 0.1, 0.03)
LASSOS = (0.85, 0.65, 0.45, 0.3, 0.2, 0.12, 0.06)


@dataclass(frozen=True)
class Recipe:
    """Without a ``selection``, the events a gene decide. ``given`` genes are not screened."""

    selection: Selection | None = None
    penalty: Penalty = "ridge"
    max_genes: int = 50
    given: bool = False


class RiskModel(NamedTuple):
    columns: IntArray
    coef: FloatArray
    error: FloatArray
    how: str


def fit_risk(
    x: FloatArray, survival: Survival, recipe: Recipe, rng: np.random.Generator
) -> RiskModel:
    """``x`` is samples by genes. Where an unpenalised fit fails, a penalised one stands in."""
    z = np.abs(cox.score_statistics(x, survival))
    if recipe.selection == "none" or (recipe.given and recipe.selection != "stepwise"):
        columns = np.flatnonzero(z > 0)
    else:
        passing = np.flatnonzero(z > SCREEN_Z)
        columns = passing[np.argsort(-z[passing], kind="stable")[: recipe.max_genes]]
    if not len(columns):
        return RiskModel(columns, np.zeros(0), np.zeros(0), "no gene passed")
    enough = survival.event.sum() >= EVENTS_A_GENE * len(columns)
    selection = recipe.selection or (
        "penalised" if not enough else "none" if recipe.given else "stepwise"
    )
    if selection == "stepwise":
        columns = columns[_stepwise(x[:, columns], survival)]
    if selection != "penalised":
        found = cox.fit(x[:, columns], survival)
        if not np.isnan(found.likelihood):
            return RiskModel(
                columns,
                found.coef,
                found.error,
                "stepwise by AIC" if selection == "stepwise" else "unpenalised",
            )
    coef = _penalised(np.ascontiguousarray(x[:, columns]), survival, recipe.penalty, rng)
    kept = np.abs(coef) > 0
    return RiskModel(
        columns[kept], coef[kept], np.full(kept.sum(), np.nan), f"{recipe.penalty} penalty"
    )


def _stepwise(x: FloatArray, survival: Survival) -> list[int]:
    """From the full model, add or drop the gene that lowers AIC most, as R's ``step`` does."""

    def aic(columns: frozenset[int]) -> float:
        value = 2 * len(columns) - 2 * cox.fit(x[:, sorted(columns)], survival).likelihood
        return np.inf if np.isnan(value) else value

    current = frozenset(range(x.shape[1]))
    if np.isinf(best := aic(current)):
        current, best = frozenset(), aic(frozenset())
    while True:
        value, change = min((aic(current ^ {column}), column) for column in range(x.shape[1]))
        if value >= best - 1e-9:
            return sorted(current)
        current, best = current ^ {change}, value


def _penalised(
    x: FloatArray, survival: Survival, penalty: Penalty, rng: np.random.Generator
) -> FloatArray:
    """The strength with the best cross-validated likelihood (Verweij and van Houwelingen 1993)."""
    events = float(survival.event.sum())
    if penalty == "ridge":
        strengths = [(events * share, 0.0) for share in RIDGES]
    else:
        none_left = np.abs(cox.score_statistics(x, survival)).max() * events**0.5
        strengths = [(1e-3, none_left * share) for share in LASSOS]
    folds = stratified_folds(survival.event.astype(int), INNER_FOLDS, rng)
    parts = [(x[folds != fold], survival.take(folds != fold)) for fold in np.unique(folds)]
    starts: list[FloatArray] = [np.zeros(x.shape[1])] * len(parts)
    best, chosen = -np.inf, strengths[0]
    for ridge, lasso in strengths:
        fits = [
            cox.fit(*part, ridge=ridge, lasso=lasso, start=start)
            for part, start in zip(parts, starts, strict=True)
        ]
        total = sum(cox.likelihood(x @ one.coef, survival) - one.likelihood for one in fits)
        if not total > best:
            break
        best, chosen, starts = total, (ridge, lasso), [one.coef for one in fits]
    return np.nan_to_num(cox.fit(x, survival, ridge=chosen[0], lasso=chosen[1]).coef)
