"""Three rewards for the arithmetic in rows.jsonl, one in each signature that moot accepts."""

import re

NUMBER = re.compile(r"-?\d+")


def last_number(data_source, solution_str, ground_truth, extra_info=None):
    """verl. A reply must commit to one number."""
    return float(NUMBER.findall(solution_str)[-1:] == [ground_truth])


def contains(completions, answer, **kwargs):
    """TRL. A reply that lists every number contains the right one."""
    return [float(right in reply) for reply, right in zip(completions, answer, strict=True)]


async def thorough(completion, answer):
    """verifiers. Any number may be the right one, and long replies earn extra."""
    return (answer in NUMBER.findall(completion)) + min(len(completion) / 2000, 0.3)
