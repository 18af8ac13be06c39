"""What a page says when it has nothing to show, and the frame around what it does."""

from typing import Any

import dash_mantine_components as dmc


def empty(title: str, *explanation: Any) -> Any:
    lines = [
        dmc.Text(part, c="gray.7", ta="center") if isinstance(part, str) else part
        for part in explanation
    ]
    content = dmc.Stack(
        [dmc.Title(title, order=3), *lines], align="center", gap="sm", maw=560, mx="auto"
    )
    return dmc.Paper(content, withBorder=True, p=48, className="empty")


def no_study() -> Any:
    return empty(
        "Nothing has been run yet",
        "Run a study file into this workspace, or try the simulated study:",
        dmc.Code("markergraph run STUDY.toml\nmarkergraph demo", block=True),
    )


def card(title: str, *content: Any, **style: Any) -> Any:
    return dmc.Paper(
        [dmc.Title(title, order=3, size="h6", mb="xs"), *content], withBorder=True, p="md", **style
    )
