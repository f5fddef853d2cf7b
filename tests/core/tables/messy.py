"""Seeded files, from clean ones to those with several faults, and all that is read from them."""

import random

import numpy as np

from priorpad import InputError

ODD_CELLS = ["", " ", "NA", "n/a", "none", "-", ".", "1e999", "1e-999", "-0", "+1", "1.", ".5", "1e", "1-"]
ODD_CELLS += ["1.234", "1,234", "0.234", "1.234e2", "007", "5%", "$3", "(4)", "3 kg", "inf", "10²", "Total"]
ODD_CELLS += ["# note", "a  b", " a", "a\t", "a\x1c", "\u00a0", "\ufeff1", "Zu\u0308rich", "a\0b", "x"]
ODD_CELLS += ["2020-02-30", "0000-01-01", "2020-01-01 24:00:00", "2020-01-01 23:59:60", "01/02/2020"]
RAW_CELLS = ['"', '5" pipe', '"a"b', ' "a"', '"a" ', '""', '"a\nb"', '"a\r\n1,2;3\t4|5"', '"""', "a\rb"]


def _day(r):
    return f"{r.randint(1000, 2400)}-{r.randint(1, 12):02}-{r.randint(1, 28):02}"


KINDS = [
    lambda r: repr(r.gauss(0, 1) * 10 ** r.randint(-8, 20)),
    lambda r: f"{r.gauss(0, 400):.3f}",
    lambda r: f"{r.uniform(1, 999):.3f}",
    lambda r: f"{r.uniform(1, 999):.3f}".replace(".", ","),
    lambda r: f"{r.gauss(0, 5):.2f}".replace(".", ","),
    lambda r: str(r.randint(-50, 50)),
    lambda r: f"{r.randrange(30_000):05}",
    lambda r: str(r.randrange(10**18)),
    lambda r: r.choice(["low", "Low", "New York", "a, b", 'say "so"', "Zürich", "NA", ""]),
    lambda r: r.choice(["", "", "", "word"]),
    lambda r: f"{r.choice(['plot', 'Mar', 'MARCH', 'Marl', 'may 3,', '4 Jul'])} {r.randint(1900, 2100)}",
    _day,
    lambda r: f"{_day(r)} {r.randrange(24):02}:{r.randrange(60):02}",
    lambda r: f"{_day(r)}T{r.randrange(24):02}:30:{r.uniform(0, 59):06.3f}",
]


def messy_file(seed):
    """Its text, and the choices to read it with."""
    r = random.Random(seed)
    delimiter = r.choice(",,;\t|")
    quote_all = r.random() < 0.15
    kinds = r.choices(KINDS, k=r.randint(2, 4))

    def written(cell):
        needs_quotes = quote_all or delimiter in cell or '"' in cell
        return '"' + cell.replace('"', '""') + '"' if needs_quotes else cell

    names = [written(name) for name in "xyzw"[: len(kinds)]]
    rows = [[written(kind(r)) for kind in kinds] for _ in range(r.choice([3, 58, 59, 60, 61, 90, 90, 130]))]
    for _ in range(r.choice([0, 0, 1, 2, 8])):
        cell = r.choice(RAW_CELLS) if r.random() < 0.15 else written(r.choice(ODD_CELLS))
        r.choice(rows)[r.randrange(len(kinds))] = cell
    gaps = [""] * (len(kinds) - 1)
    odd_rows = [[], [], [" "], ["", *gaps], ["Total", *gaps[1:], "5"], ["Source", *gaps], ["# a note"]]
    odd_rows += [names, ["1"], [*rows[0], "7"], [*rows[0], ""]]
    for _ in range(r.choice([0, 0, 1, 3])):
        place = r.choice([r.randint(0, len(rows)), r.randint(56, 60), len(rows)])
        rows[place:place] = [r.choice(odd_rows)] * r.choice([1, 1, 1, 10, 11, 12])
    titles = r.choice([[], [], [["A title"], []]])
    end = r.choice(["\n", "\n", "\r\n", "\r", delimiter + "\n"])
    between = delimiter + " " * (r.random() < 0.1)
    text = end.join(map(between.join, [*titles, names, *rows])) + r.choice([end, end, "", end * 3])
    return text, r.choice(
        [{}, {}, {}, {"decimal": ","}, {"dates": "month first"}, {"keep": (("x", ("NA",)),)}]
    )


def outcome(read, text, **choices):
    """The message, or the whole table with its numbers as bytes."""
    try:
        table = read(text, **choices)
    except InputError as error:
        return str(error)
    columns = [
        (name, c.kind, c.doubt, c.note, c.gap_words, c.codes_as_text, repr(c.values.tolist()), c.values.dtype)
        for name, c in table.columns.items()
    ]
    arrays = [table.lines, *(array for c in table.columns.values() for array in (c.codes, c.numbers))]
    return table.size, table.notes, columns, [(array.dtype, np.asarray(array).tobytes()) for array in arrays]
