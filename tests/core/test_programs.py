import gc
import weakref
from collections import OrderedDict
from dataclasses import dataclass

import jax
import numpy as np

from priorpad.core import programs


@dataclass(frozen=True)
class Owner:
    shift: float
    dtype: type = np.float32


@programs.compiled
def shifted(owner, x):
    return jax.lax.fori_loop(0, 1, lambda _, value: value + owner.shift, x)


def test_each_owner_has_its_own_precision_whatever_jax_is_set_to():
    for setting in (False, True):
        with jax.enable_x64(setting):
            assert float(shifted(Owner(1, np.float64), np.float64(1.7e9))) == 1_700_000_001
            assert shifted(Owner(1), np.float64(1.7e9)).dtype == np.float32


def test_a_program_is_released_once_it_is_old_and_idle(monkeypatch):
    monkeypatch.setattr(programs, "_programs", {False: OrderedDict()})
    monkeypatch.setattr(programs, "KEPT", {False: 1})
    owner = Owner(2)
    shifted(owner, 0.0)
    alive = weakref.ref(owner)
    del owner
    monkeypatch.setattr(programs, "IDLE_SECONDS", np.inf)
    shifted(Owner(3), 0.0)
    gc.collect()
    assert alive() is not None
    monkeypatch.setattr(programs, "IDLE_SECONDS", 0)
    shifted(Owner(3), 0.0)
    gc.collect()
    assert alive() is None
