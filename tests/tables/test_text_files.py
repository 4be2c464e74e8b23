import gzip
from datetime import date

import polars as pl
import pytest

from audiencekit import InputError, Source
from audiencekit.tables import read, read_table
from audiencekit.tables.formats import delimited

COLUMNS = ["id", "region", "weight", "tv"]
CLEAN = "id,region,weight,tv\n00123,Île-de-France,0.5,1\n00124,NA,1200.25,0\n00125,Rhône,2,0\n"
EXPECTED = [("00123", "Île-de-France", 0.5, 1), ("00124", "NA", 1200.25, 0), ("00125", "Rhône", 2, 0)]
HEADER, *LINES = CLEAN.splitlines()


@pytest.fixture
def opened(tmp_path):
    def table(content, columns=COLUMNS, name="panel.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(Source(tmp_path / name, **options), "panel", columns)

    return table


def rows(table):
    readers = (table.identifiers, table.text, table.numbers, table.exposures)
    return list(zip(*(reader(column) for reader, column in zip(readers, COLUMNS, strict=True)), strict=True))


SAVED = {
    "clean": CLEAN,
    "windows-1252": CLEAN.encode("cp1252"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "decomposed accents": CLEAN.replace("ô", "o\u0302"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands points": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "thousands spaces": CLEAN.replace("1200", "1\u202f200"),
    "thousands commas": CLEAN.replace("1200.25", '"1,200.25"'),
    "bars": CLEAN.replace(",", "|"),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Panel, wave 3\n\n" + CLEAN,
    "export details": "Exported,2024-01-31\nRows,3\n,,,\n" + CLEAN,
    "header in two rows": "Person,Person,Design,Media\n" + CLEAN,
    "units": CLEAN.replace("tv\n", "tv\n,,-,(spots)\n"),
    "header case and spaces": CLEAN.replace(HEADER, "ID, Region ,WEIGHT,T_V"),
    "empty rows": CLEAN.replace("\n00124", "\n\n  \n,,,\n00124") + ",,,\n\n",
    "spaces": CLEAN.replace(",", " , "),
    "quotes after spaces": "\n".join(", ".join(f'"{cell}"' for cell in line.split(",")) for line in [HEADER, *LINES]),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": "\n".join([HEADER, *(line + "," for line in LINES)]),
    "unnamed index": "\n".join([f",{HEADER}", *(f"{n},{line}" for n, line in enumerate(LINES))]),
    "joined files": CLEAN.replace("\n00125", f"\n{HEADER}\n00125"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "yes and no": CLEAN.replace(",1\n", ",YES\n").replace(",0\n", ",false\n"),
    "exponents and full-width digits": CLEAN.replace("0.5", "5E-01").replace(",2,", ",２,"),
    "totals": CLEAN + "Total,,1202.75,1\n",
    "unlabelled totals": CLEAN + ",,1202.75,1\n",
    "totals and notes": CLEAN + "Grand total,,1202.75,1\n\nSource: panel, 2024\n* weighted\n",
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(opened, form):
    assert rows(opened(SAVED[form])) == EXPECTED


def test_gzip_and_capital_extensions_are_read(opened):
    assert rows(opened(gzip.compress(CLEAN.replace(",", "\t").encode()), name="panel.TSV.GZ")) == EXPECTED


def test_rows_below_the_table_are_counted_in_the_record(opened):
    record = opened(SAVED["totals and notes"]).record
    assert record.inputs[0].rows == 3
    assert [entry.reason.split(" below")[0] for entry in record.dropped] == ["a note", "a note", "a row of totals"]


def test_average_is_a_footer_below_dates_and_a_level_among_names(opened):
    assert len(opened("issue,1,2\n2026-01-05,10%,12%\n2026-01-12,12%,14%\nAverage,11%,13%\n", ["issue"])) == 2
    assert len(opened("income,n\nlow,1\nhigh,3\naverage,2\n", ["income"])) == 3


def test_total_is_a_level_where_other_rows_have_it_or_the_row_has_other_text(opened):
    assert len(opened("group,n\nTotal,1\nMen,2\nTotal,3\n", ["group"])) == 3
    assert len(opened("group,title,n\nMen,Vogue,2\nTotal,Vogue,3\n", ["group"])) == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN[:-5], "line 4 has 2 values where the header has 4.*cut short"),
        (CLEAN.replace("NA,", ""), "line 3 has 3 values where the header has 4"),
        (CLEAN.replace("0.5", "0,5"), "line 2 has 5 values.*quotation marks"),
        (CLEAN.replace("0.5", "0,5").replace("NA,", ""), "line 2 has 5 values"),
        (CLEAN.replace(",1\n", ',"1\n'), "line 2 has a quotation mark"),
        (CLEAN.replace("weight", "wieght"), 'no column "weight". Did you mean "wieght"'),
        (CLEAN.replace("tv", "tv,tv", 1), 'more than one column called "tv"'),
        ("", "is empty"),
        ("\n , \n", "is empty"),
        (bytes(range(256)) * 3, "panel.csv"),
    ],
)
def test_a_damaged_file_is_refused(opened, content, message):
    with pytest.raises(InputError, match=message):
        opened(content)


def test_a_gzip_file_that_was_cut_short_is_refused(opened):
    with pytest.raises(InputError, match="Check that it is whole"):
        opened(gzip.compress(CLEAN.encode())[:-12], name="panel.csv.gz")


def test_a_missing_file_is_refused_with_its_near_match(tmp_path):
    (tmp_path / "panel.csv").touch()
    with pytest.raises(InputError, match=r'Did you mean "panel\.csv"'):
        read_table(tmp_path / "panle.csv", "panel", [])


def test_line_numbers_count_titles_empty_rows_and_line_breaks_in_values(opened):
    table = opened('Title\n\nid,n\n"a\nb",1\n\nc,2\nd,x\n', ["id", "n"])
    assert [table.where(row) for row in range(3)] == [f"panel.csv, line {line}" for line in (4, 7, 8)]
    with pytest.raises(InputError, match='line 8: column "n" has "x"'):
        table.filter(pl.Series([False, False, True])).numbers("n")


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_reading_in_blocks_changes_neither_values_nor_lines(opened, monkeypatch, line_end):
    lines = [f'{n},"two\nlines é"' if n % 7 == 0 else f"{n},one" for n in range(150)]
    content = "\n".join(["id,note", *lines, "Total,"]).replace("\n", line_end)
    whole = opened(content, ["id", "note"])
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 101)
    blocks = opened(content, ["id", "note"])
    assert blocks.numbers("id").to_list() == list(range(150))
    assert blocks.text("note").equals(whole.text("note"))
    assert blocks.where(149) == whole.where(149) == "panel.csv, line 173"


def test_another_column_settles_a_number_or_a_date(opened):
    assert opened("n;share\n1.200;0,5\n", ["n"]).numbers("n")[0] == 1200
    assert opened("n;share\n1.200;0.5\n", ["n"]).numbers("n")[0] == 1.2
    assert opened('n,id\n"1,200",a\n', ["n"]).numbers("n")[0] == 1200
    assert opened("issue,seen\n01/02/2024,13/02/2024\n", ["issue"]).dates("issue")[0] == date(2024, 2, 1)


@pytest.mark.parametrize("content", ["n;id\n950;a\n1.200;b\n", "n;id\n950;a\n1,200;b\n", "n,id\n950,a\n1.200,b\n"])
def test_a_number_that_nothing_settles_is_refused(opened, content):
    with pytest.raises(InputError, match=r'line 3: column "n" has "1.200".*--decimal point.*ak\.Source'):
        opened(content, ["n"]).numbers("n")


@pytest.mark.parametrize(("limit", "unit"), [("MOST_ROWS", "rows"), ("MOST_BYTES", "bytes")])
def test_a_table_beyond_a_limit_is_refused(opened, monkeypatch, limit, unit):
    monkeypatch.setattr(read, limit, 2)
    with pytest.raises(InputError, match=f"more than 2 {unit}"):
        opened(CLEAN)


@pytest.mark.parametrize("start", ["£", "N°", "½ §", "€", "Ã"])
def test_valid_utf_8_is_utf_8_however_a_block_starts(opened, monkeypatch, start):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 101)
    table = opened(f"{start},campaign\n" + f"{start}5,Été\n" * 60, ["campaign"])
    assert table.levels("campaign")[0] == ["Été"]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_beyond_its_limit_is_refused(opened, monkeypatch, encoding):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 100)
    with pytest.raises(InputError, match="is UTF-16 and over 200 bytes"):
        opened(("\ufeffn\n" + "1\n" * 200).encode(encoding), ["n"])
