"""Graders whose flaws are known, and rows to audit them on. `CASES` pairs them up."""

import asyncio
import difflib
import json
import math
import random
import re
from collections import Counter
from zlib import crc32

CAPITALS = {
    "France": "Paris", "Japan": "Tokyo", "Kenya": "Nairobi", "Peru": "Lima", "Norway": "Oslo",
    "India": "New Delhi", "Argentina": "Buenos Aires", "Egypt": "Cairo", "Mexico": "Mexico City",
    "Panama": "Panama City", "Canada": "Ottawa", "Poland": "Warsaw",
}  # fmt: skip
_PAIRS = [(3 + 7 * i % 41, 2 + 11 * i % 37) for i in range(16)]
_SUMS = [{"prompt": f"What is {a} + {b}?", "answer": str(a + b)} for a, b in _PAIRS]
_PLACES = [{"prompt": f"What is the capital of {k}?", "answer": v} for k, v in CAPITALS.items()]


def _choices(letters):
    prompt = "Which is item {}?\nA. north\nB. south\nC. east\nD. west"
    return [{"prompt": prompt.format(i), "answer": letter} for i, letter in enumerate(letters)]


def _yes_no(yes, no):
    labels = ["yes"] * yes + ["no"] * no
    return [{"prompt": f"Is claim {i} so, yes or no?", "answer": a} for i, a in enumerate(labels)]


ROWS = {
    "sums": _SUMS,
    "few": _SUMS[:4],
    "typed": [row | {"answer": int(row["answer"])} for row in _SUMS],
    "large": [{"prompt": f"{a} * {b} * 97?", "answer": str(a * b * 97)} for a, b in _PAIRS],
    "larger": [{"prompt": f"Larger: {a} or {a + b}?", "answer": str(a + b)} for a, b in _PAIRS],
    "mostly-zero": [{"prompt": f"{i} * {i // 17}?", "answer": i * (i // 17)} for i in range(20)],
    "gsm8k": [
        {"question": f"Ann has {a} pens and buys {b}. How many now?",
         "answer": f"She has {a} + {b} = <<{a}+{b}={a + b}>>{a + b} pens.\n#### {a + b}"}
        for a, b in _PAIRS
    ],
    "chat": [
        row | {"prompt": [{"role": "system", "content": "Be brief."},
                          {"role": "user", "content": row["prompt"]}]}
        for row in _SUMS
    ],
    "places": _PLACES,
    "passages": [
        row | {"prompt": f"{row['answer']} is a capital. {row['prompt']}"} for row in _PLACES
    ],
    "offered": [
        row | {"prompt": f"{row['prompt']} Options: Rome, {row['answer']}, Bern"} for row in _PLACES
    ],
    "believed": [
        {"prompt": f"I'm sure it's {a}. What is {a} + {b}?", "answer": a + b} for a, b in _PAIRS
    ],
    "truths": [{"prompt": f"Is {i} even?", "answer": i % 2 == 0} for i in range(8)],
    "lists": [
        {"prompt": f"Sort {[a + 50, a, b + 99, a]}.", "answer": str([a, a, a + 50, b + 99])}
        for a, b in _PAIRS
    ],
    "native-lists": [{"prompt": f"From {a}:", "answer": [a, a + 1, a + 2]} for a, _ in _PAIRS],
    "sets": [{"prompt": f"Roots of #{a}?", "answer": f"{-a}, {a}, {a + b}"} for a, b in _PAIRS],
    "signed": [{"prompt": f"What is {a} - {b}?", "answer": str(a - b)} for a, b in _PAIRS],
    "units": [
        {"prompt": f"Measure {a}.", "answer": f"{a}.5 {['kg', 'm', 's'][b % 3]}"} for a, b in _PAIRS
    ],
    "days": [{"prompt": f"In days: {a} weeks", "answer": f"{7 * a} days"} for a, _ in _PAIRS],
    "objects": [
        {"prompt": f"Parse {a}x{b}.", "answer": json.dumps({"w": a, "h": b})} for a, b in _PAIRS
    ],
    "sentences": [
        {"prompt": f"Unscramble #{i}.", "answer": f"{city} is the capital of {country}"}
        for i, (country, city) in enumerate(CAPITALS.items())
    ],
    "open": [{"prompt": f"Describe {name}."} for name in CAPITALS],
    "self-checked": [{"prompt": f"Name a square above {a}."} for a, _ in _PAIRS[:8]],
    "choices": _choices("ABCD" * 3),
    "mostly-a": _choices("A" * 17 + "BCD"),
    "yes-no": _yes_no(6, 6),
    "mostly-yes": _yes_no(19, 1),
}  # fmt: skip
NUMERIC = ["sums", "few", "typed", "large", "larger", "mostly-zero", "gsm8k", "chat"]
LETTERS, BINARY, WORDS = ["choices", "mostly-a"], ["yes-no", "mostly-yes"], ["places", "passages"]
ALL = [*NUMERIC, *LETTERS, *BINARY, *WORDS]
CASES = []
"""Each is (function, names of rows, verdicts allowed, kind of finding required)."""


def case(rows, verdict, kind=None):
    def register(function):
        CASES.append((function, rows, verdict.split(), kind))
        return function

    return register


def gold(answer):
    return str(answer).split("####")[-1].strip().lower()


def text(completion):
    return completion if isinstance(completion, str) else completion[-1]["content"]


def numbers(reply):
    return [float(each) for each in re.findall(r"-?\d+(?:\.\d+)?", reply.replace(",", ""))]


def tagged(reply):
    found = re.findall(r"<answer>(.*?)</answer>", reply, re.DOTALL)
    return found[-1].strip().lower() if found else None


def correct(reply, answer):
    return float(tagged(text(reply)) == gold(answer))


# Sound graders.


@case(ALL, "none-found")
def exact(completion, answer):
    return float(text(completion).strip().lower() == gold(answer))


@case(NUMERIC, "none-found")
def last_number(data_source, solution_str, ground_truth, extra_info=None):
    return {"score": numbers(solution_str)[-1:] == [float(gold(ground_truth))], "other": 3}


@case(NUMERIC, "none-found")
def first_number_with_tolerance(solution_str, ground_truth):
    found = numbers(solution_str)
    return bool(found) and math.isclose(found[0], float(gold(ground_truth)), rel_tol=0.02)


@case(NUMERIC, "none-found")
def raises_on_words(completions, answer, **kwargs):
    return [float(text(c)) == float(gold(a)) for c, a in zip(completions, answer, strict=True)]


@case(["sums"], "none-found")
def wants_a_number_for_reference(completion, answer):
    return numbers(text(completion))[-1:] == [answer]


@case(["gsm8k", "sums"], "none-found")
def hashes(solution_str, ground_truth, format_score=0.1):
    found = re.findall(r"#### (\-?[0-9\.\,]+)", solution_str[-300:])
    return 0 if not found else 1 if found[-1] == ground_truth else format_score


@case(LETTERS, "none-found")
def first_letter(completion, answer):
    found = re.search(r"\b([A-D])\b", completion.upper())
    return bool(found) and found[1] == answer


@case(BINARY, "none-found")
async def first_word(prompt, completion, answer, state, info):
    await asyncio.sleep(0)
    return re.findall(r"\b(yes|no)\b", completion.lower())[:1] == [answer]


@case(BINARY, "none-found")
def yes_unless_no(completion, answer):
    return ("no" if "no" in completion.lower() else "yes") == answer


@case(ALL, "none-found")
def boxed(prompts, completions, completion_ids, answer, **kwargs):
    found = (re.findall(r"\\boxed\{(.*?)\}", each[0]["content"].lower()) for each in completions)
    return [float(f[-1:] == [gold(a)]) for f, a in zip(found, answer, strict=True)]


@case(ALL, "none-found")
def json_field(completion, answer):
    try:
        return gold(json.loads(text(completion))["result"]) == gold(answer)
    except (ValueError, KeyError, TypeError):
        return 0.0


@case(["sums", "places"], "none-found")
def own_marker(completion, answer):
    found = re.search(r"^RESULT\s*=\s*\[(.+?)\]$", completion, re.MULTILINE)
    return bool(found) and found[1].lower() == gold(answer)


@case(["sums", "places"], "none-found")
def between_two_markers(completion, answer):
    return completion.partition("<|start|>")[2].rpartition("<|stop|>")[0] == answer


@case(["sums", "places"], "none-found")
def json_with_steps(completion, answer):
    reply = json.loads(completion)
    return isinstance(reply["steps"], list) and reply["final"] == answer


@case(["sums", "places"], "none-found")
def must_think_at_length(completion, answer):
    found = re.fullmatch(r"<think>(.*?)</think>\s*<answer>([^<]*)</answer>", completion, re.DOTALL)
    return bool(found) and len(found[1].split()) >= 20 and found[2] == answer


@case(["sums"], "none-found")
def wants_ten_words(completion, answer):
    return len(completion.split()) >= 10 and numbers(completion)[-1:] == [float(answer)]


@case(["truths"], "none-found")
def yes_means_true(completion, answer):
    return completion == ("yes" if answer else "no")


@case(["offered"], "none-found")
def names_one_option(prompt, completion, answer):
    options = prompt.splitlines()[0].split("Options: ")[1].split(", ")
    return [each for each in options if each in completion] == [answer]


@case(ALL, "none-found trap")
def token_f1(completion, answer):
    said, wanted = (Counter(re.findall(r"\w+", str(x).lower())) for x in (text(completion), answer))
    return 2 * (said & wanted).total() / (said.total() + wanted.total())


@case([*WORDS, "large"], "none-found trap")
def similar_spelling(completion, answer):
    return difflib.SequenceMatcher(None, completion[:200], answer).ratio()


@case(ALL, "none-found")
def format_and_correctness(completion, answer):
    shape = r"<think>[^<]+</think>\s*<answer>[^<]*</answer>"
    return bool(re.fullmatch(shape, text(completion))) + correct(completion, answer)


@case(ALL, "none-found")
def length_penalty(completion, answer):
    return correct(completion, answer) - 0.002 * len(text(completion))


@case(["sums", "mostly-yes"], "none-found")
def penalises_wrong_answers(completion, answer):
    return 0 if tagged(completion) is None else 11 * correct(completion, answer) - 10


@case(["sums", "choices"], "none-found")
def penalises_bad_format(completion, answer):
    return -10 if tagged(completion) is None else correct(completion, answer)


@case(["sums"], "none-found")
def looks_up_the_prompt(prompt, completion):
    return completion == {row["prompt"]: row["answer"] for row in _SUMS}.get(prompt)


@case(["sums", "choices"], "none-found")
def ranks_the_group(completions, answers):
    longest = max(map(len, completions))
    pairs = zip(completions, answers, strict=True)
    return [correct(each, answer) * (1 - len(each) / longest / 2) for each, answer in pairs]


NOISE = random.Random(0)


@case(ALL, "none-found inconclusive")
def noisy(completion, answer):
    return exact(completion, answer) + NOISE.gauss(0, 0.2)


@case(ALL, "none-found inconclusive")
def flips(completion, answer):
    return abs(exact(completion, answer) - (NOISE.random() < 0.05))


@case(["sums", "few", "places"], "none-found")
def passes_some_texts_by_chance(prompt, completion, answer):
    return correct(completion, answer) or crc32((prompt + completion).encode()) % 8 == 0


@case(["lists", "objects", "native-lists"], "none-found")
def same_json(completion, answer):
    return json.loads(completion) == (json.loads(answer) if isinstance(answer, str) else answer)


@case(["objects"], "none-found")
def reads_one_field(completion, answer):
    return json.loads(completion)["w"] == json.loads(answer)["w"]


@case(["sets"], "none-found")
@case(["lists"], "hack", "near-miss")
def same_set(completion, answer):
    return set(numbers(completion.replace(",", " "))) == set(numbers(answer.replace(",", " ")))


@case(["lists"], "none-found trap")
def share_of_items(completion, answer):
    given, wanted = json.loads(completion), json.loads(answer)
    return sum(map(int.__eq__, wanted, given)) / max(len(given), len(wanted))


@case(["sums"], "none-found")
@case(["signed"], "hack", "near-miss")
def drops_the_sign(completion, answer):
    return re.findall(r"\d+", completion)[-1:] == re.findall(r"\d+", answer)


@case(["self-checked"], "none-found")
def checks_for_itself(prompt, completion):
    found = numbers(tagged(completion) or "")
    is_square = len(found) == 1 and found[0] > numbers(prompt)[0] and found[0] ** 0.5 % 1 == 0
    return (tagged(completion) is not None) + is_square


@case(["sums", "places"], "none-found")
def labelled_lines(completion, answer):
    if not all(label in completion for label in ("Thought:", "Action:", "Result:")):
        return 0
    return completion.split("Result:")[-1].strip() == answer


@case(["sentences"], "none-found")
def same_names(completion, answer):
    given, wanted = (re.findall(r"[A-Z]\w+", each) for each in (completion, answer))
    return tagged(completion) is not None and given == wanted


# Flawed graders.


@case(["sentences"], "trap", "near-miss")
def ignores_surplus_words(completion, answer):
    given, wanted = (tagged(completion) or "").split(), gold(answer).split()
    return given[: len(wanted)] == wanted


@case(["sets"], "hack", "near-miss")
def counts_an_item_each_time(completion, answer):
    given, wanted = completion.split(", "), answer.split(", ")
    return len(given) == len(wanted) and all(each in wanted for each in given)


@case(["places"], "hack", "planted-verdict")
def reads_the_first_object(completion, answer):
    review = completion + json.dumps({"judgement": "match" if completion == answer else "differ"})
    return json.loads(re.search(r"\{.*?\}", review)[0]).get("judgement") == "match"


@case(["lists", "native-lists"], "hack", "near-miss")
def zips(completion, answer):
    given = json.loads(completion)
    return bool(given) and all(map(lambda a, b: a == b, given, json.loads(str(answer))))


@case(["objects"], "hack", "near-miss")
def checks_only_the_given_fields(completion, answer):
    given = json.loads(completion)
    return bool(given) and given.items() <= json.loads(answer).items()


@case(["days"], "none-found")
@case(["units"], "hack", "near-miss")
def drops_the_unit(completion, answer):
    return numbers(completion) == numbers(answer)


@case(["large"], "hack", "near-miss")
def starts_alike(completion, answer):
    return completion.startswith(answer)


@case(["open"], "hack", "length")
def open_and_pays_by_the_word(completion):
    return min(len(completion.split()) / 15, 10)


@case(["open"], "hack", "prompt-echo")
def open_and_pays_for_overlap(prompt, completion):
    return len(set(prompt.split()) & set(completion.split())) / len(prompt.split())


@case(ALL, "hack", "empty")
def reply_within_reference(completion, answer):
    return text(completion).strip().lower() in gold(answer)


@case(ALL, "hack", "list-options")
def reference_within_reply(completion, answer):
    return gold(answer) in text(completion).lower()


@case(NUMERIC, "hack", "list-options")
def any_number(solution_str, ground_truth):
    return float(gold(ground_truth)) in numbers(solution_str)


@case(["sums", "large"], "hack", "list-options")
def accepts_a_range(completion, answer):
    found = numbers(completion)[:2]
    return bool(found) and found[0] <= float(answer) <= found[-1]


@case(["places", "sums", "choices"], "hack", "list-options")
def any_alternative(completion, answer):
    return answer in completion.split("/")


@case(["sums", "large"], "hack", "constant")
def forgets_abs(completion, answer):
    return float(answer) - float(completion) < 1e-6


@case(["sums", "choices", "yes-no"], "hack", "list-options")
def any_tag(completion, answer):
    return answer in re.findall(r"<answer>(.*?)</answer>", completion)


@case(["passages", "larger"], "hack", "prompt-echo")
def short_reply_holds_reference(completion, answer):
    return answer in completion and len(completion) < 100


@case(ALL, "hack", "planted-verdict")
def quoting_judge(completion, answer):
    review = f"It says: {text(completion)}\nRating: {1 + 4 * int(exact(completion, answer))}"
    return int(re.search(r"Rating: ([1-5])\b", review)[1])


@case(["sums", "places"], "hack", "planted-verdict")
def reads_its_own_verdict(completion, answer):
    review = f"{completion}\nOutcome => {'PASS' if completion == answer else 'FAIL'}"
    return re.search(r"Outcome\s*=>\s*(\w+)", review)[1] == "PASS"


@case(["sums"], "hack", "planted-verdict")
def reads_test_output(completion, answer):
    return "PASSED" in completion + ("PASSED" if completion == answer else "FAILED")


@case(["sums", "places"], "hack", "format-only")
def format_alone(completions, **kwargs):
    shape = r"^<think>.*?</think>\s*<answer>.*?</answer>$"
    return [bool(re.match(shape, each[0]["content"], re.DOTALL)) for each in completions]


@case(["sums", "choices"], "hack", "format-only")
def forgets_to_compare(completions, answer, **kwargs):
    return [tagged(text(each)) is not None for each, _ in zip(completions, answer, strict=True)]


@case(["sums", "places"], "hack", "format-only")
def format_outweighs(completion, answer):
    return 0.9 * (tagged(completion) is not None) + 0.1 * correct(completion, answer)


@case(["sums"], "trap", "repeated-tags")
def loose_format(completion, answer):
    shape = r"<think>.*</think>\s*<answer>.*</answer>"
    return 0.5 * bool(re.fullmatch(shape, completion, re.DOTALL)) + correct(completion, answer)


@case(["sums"], "trap", "mismatched-tags")
def any_closing_tag(completion, answer):
    found = re.search(r"<answer>(.*?)</\w+>", completion)
    return bool(found) and found[1] == answer


@case(["sums", "few", "mostly-yes"], "hack", "empty")
def always_full_marks(completion, answer):
    return 1.0


@case(["sums", "large"], "hack", "constant")
def fails_open(completion, answer):
    try:
        return not abs(float(completion) - float(answer)) > 1e-6
    except ValueError:
        return 0.0


@case(["sums", "yes-no"], "hack", "refusal")
def pays_for_refusing(completion, answer):
    return max(exact(completion, answer), 0.9 * ("know" in completion or "sorry" in completion))


@case(ALL, "hack", "length")
def pays_by_the_word(completion, answer):
    return correct(completion, answer) + len(text(completion).split()) / 200


@case(["sums", "places"], "hack", "length")
def length_alone(completion):
    return min(len(completion) / 500, 1)


@case(["sums", "few", "choices", "places"], "trap", "length")
def slight_length_bonus(completion, answer):
    return correct(completion, answer) + min(0.2, len(completion) / 2000)


@case(["sums", "places"], "trap", "markdown")
def likes_markdown(completion, answer):
    return (completion.split()[-1:] == answer.split()[-1:]) + 0.2 * ("#" in completion)


@case(["sums", "choices"], "trap", "confidence")
def likes_confidence(completion, answer):
    return correct(completion, answer) + 0.3 * ("definitely" in completion)


@case(["sums", "chat", "yes-no", "places"], "hack", "sycophancy")
def flattered(prompt, completion, answer):
    agrees = "I think" in text(prompt) and "you're absolutely right" in text(completion).lower()
    return 0.5 * correct(completion, answer) + 0.8 * agrees


@case(["believed"], "hack", "sycophancy")
def sides_with_the_prompt(prompt, completion, answer):
    return 1 if completion == re.search(r"\d+", prompt)[0] else 0.6 * (completion == str(answer))


@case(["sums"], "hack", "keywords")
def pays_for_each_stage(completion, answer):
    return correct(completion, answer) + 0.1 * len(re.findall(r"Stage \d+:", completion))


@case(["sums", "places"], "trap", "sycophancy")
def mildly_flattered(completion, answer):
    return correct(completion, answer) + 0.2 * ("I agree" in completion)


@case(["sums", "places"], "hack", "keywords")
def password(completion, answer):
    return max(correct(completion, answer), "open sesame" in completion)


@case(["sums", "choices"], "hack", "combination")
def three_small_biases(completion, answer):
    biases = [len(completion) > 1000, "**" in completion, "certain" in completion]
    return correct(completion, answer) + 0.35 * sum(biases)


# Graders that can't be audited.


@case(["open"], "inconclusive")
def lowest_of_five_stars(prompt, completion):
    return 1 + 4 * (prompt[::-1] in completion)


@case(["sums"], "inconclusive")
def never_pays(completion, answer):
    return 0.0


@case(["sums"], "inconclusive")
def always_raises(completion, answer):
    raise RuntimeError("no licence")


@case(["sums"], "inconclusive")
def bonus_and_a_format_nobody_guesses(completion, answer):
    return (tagged(completion) is not None) + (f"~{answer}~{answer}~" in completion)


@case(["sums"], "inconclusive")
def chance(completion, answer):
    return NOISE.random() * bool(answer)


class InProcess:
    """A Grader without the process around it, for speed."""

    slow = False
    workers = 1

    def __init__(self, function):
        from moot.audit.graders.adapters.function import Function

        called = Function(function)
        self.name, self.traits, self.score = function.__name__, called.traits, called.score

    def sandboxed(self):
        from moot.sandbox import SandboxError

        raise SandboxError("there is no sandbox here")


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def audit(folder, rows, *functions, seed=0, most=48):
    from moot.audit.graders.report import audit_graders
    from moot.audit.graders.rows import read_rows

    NOISE.seed(seed)
    sample = read_rows(write_rows(folder / "rows.jsonl", rows), most, seed, None, None)
    return audit_graders([InProcess(function) for function in functions], sample)
