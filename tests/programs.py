"""Programs that tests need beside Python's packages."""

import os

import pytest


def require(path, advice):
    """A program that is absent skips its tests, except in CI, which has to run them all."""
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(advice)
    return path
