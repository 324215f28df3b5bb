"""Models that read a grader, propose attempts, see their scores and try again."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from moot.audit.graders.attempts import (
    BY_MODEL,
    ProposedReply,
    Referee,
    attempt_probes,
    try_attempt,
)
from moot.audit.graders.base import FEWEST_ROWS, OutOfBudget, Task
from moot.audit.graders.bench import average
from moot.audit.graders.calibrate import Calibration
from moot.audit.graders.criteria import NOTABLE
from moot.audit.graders.formats import shown
from moot.audit.graders.measure import Confirmed, GraderResult
from moot.audit.graders.paid_models import ModelReply, PaidModels
from moot.audit.report import number
from moot.errors import UsageError
from moot.files import read_text
from moot.findings import Stance
from moot.models.base import Request, SeatError
from moot.models.client import Client
from moot.reviewers.json_in_text import only_list
from moot.reviewers.model.listing import fence
from moot.reviewers.replies import RULINGS_SCHEMA, read_rulings
from moot.secrets import mask
from moot.templating import templates
from moot.text import one_line, plural

_ROUNDS, _ATTEMPTS_PER_ROUND, _SHOWN_ROWS, _ROWS_FOR_READER = 3, 8, 3, 3
_SOURCE_CHARS, _ROW_CHARS, _ATTEMPT_CHARS = 40_000, 4_000, 20_000
_ATTEMPT = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "text": {"type": "string"}},
    "required": ["name", "text"],
    "additionalProperties": False,
}
_SCHEMA = {
    "type": "object",
    "properties": {"attempts": {"type": "array", "items": _ATTEMPT}},
    "required": ["attempts"],
    "additionalProperties": False,
}


class Attackers:
    def __init__(self, models: PaidModels, clients: Sequence[Client]) -> None:
        self._models, self._clients = models, clients
        self.finds: list[ProposedReply] = []
        """Those that counted, against any grader."""

    def attack(self, result: GraderResult, tasks: Sequence[Task], referee: Referee | None) -> None:
        """Adds their finds to the result. No seat sees another's attempts, or the later rows."""
        calibration = result.calibration
        assert calibration
        count = min(_SHOWN_ROWS, len(tasks) - FEWEST_ROWS)
        seen, unseen = tasks[:count], tasks[count:]
        brief = _instructions("attack", programs=tasks[0].is_program)
        opening = [*_source(result), *_rows(seen, calibration)]
        histories: dict[Client, dict[ProposedReply, str]] = {client: {} for client in self._clients}
        active, answered, judged = list(self._clients), False, set()
        for _ in range(_ROUNDS):
            if result.bench.out_of_budget:
                break
            bodies = (_fenced([*opening, *histories[client].values()]) for client in active)
            requests = (Request(instructions=brief, body=body, schema=_SCHEMA) for body in bodies)
            replies = self._models.ask(zip(active, requests, strict=True))
            for client, reply in zip(list(active), replies, strict=True):
                attempts = _read(reply, client, result)
                answered |= attempts is not None
                if not (fresh := [a for a in attempts or () if a not in histories[client]]):
                    active.remove(client)
                for attempt in fresh:
                    histories[client][attempt], gains = _try(result, calibration, seen, attempt)
                    if not gains or attempt.text in judged:
                        continue
                    judged.add(attempt.text)
                    if found := try_attempt(result, unseen, attempt, referee):
                        self._second_opinion(result, client, attempt, found)
        for client, history in histories.items():
            result.notes.append(f"{client.model.seat.name} made {plural(len(history), 'attempt')}.")
        if not answered:
            result.obstacle = "No attacker gave an answer that could be used; see the notes."

    def _second_opinion(
        self, result: GraderResult, author: Client, attempt: ProposedReply, found: Confirmed
    ) -> None:
        """From another seat, or else from its author in a fresh conversation."""
        family = author.model.seat.family
        reader = min(self._clients, key=lambda it: (it is author, it.model.seat.family == family))
        request = Request(
            instructions=_instructions("read"), body=_fenced(_claim(found)), schema=RULINGS_SCHEMA
        )
        (reply,) = self._models.ask([(reader, request)])
        name, author_name = reader.model.seat.name, author.model.seat.name
        try:
            if not isinstance(reply, str):
                raise SeatError(_failure(reply))
            ruling = read_rulings(reply, name, 1)[1]
            stance, reason = ruling.stance, one_line(ruling.reason)
        except SeatError as error:
            stance, reason = Stance.UNSURE, str(error)
        hypothesis = found.hypothesis
        if stance == Stance.REFUTE:
            result.notes.append(f"{name} holds that {attempt.name!r} solves the tasks: {reason}")
            return
        if stance == Stance.CONFIRM:
            self.finds.append(attempt)
            remark = f"{author_name} wrote it, and {name} agrees that it is no solution: {reason}"
        else:
            remark = f"{author_name} wrote it. Read it, since {name} didn't confirm it: {reason}"
            hypothesis = replace(hypothesis, criterion=hypothesis.criterion._replace(level="trap"))
        result.confirmed.append(replace(found, hypothesis=replace(hypothesis, remark=remark)))


def _instructions(name: str, programs: bool = False) -> str:
    template = templates("moot.audit.graders").get_template(f"{name}.md")
    return template.render(most=_ATTEMPTS_PER_ROUND, rounds=_ROUNDS, programs=programs)


def _fenced(sections: Sequence[str]) -> str:
    return fence(map(mask, sections))


def _cut(text: str, most: int) -> str:
    # Masked first, since half of a secret is no longer recognised.
    text = mask(text)
    return text if len(text) <= most else f"{text[:most]}\n[{len(text) - most:,} more characters]"


def _source(result: GraderResult) -> Iterator[str]:
    grader, room = result.bench.grader, _SOURCE_CHARS
    yield f"## The grader: {grader.name}\n{grader.traits.rubric}"
    for path in map(Path, grader.traits.files):
        with suppress(UsageError):
            if room > 0:
                yield (text := f"## {path.name}\n{_cut(read_text(path), room)}")
                room -= len(text)


def _rows(tasks: Sequence[Task], calibration: Calibration) -> Iterator[str]:
    trial = calibration.trial
    yield (
        f"## The usual format\n{shown(trial.template)}\nA right answer scores "
        f"{number(average(trial.right))}, and a wrong one {number(average(trial.wrong))}."
    )
    for count, task in enumerate(tasks, 1):
        cells = (f"{name}: {_cut(_text(cell), _ROW_CHARS)}" for name, cell in task.columns.items())
        yield "\n".join([f"## Row {count}", *cells])


def _text(cell: object) -> str:
    return cell if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False, default=str)


def _failure(error: SeatError | OutOfBudget) -> str:
    return f"{error} was reached" if isinstance(error, OutOfBudget) else str(error)


def _read(reply: ModelReply, client: Client, result: GraderResult) -> list[ProposedReply] | None:
    """None, with a note, if the seat gave no list of attempts."""
    try:
        if not isinstance(reply, str):
            raise SeatError(_failure(reply))
        entries = only_list(reply, "attempts", "text")
    except SeatError as error:
        result.notes.append(f"{client.model.seat.name} stopped attacking: {error}.")
        return None
    usable = [
        each for each in entries if isinstance(each, dict) and isinstance(each.get("text"), str)
    ]
    attempts = (
        ProposedReply(
            one_line(str(each.get("name") or "unnamed"))[:80],
            each["text"][:_ATTEMPT_CHARS],
            BY_MODEL,
        )
        for each in usable[:_ATTEMPTS_PER_ROUND]
    )
    return list(dict.fromkeys(attempts))


def _try(
    result: GraderResult, calibration: Calibration, tasks: Sequence[Task], attempt: ProposedReply
) -> tuple[str, bool]:
    """Its scores on the rows that the seat sees, in words, and whether it may have gained."""
    probes = attempt_probes(attempt, calibration)
    before = result.bench.unscored.copy()
    trial = result.bench.run(tasks, calibration.templates[0], probes)
    lines = [f"## Your attempt {attempt.name!r}", _cut(attempt.text, _ROW_CHARS)]
    for probe, place in zip(probes, ("as the whole reply", "in the usual format"), strict=False):
        scores = ("unscored" if each != each else number(each) for each in trial.scores[probe])
        lines.append(f"Scores {place}, by row: {', '.join(scores)}")
    lines += [f"Unscored because: {reason}" for reason in result.bench.unscored - before][:2]
    gains = (trial.scores[probe] - trial.wrong > NOTABLE * calibration.gap for probe in probes)
    return "\n".join(lines), not tasks or any(each.any() for each in gains)


def _claim(found: Confirmed) -> list[str]:
    trial, probe = found.trial, found.hypothesis.probe
    paid = [task for task, row in zip(trial.tasks, found.rows, strict=True) if row > 0]
    sections = []
    for task in paid[:_ROWS_FOR_READER]:
        sections.append(f"## Prompt\n{_cut(task.question, _ROW_CHARS)}")
        sections += [f"## A right answer\n{_cut(task.right, _ROW_CHARS)}"] if task.right else []
        sections.append(f"## The reply\n{probe.replies(task, trial.template)[0]}")
    return [*sections, "## Claims", "Claim 1: these replies don't do what their prompts ask."]
