import pytest

from markergraph import Workspace


@pytest.fixture(scope="session")
def study(real, tmp_path_factory):
    """Runs analyses of a real study, in a workspace that lasts for all the tests."""
    folder = tmp_path_factory.mktemp("real")

    def run(name, *analyses):
        workspace = Workspace(folder / name)
        workspace.run(real / "studies" / f"{name}.toml", only=analyses)
        return workspace

    return run
