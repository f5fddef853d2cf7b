import gc
import os

import jax
import pytest
from hypothesis import settings

from benchmarks.data import DATA

# Importing and tracing make many objects and little garbage.
gc.set_threshold(100_000)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_compile_cache(tmp_path_factory):
    """Shared by the workers and the servers that tests start, and kept out of the user's own cache."""
    own = tmp_path_factory.getbasetemp()
    of_this_run = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "cache"
    os.environ["PRIORPAD_CACHE_DIR"] = os.environ.get("PRIORPAD_TEST_CACHE") or str(of_this_run)
    os.environ["PRIORPAD_ROOMS"] = str(own / "rooms.sqlite")
    os.environ["PRIORPAD_DATA_DIR"] = str(DATA)  # so that no test downloads anything


@pytest.fixture(autouse=True)
def _precision_as_before():
    """Exported NumPyro code switches double precision on for the whole process."""
    before = jax.config.jax_enable_x64
    yield
    jax.config.update("jax_enable_x64", before)
