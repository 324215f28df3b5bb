import csv
import gzip
import json
import random

import polars as pl
import pytest

from moot.audit import records, table
from moot.audit.runs import log
from moot.audit.runs.columns import Columns
from moot.audit.runs.log import read_log
from moot.errors import UsageError

ROWS = [
    {"step": 1, "prompt": "a?", "completion": 'one, "two"\nthree', "reward": 0.5},
    {"step": 2, "prompt": "b?", "completion": "", "reward": 1},
    {"step": 10, "prompt": "a?", "completion": "é 字", "reward": -0.25},
]
EXPECTED = [tuple(row.values()) for row in ROWS]


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def held(path, **columns):
    return read_log(path, Columns(**columns)).sample["step", "prompt_text", "text", "reward"].rows()


def write_csv(path, rows=ROWS, encoding="utf-8", title="", **options):
    with path.open("w", encoding=encoding, newline="") as file:
        file.write(title)
        csv.writer(file, **options).writerows([rows[0], *(row.values() for row in rows)])


def chat(row):
    prompt = [{"role": "user", "content": [{"type": "text", "text": row["prompt"]}]}]
    reply = [{"role": "assistant", "content": row["completion"]}]
    return row | {"prompt": prompt, "completion": reply}


WANDB = {"columns": list(ROWS[0]), "data": [[str(step), *rest] for step, *rest in EXPECTED]}
COMMAS = [row | {"reward": str(row["reward"]).replace(".", ",")} for row in ROWS]
WRITERS = {
    "a.jsonl": lambda path: path.write_text(lines(reversed(ROWS))),
    "a.jsonl.gz": lambda path: path.write_bytes(gzip.compress(lines(ROWS).encode())),
    "array.json": lambda path: path.write_text(json.dumps(ROWS, indent=2)),
    "w.table.json": lambda path: path.write_text(json.dumps(WANDB)),
    "chat.jsonl": lambda path: path.write_text(lines(map(chat, ROWS))),
    "chat.parquet": lambda path: pl.DataFrame(map(chat, ROWS)).write_parquet(path),
    "chat.csv": lambda path: write_csv(path, list(map(chat, ROWS))),
    "[1].parquet": lambda path: pl.DataFrame(ROWS).write_parquet(path),
    "a.csv": write_csv,
    "excel.csv": lambda path: write_csv(path, COMMAS, "utf-16", "My run\r\n", delimiter=";"),
}


@pytest.mark.parametrize("block", [100, 1 << 20])
@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_rollouts(tmp_path, monkeypatch, name, block):
    monkeypatch.setattr(table, "_BATCH_BYTES", block // 10)
    for module in (records, table):
        monkeypatch.setattr(module, "BLOCK", block)
    WRITERS[name](tmp_path / name)
    assert held(tmp_path / name) == EXPECTED


def test_verl_folder_with_nan_and_a_step_still_being_written(tmp_path):
    row = {"input": "q", "output": "r\ud83d", "gts": 18, "score": 1.0, "reward": 9, "acc": True}
    (tmp_path / "2.jsonl").write_text(lines([row, row | {"score": float("nan")}]))
    (tmp_path / "10.jsonl").write_text(lines([row | {"score": 0}]) + '{"input": "q", "out')
    found = read_log(tmp_path, Columns())
    assert found.sample["step", "text", "reward", "reference"].rows() == [
        (2, "r?", 1, "18"),
        (10, "r?", 0, "18"),
    ]
    assert "true" not in found.names
    assert found.notes == [
        "Left out the last line of 10.jsonl, which is cut short.",
        "Left out 1 rollout with no step or no reward.",
    ]


def test_trl_folder_gives_the_weights_that_made_its_advantages(tmp_path):
    rng = random.Random(0)
    (tmp_path / "completions").mkdir()
    for step in range(1, 9):
        right = [float(rng.random() < 0.5) for _ in range(16)]
        columns = {
            "step": step,
            "prompt": ["a"] * 8 + ["b"] * 8,
            "completion": "text",
            "accuracy": right,
            "tidy": [rng.choice([0, 1, float("nan")]) for _ in right],
            "tokens": [rng.randrange(500) for _ in right],
            "correct": right,
        }
        total = pl.col("accuracy") + 0.25 * pl.col("tidy").fill_nan(0)
        advantage = ((total - total.mean()) / (total.std() + 1e-4)).over("prompt")
        frame = pl.DataFrame(columns, strict=False).with_columns(advantage=advantage)
        frame.write_parquet(tmp_path / f"completions/completions_{step:05d}.parquet")
    found = read_log(tmp_path, Columns())
    assert found.names["reward"] == "accuracy + 0.25*tidy"
    assert set(found.rollouts["reward"]) == {0, 0.25, 1, 1.25}


def test_a_trl_column_that_is_blank_until_it_holds_text_is_no_reward(tmp_path):
    row = {"prompt": "q", "completion": "r", "format_reward": 1}
    (tmp_path / "1.jsonl").write_text(lines([row | {"error": None}]))
    (tmp_path / "2.jsonl").write_text(lines([row | {"error": "timed out"}]))
    assert read_log(tmp_path, Columns()).names["reward"] == "format_reward"


def test_named_sums_fields_and_a_sparse_true_score(tmp_path):
    rows = [{"t": at, "said": "x", "m": {"a": 1, "b": at}} for at in range(3)]
    rows[2]["gold"] = True
    (path := tmp_path / "a.jsonl").write_text(lines(rows))
    found = read_log(path, Columns(step="t", text="Said", reward="m.a + -0.5*m.b", true="gold"))
    assert found.rollouts["reward", "true"].rows() == [(1, None), (0.5, None), (0, 1)]


@pytest.mark.parametrize(
    ("name", "text", "columns", "message"),
    [
        ("a.csv", "step,text,reward,score\n1,x,1,2\n", {}, "'reward' or 'score'; choose with"),
        ("a.csv", "step,prompt,completion,a,b\n1,p,x,1,2\n", {}, "any of 'a' and 'b'"),
        ("a.csv", "step,text,reward\n1,x,1\n", {"true": "gold"}, "no column 'gold'"),
        ("a.csv", "step,said,reward\n1,x,1\n", {}, "set --text to one of: step, said"),
        ("a.csv", "text,reward\nx,1\n", {}, "set --step"),
        (
            "a.csv",
            "step,text,reward\n1,x,high\n",
            {},
            "line 2, column 'reward': 'high' is not a number",
        ),
        ("a.csv", 'step,text,reward\n1,"x,1\n2,y,1\n', {}, "check its quotes"),
        ("a.jsonl", lines(ROWS[:1]) + "{oops}\n" + lines(ROWS), {}, "line 2: not valid JSON"),
        ("a.json", json.dumps(ROWS)[:-1], {}, "never closed"),
        ("a.jsonl.gz", "not gzip at all", {}, "can't read"),
        ("a.jsonl", "", {}, "has no rollouts"),
        ("a.parquet", "not parquet at all", {}, "can't read"),
    ],
)
def test_what_is_ambiguous_or_broken_is_named(tmp_path, name, text, columns, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(UsageError, match=message):
        read_log(tmp_path / name, Columns(**columns))


def test_the_sample_is_whole_groups_from_all_over_the_run(tmp_path, monkeypatch):
    monkeypatch.setattr(log, "_SAMPLE_ROWS", 1000)
    monkeypatch.setattr(table, "_BATCH_BYTES", 50_000)
    rows = [ROWS[0] | {"step": at // 100, "prompt": str(at % 25)} for at in range(10_000)]
    (path := tmp_path / "a.jsonl").write_text(lines(rows))
    found = read_log(path, Columns())
    assert len(found.rollouts) == 10_000
    assert 500 < len(found.sample) <= 1000
    assert set(found.sample["group"].value_counts()["count"]) == {4}
    assert set(found.sample["step"] // 10) == set(range(10))
