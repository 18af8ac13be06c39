"""One run: its verdict, its scores against the baselines, and its tables."""

from typing import Any

import dash_mantine_components as dmc
from dash import html

from dashapp.address import View
from dashapp.components import controls
from dashapp.components.grid import grid
from dashapp.components.metrics import against_baselines
from dashapp.components.notices import card, no_study
from dashapp.data import Data
from dashapp.downloads import table_link
from dashapp.page import Page
from dashapp.wording import heading
from graphdb.store import Entry

# Columns that repeat another, or that only a program wants; the download has them all.
NOT_SHOWN = ("gene", "label", "statistic", "measured")


def layout(data: Data, view: View) -> Any:
    runs = {run.name: run for run in (*data.rankings(), *data.runs())}
    if not runs:
        return no_study()
    run = runs[view.choice("run", list(runs))]
    state = data.state(run)
    title = dmc.Group(
        [
            dmc.Title(run.details["title"], order=2),
            None
            if state == "up to date"
            else dmc.Badge(state, color="red.9", variant="light", tt="none"),
            dmc.Box(
                controls.select("run", "", {name: name for name in runs}, run.name, 220), ml="auto"
            ),
        ]
    )
    notes = dmc.List(
        [dmc.ListItem(note) for note in run.details["notes"]],
        size="sm",
        c="gray.7",
        mt="xs",
        spacing=2,
    )
    summary = [card("What was found", dmc.Text(run.details["verdict"]), notes, flex=1)]
    if "metrics" in run.checksums:
        scores = against_baselines(data.table(run, "metrics"), run.kind)
        summary.append(card("Cross-validated, with 95% intervals", scores))
    return dmc.Stack([title, dmc.Flex(summary, gap="md"), _tables(data, run, view)], gap="md")


def _tables(data: Data, run: Entry, view: View) -> Any:
    choices = {name: heading(name) for name in run.shown}
    if "genes" in choices:
        genes = data.table(run, "genes")
        chosen = "Novel candidates" if "novel" in genes else "Selected"
        choices["genes"] = f"All genes ({len(genes):,})"
        if genes["selected"].any():
            choices = {"selected": f"{chosen} ({genes['selected'].sum():,})", **choices}
    shown = view.choice("table", list(choices))
    table = "genes" if shown == "selected" else shown
    rows = data.table(run, table)
    hidden = {
        *NOT_SHOWN,
        *["selected"] * ("novel" in rows),
        *["selected", "novel"] * (shown == "selected"),
    }
    columns = sorted((name for name in rows if name not in hidden), key=lambda name: name != "rank")
    download = html.A("Download table", href=table_link(run.name, table), className="button")
    return dmc.Stack(
        [
            dmc.Group(
                [controls.segments("table", choices, shown), download], justify="space-between"
            ),
            grid(data, run, table, columns, selected_only=shown == "selected"),
        ],
        gap="xs",
    )


PAGE = Page("/results", "Results", layout)
