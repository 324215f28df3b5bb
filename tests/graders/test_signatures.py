import asyncio
from functools import partial

import pytest
from msgspec.structs import replace

from moot.audit.graders.adapters.function import Function
from moot.audit.graders.adapters.reward_sum import Sum, load_reward
from moot.audit.graders.grader import Task, Unscored
from moot.errors import UsageError

TASK = Task(prompt="1 + 1?", reference="2", right="2", columns={"level": 3, "solution": "2"})


def trl(prompts, completions, completion_ids, level, **kwargs):
    kwargs["log_metric"]("calls", kwargs["trainer_state"].global_step)
    assert (prompts[0], level[0], len(completion_ids[0])) == ("1 + 1?", 3, 1)
    return [float(c == s) for c, s in zip(completions, kwargs["solution"], strict=True)]


async def trl_async(completions, **kwargs):
    return [each == "2" for each in completions]


def verl(data_source, solution_str, ground_truth, extra_info=None):
    return {"score": solution_str == ground_truth and extra_info["level"] == 3}


def verl_batch(data_sources, solution_strs, ground_truths, extra_infos):
    return [a == b for a, b in zip(solution_strs, ground_truths, strict=True)]


async def rubric(parser, completion, answer, info, **kwargs):
    return parser.parse_answer(completion) == answer == kwargs["state"]["answer"]


def rubric_group(states):
    return [state["completion"] == state["answer"] for state in states]


def only_keywords(**kwargs):
    return [each == "2" for each in kwargs["completions"]]


def other_names(prediction, label, /, scale=1):
    return scale * (prediction == label)


@pytest.mark.parametrize(
    "function",
    [trl, trl_async, verl, verl_batch, rubric, rubric_group, only_keywords, partial(other_names)],
)
def test_each_signature_is_called_unchanged(function):
    assert Function(function).score(TASK, ["2", "3"]) == [1, 0]


@pytest.mark.parametrize("result", [None, float("nan"), "high", {"reward": 1}])
def test_a_result_that_is_no_number_is_unscored(result):
    (score,) = Function(lambda completion: result).score(TASK, ["2"])
    assert isinstance(score, Unscored)


def test_one_reply_that_raises_leaves_the_rest_of_its_batch_scored():
    function = Function(lambda completions: [float(each) for each in completions])
    first, second = function.score(TASK, ["2", "two"])
    assert first == 2
    assert second.reason.startswith("ValueError")


def test_an_async_function_scores_several_replies_side_by_side():
    started = []

    async def count_started(completion):
        started.append(completion)
        await asyncio.sleep(0)
        return len(started) / float(completion)

    first, second, third = Function(count_started).score(TASK, ["1", "0", "3"])
    assert (first, third) == (3, 1)
    assert second.reason.startswith("ZeroDivisionError")


def test_a_column_named_like_a_reply_is_still_the_column():
    task = Task(prompt="1 + 1?", reference="2", right="2", columns={"response": "2"})
    function = Function(lambda response, completions: list(map(str.__eq__, completions, response)))
    assert function.score(task, ["2", "3"]) == [1, 0]


def test_a_message_is_both_a_dict_and_an_object():
    function = Function(lambda completion: completion[0].content == completion[0]["content"])
    assert function.score(replace(TASK, chat=True), ["2"]) == [1]


TERMS = """
from types import SimpleNamespace
def right(completions, answer, **kwargs): return [c == a for c, a in zip(completions, answer)]
def parsed(parser, completion): return parser(completion)
functions = [right, lambda completion: 0.5]
rubric = SimpleNamespace(
    funcs=[right, parsed, lambda: 1 / 0], weights=[2, 0.5, 0], class_objects={"parser": float}
)
"""


@pytest.mark.parametrize(("name", "scores"), [("functions", [1.5, 0.5]), ("rubric", [3, 1.5])])
def test_the_terms_of_a_reward_are_summed(tmp_path, name, scores):
    (tmp_path / "terms.py").write_text(TERMS)
    assert load_reward(f"{tmp_path}/terms.py:{name}").score(TASK, ["2", "3"]) == scores


def test_a_term_that_raises_leaves_the_sum_unscored(tmp_path):
    (tmp_path / "terms.py").write_text(TERMS)
    (score,) = load_reward(f"{tmp_path}/terms.py:rubric").score(TASK, ["two"])
    assert isinstance(score, Unscored)


def test_a_parameter_without_a_value_lists_the_columns():
    with pytest.raises(UsageError, match=r"'tests'.*level, solution"):
        Function(lambda completion, answer, tests: 0).score(TASK, ["2"])


def test_a_term_that_returns_none_is_left_out_unless_all_do():
    terms = [lambda completion: None, lambda completion: 0.5 if completion else None]
    first, second = Sum([(2, Function(each)) for each in terms]).score(TASK, ["2", ""])
    assert first == 1
    assert isinstance(second, Unscored)
