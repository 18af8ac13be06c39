import pytest

from markergraph import Workspace
from tests.helpers import with_few_folds


@pytest.fixture(scope="session")
def study(real, tmp_path_factory):
    """Runs analyses of a real study, in a workspace that lasts for all the tests."""
    folder = tmp_path_factory.mktemp("real")

    def run(name, *analyses):
        workspace = Workspace(folder / name)
        text = (real / "studies" / f"{name}.toml").read_text().replace("../data", f"{real}/data")
        (folder / f"{name}.toml").write_text(with_few_folds(text))
        workspace.run(folder / f"{name}.toml", only=analyses)
        return workspace

    return run
