"""Files that ship with the product: the pad's JavaScript, scenes and small data sets."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent
