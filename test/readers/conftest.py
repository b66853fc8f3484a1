import itertools

import pytest
from recordings import LAB_INPUTS, lab_topics, make_dive, write_bag, write_mission, write_tables

from isurus_core.readers import examine


@pytest.fixture(scope="session")
def dive():
    return make_dive()


@pytest.fixture(scope="session")
def topics(dive):
    return lab_topics(dive)


@pytest.fixture(scope="session")
def clean(dive, tmp_path_factory):
    log = examine(write_tables(dive, tmp_path_factory.mktemp("clean"))).log
    assert log.findings == ()
    return log


@pytest.fixture(scope="session")
def lab_mission(dive, tmp_path_factory):
    return write_mission(dive, tmp_path_factory.mktemp("mission"), inputs=LAB_INPUTS)


@pytest.fixture
def as_tables(tmp_path):
    """Saves a dive as tables, and reads it."""
    numbers = itertools.count()
    return lambda dive: examine(write_tables(dive, tmp_path / f"tables{next(numbers)}"))


@pytest.fixture
def as_bag(dive, topics, tmp_path):
    """Saves the lab's topics, with some replaced or added, and reads them."""
    numbers = itertools.count()

    def read(changed, inputs=None, store=None, **keys):
        bag = write_bag((topics | changed).values(), tmp_path / f"bag{next(numbers)}", store=store)
        write_mission(dive, bag, inputs=LAB_INPUTS | (inputs or {}), **keys)
        return examine(bag)

    return read
