"""Tables that a scene can name: those that ship with priorpad, and public ones that are fetched once."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from priorpad.assets import ROOT

from ..errors import InputError, quote, suggest
from ..resources import cache_folder
from .table import Table, read_table

FOLDER_VARIABLE = "PRIORPAD_DATA_DIR"

_COMMIT = "bafff5da3f2e45eca6c2d5055faad269defd135a"
_UCI = "https://archive.ics.uci.edu/ml/machine-learning-databases/adult/"
_PROPUBLICA = f"https://raw.githubusercontent.com/propublica/compas-analysis/{_COMMIT}/"
_COMPAS_FILE = "compas-scores-two-years.csv"
# The folder's address and the SHA-256 of each file.
SOURCES = {
    "adult.data": (_UCI, "5b00264637dbfec36bdeaab5676b0b309ff9eb788d63554ca0a249491c86603d"),
    "adult.test": (_UCI, "a2a9044bc167a35b2361efbabec64e89d69ce82d9790d2980119aac5fd7e9c05"),
    _COMPAS_FILE: (_PROPUBLICA, "c451db85908b2f7fef1d83203bedf6b71ecda0d5af468d82ae62178f91d0cc7d"),
}
_ADULT_COLUMNS = """age workclass weight education education_years marital_status occupation relationship
    race sex capital_gain capital_loss hours country income"""


def builtin_tables() -> list[str]:
    return [*(path.stem for path in sorted((ROOT / "data").glob("*.csv"))), *_PUBLIC]


def builtin_table(name: str) -> Table:
    if name not in builtin_tables():
        raise InputError(f"there is no built-in data set {quote(name)}. {suggest(name, builtin_tables())}")
    return _read(name, os.environ.get(FOLDER_VARIABLE))


@cache
def _read(name: str, folder: str | None) -> Table:
    if name not in _PUBLIC:
        return read_table((ROOT / "data" / f"{name}.csv").read_text(encoding="utf-8"))
    try:
        return read_table(_PUBLIC[name](Path(folder) if folder else None).to_csv(index=False))
    except InputError:
        raise
    except (OSError, ValueError, KeyError, AttributeError, TypeError) as error:
        raise InputError(f"the files of {quote(name)} are not as they were published: {error}.") from None


def _locate(name: str, folder: Path | None) -> Path:
    """In the user's folder if one is named; else in the cache, after a download that is checked."""
    address, checksum = SOURCES[name]
    if folder is not None:
        if not (folder / name).is_file():
            raise InputError(f"there is no {name} in {folder}. Get it from {address}{name} and put it there.")
        return folder / name
    import pooch  # slow to load, and seldom needed

    cached = cache_folder("data")
    try:
        download = pooch.HTTPDownloader(timeout=20)
        return Path(pooch.retrieve(address + name, checksum, name, cached, downloader=download))
    except (OSError, ValueError) as error:
        cause = "failed" if isinstance(error, OSError) else "did not match its checksum"
        raise InputError(
            f"the download of {address}{name} {cause}. Get the file another way and put it in {cached}, "
            f"or in a folder that you name with {FOLDER_VARIABLE}."
        ) from None


def _adult(folder: Path | None) -> pd.DataFrame:
    """Both files as one table. `test` marks the published test rows, and a "?" is a category."""
    options = {"names": _ADULT_COLUMNS.split(), "skipinitialspace": True, "comment": "|"}
    parts = [pd.read_csv(_locate(name, folder), **options) for name in ("adult.data", "adult.test")]  # type: ignore[call-overload]
    table: pd.DataFrame = pd.concat([part.assign(test=index) for index, part in enumerate(parts)])
    return table.assign(income=table["income"].str.rstrip(".")).replace("?", "not given")


def _compas(folder: Path | None) -> pd.DataFrame:
    """ProPublica's filter, Black and white defendants only, with the counts also in bins."""
    extracts = sorted(folder.glob("compas*.csv")) if folder and not (folder / _COMPAS_FILE).exists() else []
    rows = pd.read_csv(extracts[0] if extracts else _locate(_COMPAS_FILE, folder))
    rows = rows[
        rows["days_b_screening_arrest"].between(-30, 30)
        & (rows["is_recid"] != -1)
        & (rows["c_charge_degree"] != "O")
        & rows["score_text"].notna()
        & rows["race"].isin(["African-American", "Caucasian"])
    ]

    def binned(column: str, starts: list[int], labels: list[str]) -> "pd.Series[str]":
        return pd.cut(rows[column], [*starts, np.inf], right=False, labels=labels)

    juvenile = {"felonies": "juv_fel_count", "misdemeanours": "juv_misd_count", "other": "juv_other_count"}
    return pd.DataFrame(
        {
            "male": (rows["sex"] == "Male").astype(int),
            "age": rows["age"],
            "log_priors": np.log1p(rows["priors_count"]),
            "felony": (rows["c_charge_degree"] == "F").astype(int),
            "age_group": binned("age", [0, 25, 45], ["under 25", "25 to 44", "from 45"]),
            "priors": binned("priors_count", [0, 1, 2, 5], ["zero", "one", "two to four", "five or more"]),
            **{
                f"juvenile_{k}": binned(v, [0, 1, 2], ["zero", "one", "two or more"])
                for k, v in juvenile.items()
            },
            "race": rows["race"],
            "rearrested": rows["two_year_recid"],
        }
    )


_PUBLIC: dict[str, Callable[[Path | None], pd.DataFrame]] = {"adult": _adult, "compas": _compas}
