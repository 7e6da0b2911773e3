import pytest

from picodex.api.search import open_index
from tests.locations import fresh_location
from tests.strategy import shelf


@pytest.fixture(scope="session", params=["folder", "server"])
def shelved(request, tmp_path_factory):
    """The shelf's records, on each engine."""
    with fresh_location(request.param, tmp_path_factory.mktemp("shelf")) as location:
        shelf.write(location, shelf.records())
        with open_index(location) as index:
            yield index


@pytest.fixture(scope="session")
def shelf_folder(tmp_path_factory):
    """The same on the embedded engine alone, for what does not depend on the engine."""
    location = tmp_path_factory.mktemp("shelf") / "index"
    shelf.write(location, shelf.records())
    return location


@pytest.fixture(scope="session")
def index(shelf_folder):
    with open_index(shelf_folder) as opened:
        yield opened
