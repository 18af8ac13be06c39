"""Controls whose value lives in the URL: changing one goes to the view that it describes."""

from collections.abc import Mapping, Sequence
from typing import Any

import dash
import dash_mantine_components as dmc
from dash import ALL, Input, Output, State

from dashapp.address import View
from dashapp.data import Data

NONE_CHOSEN = "none"


def _id(key: str) -> dict[str, str]:
    return {"type": "control", "key": key}


def _options(choices: Mapping[str, str]) -> list[dict[str, str]]:
    return [{"value": value, "label": label} for value, label in choices.items()]


def select(key: str, label: str, choices: Mapping[str, str], value: str, width: int = 170) -> Any:
    return dmc.Select(
        id=_id(key),
        label=label,
        data=_options(choices),
        value=value,
        allowDeselect=False,
        w=width,
        size="sm",
    )


def segments(key: str, choices: Mapping[str, str], value: str) -> Any:
    return dmc.SegmentedControl(id=_id(key), data=_options(choices), value=value, size="sm")


def checks(key: str, label: str, choices: Mapping[str, str], values: Sequence[str]) -> Any:
    boxes = [dmc.Checkbox(label=text, value=value) for value, text in choices.items()]
    return dmc.CheckboxGroup(
        dmc.Group(boxes, h=36, gap="sm"), id=_id(key), label=label, value=list(values)
    )


def register(app: dash.Dash, data: Data) -> None:
    @app.callback(
        Output("url", "href", allow_duplicate=True),
        Input({"type": "control", "key": ALL}, "value"),
        State("url", "pathname"),
        State("url", "search"),
        prevent_initial_call=True,
    )
    def follow(_values: list[Any], path: str, search: str | None) -> str:
        # Drawing a page reports all of its controls at once; a person changes one.
        if len(dash.ctx.triggered) != 1 or not dash.ctx.triggered_id:
            raise dash.exceptions.PreventUpdate
        value = dash.ctx.triggered[0]["value"]
        return View.of(search).link(path, **{dash.ctx.triggered_id["key"]: value or NONE_CHOSEN})
