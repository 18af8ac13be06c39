"""What a page is."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import dash

from dashapp.address import View
from dashapp.data import Data


@dataclass(frozen=True)
class Page:
    """``layout`` draws the view that the URL describes; ``register`` adds the page's callbacks."""

    path: str
    title: str
    layout: Callable[[Data, View], Any]
    register: Callable[[dash.Dash, Data], None] = lambda app, data: None
