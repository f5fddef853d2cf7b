"""The one reader for users' tables: bytes to text, text to cells, and cells to numbers, dates or labels."""

from .column import Column
from .files import decode, read_bytes, sheets_of, table_text
from .table import Table, read_table, table_of_rows
from .writing import csv_text, plain_csv

__all__ = [
    "Column",
    "Table",
    "csv_text",
    "decode",
    "plain_csv",
    "read_bytes",
    "read_table",
    "sheets_of",
    "table_of_rows",
    "table_text",
]
