import pytest

from graphdb.graph import Graph
from graphdb.resolution import resolve
from graphdb.store import Store
from ml import analyses, parallel
from ml.analysis import Context


@pytest.fixture(scope="session")
def pulled(demo):
    """A method's inputs from the demo, its parameters, and its ``fit``."""
    store = Store(demo.path)
    context = Context("test", Graph(store), store.snapshot(), resolve(store, store.snapshot()))

    def pull(name, **settings):
        method = analyses.method(name)
        params = method.parameters(method=name, **settings)
        return method.pull(context, params), params, method.fit

    with parallel.using(None):
        yield pull
