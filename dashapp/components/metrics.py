"""A run's validated scores beside those of its baselines."""

from typing import Any

import dash_mantine_components as dmc
import pandas as pd

from dashapp.wording import MODELS, heading, number

SHOWN = ("auc", "auc_within_class", "auprc")


def against_baselines(metrics: pd.DataFrame, model: str) -> Any:
    validated = metrics[(metrics["evaluation"] == "cv") & metrics["metric"].isin(SHOWN)]
    rows = [
        dmc.TableTr(
            [
                dmc.TableTd(MODELS.get(name, name)),
                *(dmc.TableTd(_with_interval(row)) for row in own.itertuples()),
            ],
            fw=700 if name == model else None,
        )
        for name, own in validated.groupby("model", sort=False)
    ]
    head = dmc.TableTr([dmc.TableTh(text) for text in ("Model", *map(heading, SHOWN))])
    return dmc.Table(
        [dmc.TableThead(head), dmc.TableTbody(rows)], verticalSpacing=4, className="figures"
    )


def _with_interval(row: Any) -> list[Any]:
    interval = f" {row.low:.2f}\u2013{row.high:.2f}" if pd.notna(row.low) else ""
    return [number(row.value), dmc.Text(interval, span=True, size="xs", c="gray.7")]
