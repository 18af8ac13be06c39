"""Tables as files. The browser names a run and a table, never a path."""

import io

import dash
import flask

from dashapp.address import link
from dashapp.data import Data
from graphdb.errors import InputError
from graphdb.tsv import to_tsv


def table_link(run: str, table: str) -> str:
    return link("/download/table", run=run, table=table)


def register(app: dash.Dash, data: Data) -> None:
    def table() -> flask.Response:
        name, table = (flask.request.args.get(key, "") for key in ("run", "table"))
        try:
            text = to_tsv(data.table(data.snapshot.get("run", name), table))
        except InputError as error:
            return flask.Response(str(error), 404, mimetype="text/plain")
        return flask.send_file(
            io.BytesIO(text.encode()),
            "text/tab-separated-values",
            as_attachment=True,
            download_name=f"{name}-{table}.tsv",
        )

    app.server.add_url_rule("/download/table", view_func=table)
