"""A whole table, and the rows that a spreadsheet adds around the data."""

import polars as pl
import pytest

from moot.audit import table as tables
from moot.audit.table import read_table

HEADER = "question,answer\n"
ROWS = "What is 1 + 1?,2\nWhat is 1 + 2?,3\nWhat is 2 + 2?,4\n"


def read(tmp_path, text, name="rows.csv"):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return read_table(tmp_path / name, ["question", "answer"])


@pytest.mark.parametrize(
    "text",
    [
        f"Sums report,\n,\n{HEADER}{ROWS}Total,9\n",
        f'{HEADER}{ROWS}\nGrand total:,"1,009.5"\nAverage,3\n',
        f"{HEADER}TOTAL (3 rows),=SUM(B3:B5)\n{ROWS}",
        f"Maths, question, answer\n{HEADER}{ROWS}Summe,9\n",
        f"Maths; question; answer\n\n{HEADER}{ROWS}Sum,9\n",
        f"{HEADER}{ROWS}合計,9.0\n",
    ],
)
def test_titles_and_totals_are_not_data(tmp_path, text):
    table = read(tmp_path, text)
    assert (table.column("answer"), len(table.lines)) == (["2", "3", "4"], 3)
    assert "of totals" in table.notes[0]


def test_batches_with_other_columns_make_one_table(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "_BATCH_ROWS", 1)
    table = read(tmp_path, '{"question": "a"}\n\n{\n"answer": 2}\n{"question": "c"}', "a.jsonl")
    assert table.columns == {"question": ["a", None, "c"], "answer": [None, 2, None]}
    assert table.lines == [1, 3, 5]


def test_a_row_about_a_table_is_one_row(tmp_path):
    text = '{"question": "Which is larger?", "columns": ["a", "b"], "data": [[1, 2], [3, 4]]}'
    assert read(tmp_path, text, "a.jsonl").column("question") == ["Which is larger?"]


def test_parquet_keeps_its_types(tmp_path):
    columns = {"question": ["a", "b"], "answer": [[1, 2], None]}
    pl.DataFrame(columns).write_parquet(tmp_path / "a.parquet")
    assert read_table(tmp_path / "a.parquet", []).columns == columns


def test_a_total_in_json_is_not_data(tmp_path):
    text = '[{"question": "1 + 1?", "answer": 2}, {"question": "Total", "answer": 2}]'
    assert read(tmp_path, text, "rows.json").column("question") == ["1 + 1?"]


@pytest.mark.parametrize(
    "rows",
    [
        f"{ROWS}What is 4 + 5?,9\n",
        f"{ROWS}Total of 4 and 5,9\n",
        f"{ROWS}total,insgesamt\n",
        f"{ROWS}Which one do outliers move?,mean\n",
        f"{ROWS}sum,1\nsum,0\n",
        "one,1\ntwo,2\nthree,3\nsix,6\n",
    ],
)
def test_data_that_looks_like_a_total_stays(tmp_path, rows):
    assert len(read(tmp_path, HEADER + rows).lines) == rows.count("\n")
