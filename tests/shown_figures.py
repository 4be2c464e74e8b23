import re


def assert_shows(cells, table, name):
    """Each cell holds the figure, and its interval if it shows one, to the last digit that it shows."""
    assert len(cells) == len(table)
    for cell, row in zip(cells, table.iter_rows(named=True), strict=True):
        numbers = re.findall(r"\d[\d,]*\.?\d*", cell)
        unit = 0.01 if "%" in cell else 1e6 if "m" in cell else 1
        assert len(numbers) == (0 if row[name] is None else 3 if "(" in cell else 1)
        for text, end in zip(numbers, ("", "_low", "_high"), strict=False):
            number = float(text.replace(",", ""))
            last_digit = 10.0 ** -len(text.partition(".")[2]) if number < 1000 else 10 ** (len(f"{number:.0f}") - 3)
            assert abs(number - row[name + end] / unit) <= 0.5001 * last_digit
