import pytest
from arviz_stats.base import array_stats

import priorpad


@pytest.mark.long
@pytest.mark.parametrize(("name", "seed"), [("cars", 0), ("cars", 1), ("emax", 0)])
def test_what_is_called_settled_passes_arviz(name, seed):
    result = priorpad.run(priorpad.load(name).to_dict() | {"seed": seed})
    assert result.converged
    found = result.to_arviz()
    for group, draws in result.distributions.items():
        for values in found[group].values():
            chains = values.to_numpy().reshape(8, 100, -1)
            axes = {"chain_axis": 0, "draw_axis": 1}
            assert array_stats.rhat(chains, method="rank", **axes).max() < 1.01
            assert array_stats.ess(chains, method="bulk", **axes).min() >= 400
            assert array_stats.ess(chains, method="tail", prob=(0.05, 0.95), **axes).min() >= 400
        if draws.method != "exact":
            statistics = found["sample_stats" if group == "posterior" else "sample_stats_prior"]
            assert not statistics["diverging"].any()
