"""The one reader for users' tables: bytes to text, text to cells, and cells to numbers, dates or labels."""

from .column import Column
from .files import csv_text, decode, plain_csv, read_bytes, sheets_of, table_text
from .table import Table, informative_columns, read_table, table_of_rows

__all__ = [
    "Column",
    "Table",
    "csv_text",
    "decode",
    "informative_columns",
    "plain_csv",
    "read_bytes",
    "read_table",
    "sheets_of",
    "table_of_rows",
    "table_text",
]
