import arviz
import pytest

import priorpad


@pytest.mark.parametrize(
    ("name", "seed"), [("cars", 0), ("cars", 1), pytest.param("emax", 0, marks=pytest.mark.long)]
)
def test_what_is_called_settled_passes_arviz(name, seed):
    result = priorpad.run(priorpad.load(name).to_dict() | {"seed": seed})
    assert result.converged
    found = result.to_arviz()
    for group in result.distributions:
        assert arviz.rhat(found[group]).to_array().max() < 1.01
        for method in ("bulk", "tail"):
            assert arviz.ess(found[group], method=method).to_array().min() >= 400
        assert not found["sample_stats" if group == "posterior" else "sample_stats_prior"]["diverging"].any()
