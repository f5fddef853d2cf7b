"""Write the lessons' made-up tables: `python -m docs.made_up_tables`. Scenes rely on these exact rows."""

import numpy as np
import pandas as pd
from scipy.special import expit

from priorpad.assets import ROOT


def two_rules() -> pd.DataFrame:
    """Points where x·y and x² − y² have the same sign, as in the paper's figure 7, away from the origin."""
    x, y = np.random.default_rng(0).uniform(-10, 10, (2, 1_000)).round(1)
    agree = (x * y * (x**2 - y**2) > 0) & (np.hypot(x, y) > 3)
    return pd.DataFrame({"x": x, "y": y, "class": np.where(x * y > 0, "B", "A")})[agree][:192]


def loans(count: int = 1_500) -> pd.DataFrame:
    """Past approvals followed income and savings, and also the district, which follows the group."""
    rng = np.random.default_rng(1)
    minority = rng.integers(2, size=count)
    income, savings, district = rng.standard_normal((3, count)) - np.outer([0.4, 0, 1.8], minority - 0.5)
    approved = rng.random(count) < expit(1.3 * income + 1.2 * savings + 0.9 * district)
    columns = {"income": 45 + 10 * income, "savings": 20 + 5 * savings, "district": 50 + 12 * district}
    labels = {"group": np.where(minority, "B", "A"), "in_group_b": minority, "approved": approved.astype(int)}
    return pd.DataFrame(columns).round(1).assign(**labels)


def savings(count: int = 120) -> pd.DataFrame:
    """What households put aside in a year, in thousands. The richer they are, the more they differ."""
    rng = np.random.default_rng(2)
    income = rng.uniform(15, 120, count)
    saved = 0.18 * (income - 25) + 0.6 * np.exp((income - 15) / 38) * rng.standard_normal(count)
    return pd.DataFrame({"income": income, "saved": saved}).round(1)


def visits() -> pd.DataFrame:
    """Twelve people's blood pressure over ten weeks. The drug does nothing, but people differ."""
    rng = np.random.default_rng(12)
    person, week = np.divmod(np.arange(120), 10)
    levels, slopes = rng.normal([[150], [-1]], [[9], [0.4]], (2, 12))
    pressure = levels[person] + slopes[person] * week + rng.normal(0, 2, 120)
    labels = {"person": [f"P{each + 1}" for each in person], "arm": np.where(person < 6, "placebo", "drug")}
    return pd.DataFrame(labels | {"week": week, "pressure": pressure.round(1)})


if __name__ == "__main__":
    for make in (two_rules, loans, savings, visits):
        make().to_csv(ROOT / "data" / f"{make.__name__}.csv", index=False)
