import json
import shutil

import pytest

from graphdb.store import FORMAT
from markergraph import Workspace
from tests.workspaces.make import HERE, contents


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_workspace_of_each_released_format_opens_whole(number, tmp_path):
    stored = HERE / f"format{number}"
    workspace = Workspace(shutil.copytree(stored / "workspace", tmp_path / "workspace"))
    found = contents(workspace, sorted(stored.glob("new_*")))
    for name, expected in json.loads((stored / "expected.json").read_text()).items():
        assert {key: found[name][key] for key in expected} == pytest.approx(expected, rel=1e-4), (
            name
        )
    assert "Simulated carcinoma" in workspace.report(tmp_path / "report.html").read_text()
