"""The subnetwork around one or more genes."""

from typing import Any

import dash
import dash_mantine_components as dmc
import pandas as pd
from dash import Input, Output, State, dcc

from dashapp.address import View
from dashapp.components import controls, details, network
from dashapp.components.notices import card, empty, no_study
from dashapp.data import Data
from dashapp.page import Page
from graphdb import subnetwork
from graphdb.errors import some

SIZES = ("25", "10", "50", "100", "300")
MAX_SEEDS = 200
RELATION_CHOICES = {"SPONGES": "Sponges", "TARGETS": "Targets", "INTERACTS": "Proteins"}


def layout(data: Data, view: View) -> Any:
    if not data.has_genes:
        return no_study()
    runs = {run.name: run for run in data.rankings()}
    run = view.choice("run", list(runs) or [""])
    scores = data.scores(runs[run]) if runs else None
    asked = view.all("gene")[:MAX_SEEDS] or _leading(scores)
    if not asked:
        return empty("Choose a gene", "Find one with the search box above to see its neighbours.")
    found = {name: data.index.find(name) for name in asked}
    if unknown := [name for name, gene in found.items() if gene is None]:
        return empty(
            f"No gene is called {some(unknown)}", "The search box above knows symbols and aliases."
        )

    seeds = list(dict.fromkeys(filter(None, found.values())))
    size, relations = view.choice("size", SIZES), view.all("relation") or list(RELATION_CHOICES)
    merit = {} if scores is None else scores["score"].to_dict()
    drawn = subnetwork.around(
        data.graph, seeds, size=int(size), merit=merit, filters=subnetwork.Filters(relations)
    )
    colours = network.colouring(scores, run)
    novel = (
        scores.index[scores["novel"]] if scores is not None and "novel" in scores else pd.Index([])
    )
    elements = network.elements(drawn, colours, data.markers().index, novel)

    title = dmc.Stack(
        [
            dmc.Title(f"Around {some(drawn.genes['symbol'][seeds])}", order=2),
            dmc.Text(_extent(drawn, run), size="sm", c="gray.7"),
        ],
        gap=2,
    )
    settings = [
        controls.checks("relation", "Edges", RELATION_CHOICES, relations),
        controls.select("size", "Neighbours", {n: n for n in sorted(SIZES, key=int)}, size, 100),
        controls.select("run", "Colour by", {name: name for name in runs}, run, 150)
        if runs
        else None,
        dmc.Button("Download PNG", id="network-png", variant="default", ml="auto"),
    ]
    side = [
        dmc.Paper(
            dmc.Stack(details.of_gene(data, seeds[0], view, seeds), id="network-details", gap=6),
            withBorder=True,
            p="md",
        ),
        card("Legend", network.legend(drawn, colours)),
        dcc.Store(id="network-seeds", data=seeds),
    ]
    body = [
        dmc.Paper(network.drawing("network", elements), withBorder=True, flex=1, miw=0),
        dmc.Stack(side, w=300, flex="none"),
    ]
    return dmc.Stack(
        [title, dmc.Group(settings, align="end"), dmc.Group(body, align="start", wrap="nowrap")],
        gap="sm",
    )


def register(app: dash.Dash, data: Data) -> None:
    @app.callback(
        Output("network-details", "children"),
        Input("network", "tapNodeData"),
        Input("network", "tapEdgeData"),
        State("url", "search"),
        State("network-seeds", "data"),
        prevent_initial_call=True,
    )
    def describe(
        node: dict[str, str] | None, edge: dict[str, str] | None, search: str, seeds: list[str]
    ) -> list[Any]:
        if edge and "network.tapEdgeData" in dash.ctx.triggered_prop_ids:
            return details.of_edge(data, edge["source"], edge["target"], edge["relation"])
        if node:
            return details.of_gene(data, node["id"], View.of(search), seeds)
        raise dash.exceptions.PreventUpdate

    @app.callback(
        Output("network", "generateImage"),
        Input("network-png", "n_clicks"),
        prevent_initial_call=True,
    )
    def download(_clicks: int) -> dict[str, Any]:
        options = {"full": True, "scale": 3, "bg": "white", "maxWidth": 4000}
        return {"type": "png", "action": "download", "filename": "network", "options": options}


def _leading(scores: pd.DataFrame | None) -> list[str]:
    """With no gene named, the run's best candidate."""
    if scores is None:
        return []
    return list(scores.sort_values("selected", ascending=False, kind="stable").index[:1])


def _extent(drawn: subnetwork.Subnetwork, run: str) -> str:
    shown = int((~drawn.genes["seed"]).sum())
    if not shown and not drawn.hidden:
        return "The loaded evidence gives no neighbours by these kinds of edge."
    if not drawn.hidden:
        return (
            f"All {shown} neighbours and axis partners. Click a gene or an edge for its evidence."
        )
    merit = f"their score in {run}" if run else "their evidence"
    return (
        f"The best {shown} neighbours and axis partners by {merit}; {drawn.hidden:,} more are "
        "hidden. Click a gene or an edge for its evidence."
    )


PAGE = Page("/network", "Network", layout, register)
