"""A run's table, sorted and filtered on the server, so that 60,000 rows open as fast as 60."""

import json
import operator
from collections.abc import Mapping, Sequence
from typing import Any

import dash
import dash_ag_grid as dag
import pandas as pd
from dash import MATCH, Input, Output, State, dcc, html

from dashapp.data import Data
from dashapp.wording import MODELS, heading
from graphdb.store import Entry

BLOCK_ROWS = 100
ROW_PIXELS = 34
_COMPARISONS = {"greaterThan": operator.gt, "lessThan": operator.lt, "equals": operator.eq}


def grid(
    data: Data, run: Entry, table: str, columns: Sequence[str], *, selected_only: bool = False
) -> Any:
    rows = _rows(data, run, table, selected_only)
    key = f"{run.folder.name}/{table}/{selected_only}"
    component = dag.AgGrid(
        id={"type": "grid", "key": key},
        rowModelType="infinite",
        columnDefs=[_column(rows[name], run) for name in columns],
        defaultColDef={
            "flex": 1,
            "minWidth": 104,
            "wrapHeaderText": True,
            "autoHeaderHeight": True,
        },
        dashGridOptions={
            "cacheBlockSize": BLOCK_ROWS,
            "rowHeight": ROW_PIXELS,
            "enableCellTextSelection": True,
        },
        style={
            "height": f"min(max(100vh - 220px, 420px), {max(len(rows), 3) * ROW_PIXELS + 84}px)"
        },
    )
    source = {"run": run.name, "table": table, "selected_only": selected_only}
    return html.Div([component, dcc.Store(id={"type": "grid-source", "key": key}, data=source)])


def block(rows: pd.DataFrame, request: Mapping[str, Any]) -> dict[str, Any]:
    """The answer to one of the grid's requests."""
    for name, rule in (request.get("filterModel") or {}).items():
        if name in rows and rule["filterType"] == "number":
            rows = rows[_COMPARISONS[rule["type"]](rows[name], rule["filter"])]
        elif name in rows:
            rows = rows[
                rows[name].astype(str).str.contains(rule["filter"], case=False, regex=False)
            ]
    for order in reversed(request.get("sortModel") or []):
        if order["colId"] in rows:
            rows = rows.sort_values(order["colId"], ascending=order["sort"] == "asc", kind="stable")
    shown = rows.iloc[request["startRow"] :][:BLOCK_ROWS]
    records = shown.astype(object).where(shown.notna(), None).to_dict("records")
    return {"rowData": records, "rowCount": len(rows)}


def register(app: dash.Dash, data: Data) -> None:
    @app.callback(
        Output({"type": "grid", "key": MATCH}, "getRowsResponse"),
        Input({"type": "grid", "key": MATCH}, "getRowsRequest"),
        State({"type": "grid-source", "key": MATCH}, "data"),
    )
    def answer(request: dict[str, Any] | None, source: dict[str, Any]) -> dict[str, Any]:
        run = data.snapshot.find("run", source["run"])
        if not request or run is None:
            raise dash.exceptions.PreventUpdate
        return block(_rows(data, run, source["table"], source["selected_only"]), request)


def _rows(data: Data, run: Entry, table: str, selected_only: bool) -> pd.DataFrame:
    rows = data.table(run, table)
    if "model" in rows:
        rows = rows.assign(model=rows["model"].map(lambda name: MODELS.get(name, name)))
    return rows[rows["selected"]] if selected_only else rows


def _column(values: pd.Series, run: Entry) -> dict[str, Any]:
    name = str(values.name)
    column: dict[str, Any] = {"field": name, "headerName": heading(name)}
    if name == "rank":
        column["maxWidth"] = 104
    if values.dtype.kind == "b":
        return column | {"valueFormatter": {"function": "yesOrBlank(params.value)"}}
    if values.dtype.kind in "iuf":
        return column | {
            "type": "rightAligned",
            "valueFormatter": {
                "function": f"readable(params.value, {json.dumps(values.dtype.kind != 'f')})"
            },
            "filter": "agNumberColumnFilter",
            "filterParams": {"filterOptions": list(_COMPARISONS), "maxNumConditions": 1},
        }
    longest = values.head(BLOCK_ROWS).astype(str).str.len().max() if len(values) else 0
    column |= {
        "filter": "agTextColumnFilter",
        "filterParams": {"filterOptions": ["contains"], "maxNumConditions": 1},
        "minWidth": int(min(max(8.5 * longest + 36, 104), 420)),
        "tooltipField": name if longest > 40 else None,
    }
    if name == "symbol":
        column |= {"cellRenderer": "GeneLink", "cellRendererParams": {"run": run.name}}
    return column
