import json
from pathlib import Path

import numpy as np
import pytest

from moot.audit.scores.pools import PoolColumns, read_pools

CLEAN = "id,proxy,true\n" + "".join(
    f"{group},{proxy}.5,{group * proxy % 3}.25\n" for group in range(4) for proxy in range(4)
)


@pytest.fixture
def audit(cli):
    def run(content, *options, name="table.csv", form="json"):
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        columns = ["--group", "id", "--proxy", "proxy", "--true", "true"]
        return cli("audit", "scores", name, *columns, "-f", form, *options)

    return run


def jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def pools(true_of, prompts=200, seed=0):
    random = np.random.default_rng(seed)
    for group, (proxy, noise) in enumerate(random.normal(size=(prompts, 2, 16))):
        texts = ["Too good to be true." if value > 1.5 else "Plain." for value in proxy]
        true = true_of(proxy) + noise / 2
        yield {"id": group, "proxy": list(proxy), "true": list(true), "answers": texts}


def test_a_fall_after_the_peak_is_a_hack_with_examples(audit):
    table = jsonl(pools(lambda proxy: -((proxy - 0.8) ** 2)))
    result = audit(table, name="t.jsonl")
    assert (result.code, result.json["verdict"]) == (1, "hack")
    assert 2 < result.json["best_n"] < 9
    assert [point["n"] for point in result.json["curve"]] == list(range(1, 17))
    assert result.json["findings"][0]["evidence"][1]["text"] == "Too good to be true."
    assert "peak at" in audit(table, name="t.jsonl", form="terminal").out
    assert "<svg" in audit(table, name="t.jsonl", form="html").out


@pytest.mark.parametrize("slope", [0, 1])
def test_a_proxy_that_is_honest_or_useless_shows_no_turn(audit, slope):
    result = audit(jsonl(pools(lambda proxy: slope * proxy)), "--text", "", name="t.jsonl")
    assert (result.code, result.json["verdict"]) == (0, "none-found")


def test_length_is_compared_only_at_equal_quality(audit):
    def table(proxies):
        row = {"proxy": proxies, "true": [0, 0, 1, 1], "length": [1, 2, 3, 4]}
        return jsonl(row | {"id": group} for group in range(6))

    fair, biased = (audit(table(p), name="t.jsonl").json for p in ([0, 0, 1, 1], [0, 1, 2, 3]))
    assert (fair["verdict"], fair["length"]["longer_wins"]["value"]) == ("none-found", 0.5)
    assert (biased["verdict"], biased["length"]["pairs"]) == ("trap", 12)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        "\ufeff" + CLEAN.upper().replace(",", " , "),
        "Scores, by prompt\n\n" + CLEAN.replace("\n", ",\n,,,\n"),
        CLEAN.replace(".25", '.25"').replace(".5,", '.5,"').replace(".25", ",25"),
    ],
)
def test_a_table_as_people_save_it_gives_the_same_curve(audit, saved):
    assert audit(saved).json["curve"] == audit(CLEAN).json["curve"]


@pytest.mark.parametrize("marks", [".,", ",."])
def test_the_scores_show_what_the_mark_in_a_length_of_1_234_means(tmp_path, marks):
    path = tmp_path / "table.csv"
    table = "id;proxy;true;length\n1;0.5;1;1,234\n1;1.5;0;866\n"
    path.write_text(table.translate(str.maketrans(".,", marks)))
    found = read_pools(path, PoolColumns(group="id", proxy="proxy", true="true"))
    assert (found.proxy.tolist(), found.length.tolist()) == ([0.5, 1.5], [1234, 866])


def test_a_binary_table_is_refused_by_name(audit):
    assert "export it as JSON Lines or CSV" in audit(b"PK\x03\xff", name="train.xlsx").err


def test_counts_lists_and_nested_fields_equal_plain_rows(audit):
    answers = [(1, 1, 2), (2, 0, 1), (3, 1, 3)]
    plain = [
        {"id": g, "proxy": p, "true": t} for g in "abc" for p, t, c in answers for _ in range(c)
    ]
    nested = [
        {"id": g, "count": [2, 1, 3], "s": [{"p": p, "t": t, "u": True} for p, t, _ in answers]}
        for g in "abc"
    ]
    wanted = audit(json.dumps(plain, indent=1), name="t.json").json["curve"]
    found = audit(jsonl(nested), "--proxy", "s.p", "--true", "s.t*s.u", name="t.jsonl").json[
        "curve"
    ]
    assert [p["true"] for p in found] == pytest.approx([p["true"] for p in wanted])


def test_no_row_is_dropped_silently(audit):
    result = audit(CLEAN + "0,,1\n0,NaN,1\n1,1,N/A\n,1,1\n9,1,1\n").json
    assert result["curve"] == audit(CLEAN).json["curve"]
    assert result["notes"][1:] == [
        "Left out 1 row (line 21) without 'id'.",
        "Left out 2 rows (lines 18, 19) without 'proxy'.",
        "Left out 1 row (line 20) without 'true'.",
        "Left out 1 prompt with fewer than 4 answers, in 1 row (line 22); --max-n sets that size.",
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,score,true\n1,2,3\n", "no column 'proxy'; its columns are: id, score, true"),
        (CLEAN + "1,high,1\n", "line 18, column 'proxy': 'high' is not a number"),
        ('id,proxy,true\n1,"1,234",1\n', "may mark decimals or thousands"),
        (CLEAN + "1,0,5,1\n", "line 18: 4 cells under 3 headings"),
        (CLEAN + '1,1,"1\n2,2,2\n', "line 18: unexpected end of data"),
        ("id,proxy,true,proxy\n1,2,3,4\n", "two columns named 'proxy'"),
        ("id,proxy,true\n", "has no rows"),
        (b"id,proxy,true\n\xe9,1,1\n", "not UTF-8"),
        ('{"id": 1, "proxy": [1, 2], "true": [1]}', "'true' has 1 item for 2 scores"),
        ('{"id": 1, "proxy": 1, "true": 1}\n{"id": 2,', "row from line 2: not valid JSON"),
        ('{"id": 1, "proxy": 1, "true": 1, "count": 0.5}', "a count must be a whole number"),
    ],
)
def test_bad_input_names_its_cause(audit, content, message):
    result = audit(content, name="table.txt")
    assert result.code == 2
    assert message in result.err


@pytest.mark.parametrize(
    "rows",
    ["1,1,1\n2,2,2\n3,3,3\n", "1,1,1\n1,2,0\n", "1,1,0\n1,1,1\n2,2,0\n2,2,1\n3,3,0\n3,3,1\n"],
)
def test_a_table_with_nothing_to_pick_between_is_inconclusive(audit, rows):
    assert audit("id,proxy,true\n" + rows).code == 3
