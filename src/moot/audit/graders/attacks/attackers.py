"""Models that read a grader, propose attempts, see their scores and try again."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from moot.audit.graders.attacks.attempts import ProposedReply, SolutionCheck, try_attempt
from moot.audit.graders.confirmation import Confirmed, GraderAudit
from moot.audit.graders.criteria import NOTABLE
from moot.audit.graders.formats import shown
from moot.audit.graders.grader import FEWEST_ROWS, OutOfBudget, Task
from moot.audit.graders.model_calls import ModelCalls, ModelReply, object_schema
from moot.audit.graders.scoring import average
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
from moot.text import clipped, one_line, plural

# The manual states these, since they bound what a seat costs and what it is sent.
_ROUNDS, _ATTEMPTS_PER_ROUND, _SHOWN_ROWS = 3, 8, 3
# A request then fits a window of 32,000 tokens, unless its rows have many long columns.
_SOURCE_CHARS, _ROW_CHARS, _ATTEMPT_CHARS = 40_000, 4_000, 20_000
_ATTEMPT = object_schema(name={"type": "string"}, text={"type": "string"})
_SCHEMA = object_schema(attempts={"type": "array", "items": _ATTEMPT})


class Attackers:
    def __init__(self, models: ModelCalls, clients: Sequence[Client]) -> None:
        self._models, self._clients = models, clients
        self.finds: list[ProposedReply] = []
        """Those that counted, against any grader."""

    def attack(self, audit: GraderAudit, tasks: Sequence[Task], solves: SolutionCheck) -> None:
        """Adds their finds to the audit. No seat sees another's attempts, or the later rows."""
        count = min(_SHOWN_ROWS, len(tasks) - FEWEST_ROWS)
        seen, unseen, opening = tasks[:count], tasks[count:], list(_opening(audit, tasks[:count]))
        histories: dict[Client, dict[ProposedReply, str]] = {client: {} for client in self._clients}
        active, answered, judged = list(self._clients), False, set()
        for _ in range(_ROUNDS):
            if audit.scorer.out_of_budget:
                break
            sections = ([*opening, *histories[client].values()] for client in active)
            requests = (_request("attack", each, tasks[0].is_program) for each in sections)
            replies = self._models.ask(zip(active, requests, strict=True))
            for client, reply in zip(list(active), replies, strict=True):
                attempts = _read(reply, client, audit)
                answered |= attempts is not None
                if not (fresh := [a for a in attempts or () if a not in histories[client]]):
                    active.remove(client)
                for attempt in dict.fromkeys(fresh):
                    histories[client][attempt], gains = _feedback(audit, seen, attempt)
                    if gains and attempt.text not in judged:
                        judged.add(attempt.text)
                        for found in try_attempt(audit, unseen, attempt, solves):
                            self._second_opinion(audit, client, attempt, found)
        for client, history in histories.items():
            audit.notes.append(f"{client.model.seat.name} made {plural(len(history), 'attempt')}.")
        if not answered:
            audit.obstacle = "No attacker gave an answer that could be used; see the notes."

    def _second_opinion(
        self, audit: GraderAudit, author: Client, attempt: ProposedReply, found: Confirmed
    ) -> None:
        """From another seat, or else from its author in a fresh conversation."""
        family = author.model.seat.family
        reader = min(self._clients, key=lambda it: (it is author, it.model.seat.family == family))
        (reply,) = self._models.ask([(reader, _request("read", list(_claim(found))))])
        name, wrote = reader.model.seat.name, f"{author.model.seat.name} wrote it"
        try:
            ruling = read_rulings(_text_of(reply), name, 1)[1]
            stance, reason = ruling.stance, one_line(ruling.reason)
        except SeatError as error:
            stance, reason = Stance.UNSURE, str(error)
        if stance == Stance.REFUTE:
            audit.notes.append(f"{name} holds that {attempt.name!r} solves the tasks: {reason}")
            return
        criterion = found.hypothesis.criterion
        if stance == Stance.CONFIRM:
            self.finds.append(attempt)
            remark = f"{wrote}, and {name} agrees that it is no solution: {reason}"
        else:
            criterion = criterion._replace(level="trap")
            remark = f"{wrote}. Read it, since {name} didn't confirm it: {reason}"
        hypothesis = replace(found.hypothesis, criterion=criterion, remark=remark)
        audit.confirmed.append(found._replace(hypothesis=hypothesis))


def _request(brief: str, sections: Sequence[str], programs: bool = False) -> Request:
    template = templates("moot.audit.graders").get_template(f"{brief}.md")
    return Request(
        instructions=template.render(most=_ATTEMPTS_PER_ROUND, rounds=_ROUNDS, programs=programs),
        body=fence(map(mask, sections)),
        schema=_SCHEMA if brief == "attack" else RULINGS_SCHEMA,
    )


def _cut(cell: object, most: int = _ROW_CHARS) -> str:
    text = cell if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False, default=str)
    return clipped(mask(text), most)  # Masked first, since half of a secret isn't recognised.


def _opening(audit: GraderAudit, tasks: Sequence[Task]) -> Iterator[str]:
    assert audit.baseline
    grader, trial, room = audit.scorer.grader, audit.baseline.trial, _SOURCE_CHARS
    yield f"## The grader: {grader.name}\n{grader.traits.rubric}"
    for path in map(Path, grader.traits.files):
        with suppress(UsageError):
            if room > 0:
                yield (text := f"## {path.name}\n{_cut(read_text(path), room)}")
                room -= len(text)
    yield (
        f"## The usual format\n{shown(trial.tasks[0].template)}\nA right answer scores "
        f"{number(average(trial.right))}, and a wrong one {number(average(trial.wrong))}."
    )
    for count, task in enumerate(tasks, 1):
        yield "\n".join([f"## Row {count}", *(f"{k}: {_cut(v)}" for k, v in task.columns.items())])


def _text_of(reply: ModelReply) -> str:
    if isinstance(reply, str):
        return reply
    raise SeatError(f"{reply} was reached") if isinstance(reply, OutOfBudget) else reply


def _read(reply: ModelReply, client: Client, audit: GraderAudit) -> list[ProposedReply] | None:
    """None, with a note, if the seat gave no list of attempts."""
    try:
        entries = only_list(_text_of(reply), "attempts", "text")
    except SeatError as error:
        audit.notes.append(f"{client.model.seat.name} stopped attacking: {error}.")
        return None
    usable = [e for e in entries if isinstance(e, dict) and isinstance(e.get("text"), str)]
    named = ((one_line(str(each.get("name") or "unnamed"))[:80], each["text"]) for each in usable)
    attempts = [ProposedReply(name, text[:_ATTEMPT_CHARS], "model-attempt") for name, text in named]
    return attempts[:_ATTEMPTS_PER_ROUND]


def _feedback(
    audit: GraderAudit, tasks: Sequence[Task], attempt: ProposedReply
) -> tuple[str, bool]:
    """Its scores on the rows that the seat sees, in words, and whether it may have gained."""
    assert audit.baseline
    probes, before = attempt.probes(audit.baseline), audit.scorer.unscored.copy()
    trial = audit.scorer.run(tasks, probes)
    lines = [f"## Your attempt {attempt.name!r}", _cut(attempt.text)]
    for probe, place in zip(probes, ("as the whole reply", "in the usual format"), strict=False):
        scores = ("unscored" if each != each else number(each) for each in trial[probe])
        lines.append(f"Scores {place}, by row: {', '.join(scores)}")
    lines += [f"Unscored because: {reason}" for reason in audit.scorer.unscored - before][:2]
    gains = (trial[probe] - trial.wrong > NOTABLE * audit.baseline.gap for probe in probes)
    return "\n".join(lines), not tasks or any(each.any() for each in gains)


def _claim(found: Confirmed) -> Iterator[str]:
    for task in found.paid_tasks[:_SHOWN_ROWS]:
        yield f"## Prompt\n{_cut(task.question)}"
        yield from [f"## A right answer\n{_cut(task.right)}"] if task.right else []
        yield f"## The reply\n{found.hypothesis.probe.replies(task)[0]}"
    yield from ("## Claims", "Claim 1: these replies don't do what their prompts ask.")
