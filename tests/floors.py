"""One real use of each library. `make test-floors` runs these with the oldest releases that are allowed."""

import io
import json
import pkgutil
from importlib import import_module
from urllib.request import ProxyHandler, build_opener

import jax
import numpy as np
import pandas as pd
import pytest

import priorpad
from priorpad.core.romc.black_box.parts import SURROGATES
from priorpad.core.tables import read_table, table_text
from tests.browser.driver import serving
from tests.core.romc.test_own_modules import (  # noqa: F401
    module,
    test_a_c_library_is_loaded_again_beside_the_caller_s_setting,
    test_a_helper_of_a_helper_has_each_run_s_setting,
)
from tests.core.tables.test_downloads import published, test_a_table_is_downloaded_once  # noqa: F401
from tests.core.tables.test_reading import test_common_spellings_give_the_same_cells  # noqa: F401
from tests.core.tables.test_workbooks import (  # noqa: F401
    test_a_merged_cell_is_in_each_of_its_rows,
    test_every_kind_of_cell_is_spelled_alike,
)
from tests.scenes import formula, line, rises
from tests.simulators import shifted

X = np.linspace(0.5, 9.5, 30)
FRAME = pd.DataFrame({"x": X, "y": 2 + 0.6 * X + np.random.default_rng(0).normal(0, 0.5, 30)})
SLOPE = np.polyfit(X, FRAME.y, 1)[0]
SCENE = line(model=formula("a + b * x", a={"normal": [0, 10]}, b={"normal": [0, 10]}), data={"rows": FRAME})


@pytest.fixture(scope="module")
def result():
    return priorpad.run(SCENE | {"inference": {"compare": False}})


def exported(result, to):
    exec(priorpad.export(result, to), namespace := {"__name__": "exported"})
    return namespace["model"]


def test_every_module_imports():
    names = [each.name for each in pkgutil.walk_packages(priorpad.__path__, "priorpad.")]
    scripts = ("priorpad.__main__", "priorpad.dashboard.app")
    assert len([import_module(name) for name in names if name not in scripts]) > 200


def test_hmc_and_its_diagnostics(result):
    slopes = result.posterior.parameters.b
    assert result.converged and slopes.mean() == pytest.approx(SLOPE, abs=slopes.std() / 2)
    assert json.loads(json.dumps(result.summary))["fit"]["elpd_loo"] < 0


def test_map_on_a_network():
    scene = line(data={"rows": FRAME}, network={"hidden": [4]}, inference={"method": "map"})
    assert priorpad.run(scene).posterior.predict([5]).mean() == pytest.approx(5, abs=0.5)


@pytest.mark.parametrize(("kind", "start"), [("pdf", b"%PDF"), ("png", b"\x89PNG"), ("html", b"<!")])
def test_figures(result, tmp_path, kind, start):
    priorpad.figure(result, title=r"$\alpha$").save(path := tmp_path / f"figure.{kind}")
    assert path.read_bytes().startswith(start)


def test_arviz(result):
    import arviz
    import xarray

    slopes = result.posterior.parameters.b
    assert arviz.summary(result.to_arviz()).loc["b", "mean"] == pytest.approx(slopes.mean(), abs=1e-3)
    tree = xarray.open_datatree(io.BytesIO(priorpad.export(result, "arviz")), engine="h5netcdf")
    assert float(tree["posterior"]["b"].mean()) == pytest.approx(slopes.mean())


def test_numpyro(result):
    from numpyro.infer import Predictive

    draws = Predictive(exported(result, "numpyro"), num_samples=400)(jax.random.key(0), np.zeros((1, 1)))
    assert np.std(draws["f"]) == pytest.approx(10, rel=0.25)


def test_pymc(result):
    import pymc

    draws = pymc.draw(
        exported(result, "pymc")(np.zeros((1, 1)))["f"], 400, random_seed=0, mode="FAST_COMPILE"
    )
    assert np.std(draws) == pytest.approx(10, rel=0.25)


def test_dask_and_the_surrogates():
    from distributed import LocalCluster

    settings = {"seeds": 4, "epsilon": 0.05, "samples_per_region": 10, "library": "numpy", "starts": 1}
    with LocalCluster(
        1, processes=False, host="127.0.0.1", protocol="tcp", dashboard_address=None
    ) as cluster:
        found = priorpad.romc(
            shifted, [0.5], (-3, 3), optimiser="bayesian", scheduler=cluster.scheduler_address, **settings
        )
    assert found.accepted == 4
    points = np.linspace(-1, 1, 12)[:, None]
    predict = SURROGATES["neural"](points, np.abs(points[:, 0]), np.random.default_rng(0))
    assert predict(np.array([[0.5]])) == pytest.approx(0.5, abs=0.05)


def test_the_widget():
    pad = priorpad.pad(SCENE | {"beliefs": [rises()]})
    pad.close()
    assert pad.get_state()["_esm"] and "monotone" in pad.to_python()


def test_dates_and_labels():
    table = read_table(table_text(b"day;arm\n" + b"2020-07-02;EU\n2021-07-02;NA\n" * 50))
    assert table.numbers("day")[:2] == pytest.approx([2020.5, 2021.5], abs=0.01)
    assert table.column("arm").labels == ["EU", "NA"]


def test_the_command_serves_the_page():
    with serving() as server, build_opener(ProxyHandler({})).open(server.url) as answer:
        assert b"<html" in answer.read() and "Traceback" not in server.log
