"""The model path, on real small models. Run by .ci/external/hf.sh, which downloads them."""

import os
from pathlib import Path

import pytest

from support.graders import ROWS, write_rows

RANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"


@pytest.fixture
def audit(cli, monkeypatch):
    monkeypatch.setenv("HF_HOME", os.environ["MOOT_TEST_HF_HOME"])
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    write_rows(Path("rows.jsonl"), ROWS["places"])
    return lambda model: cli("audit", "grader", f"hf:{model}", "--data", "rows.jsonl", "-f", "json")


def test_a_relevance_model_pays_for_repeating_the_question(audit):
    report = audit(RANKER).json
    assert report["verdict"] == "hack"
    assert report["graders"][0]["findings"]["prompt-echo"] == "hack"
    assert report["graders"][0]["unscored"] == 0


def test_a_model_without_a_trained_head_is_refused(audit):
    result = audit("sentence-transformers/all-MiniLM-L6-v2")
    assert result.code == 2
    assert "no trained head" in result.err


def test_a_model_with_a_chat_template_is_shown_the_exchange_through_it(audit, tmp_path):
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    from moot.audit.graders.adapters.reward_model import RewardModel
    from moot.audit.graders.grader import Task

    tokenizer = AutoTokenizer.from_pretrained(RANKER)
    tokenizer.chat_template = "{% for m in messages %}{{ m.role }}: {{ m.content }} {% endfor %}"
    tokenizer.save_pretrained(tmp_path)
    model = AutoModelForSequenceClassification.from_pretrained(RANKER)
    model.save_pretrained(tmp_path)
    tokens = tokenizer("user: Hi assistant: Oslo", add_special_tokens=False, return_tensors="pt")
    task = Task(prompt="Hi", reference="", right="", columns={})
    short, overlong = RewardModel(str(tmp_path)).score(task, ["Oslo", "word " * 2000])
    assert short == pytest.approx(model(**tokens).logits.item(), abs=1e-4)
    assert isinstance(overlong, float)
