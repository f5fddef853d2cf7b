"""Simulators as a user would write them. Each has a Gaussian likelihood with deviation NOISE."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

NOISE = 0.3


def shifted(theta, rng):
    return theta + NOISE * rng.standard_normal(len(theta))


def squared(theta, rng):
    return theta**2 + NOISE * rng.standard_normal(len(theta))


@dataclass
class Unreliable:
    """It misbehaves under the seeds that it is given."""

    how: str
    seeds: list

    def __call__(self, theta, rng):
        if rng.bit_generator.seed_seq.entropy in self.seeds:
            if self.how == "raises":
                raise OverflowError("the solver blew up")
            time.sleep(600) if self.how == "hangs" else os._exit(1)
        return shifted(theta, rng)


@dataclass
class Counted:
    """Each call adds a byte to a file."""

    file: Path
    seconds: float = 0

    def __call__(self, theta, rng):
        with self.file.open("ab") as file:
            file.write(b".")
        time.sleep(self.seconds)
        return shifted(theta, rng)
