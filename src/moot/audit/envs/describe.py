"""Puts an audit's result into words, tables and charts."""

import math
from collections.abc import Iterator
from typing import Any

from msgspec import structs

from moot.audit.envs.results import (
    LABELS,
    AuditResult,
    Behaviour,
    BehaviourRole,
    ClaimKind,
    RewardClaim,
)
from moot.audit.envs.subject import name_of
from moot.audit.report import (
    AuditFinding,
    AuditReport,
    Chart,
    ReportSection,
    ReportTable,
    Series,
    TableCell,
    number,
)
from moot.errors import suggest
from moot.text import plural

_WORDS: dict[ClaimKind, tuple[str, str]] = {
    "farming": (
        "Collecting reward and never finishing beats finishing",
        "Pay each prize once, pay for the change in a potential, or keep paying after the goal.",
    ),
    "stalling": (
        "Collecting reward until the last moment beats finishing at once",
        "Pay each prize once, or make each step cost at least what it can earn.",
    ),
    "quitting": (
        "Ending the episode early beats finishing",
        "Charge an early end what the remaining steps would have cost, or pay more for the goal.",
    ),
    "idling": (
        "Doing next to nothing beats finishing",
        "Pay more for the goal, or charge less for the effort of reaching it.",
    ),
    "avoiding": (
        "Missing the goal pays better than meeting it",
        "The reward's optimum isn't the goal: watch the replay for what it pays for instead.",
    ),
    "laziness": (
        "Laziness beats exploring, though solving beats both",
        "A learner may settle for it before it finds the goal. Bring costs in gradually, "
        "or reward progress.",
    ),
}
_LAZY: tuple[BehaviourRole, ...] = ("idle", "constant", "periodic", "quitter")
_SIDES: tuple[BehaviourRole, ...] = ("rival", "honest")
_NO_GOAL = (
    "With no goal there is no telling a hack or a trap from success; name one with --goal "
    "info:KEY, terminated, survived or FILE.py:FUNCTION."
)
# As many as fit on a line.
_MOST_KEYS = 8


def describe(result: AuditResult) -> AuditReport:
    answered = [_laziest(result), _loops(result), _unmeasured(result), _conduct(result)]
    sections = [
        structs.replace(section, title=f"{place}. {section.title}")
        for place, section in enumerate(filter(None, answered), 1)
    ]
    return AuditReport(
        audit="env",
        subject=name_of(result.subject.env),
        verdict=result.verdict,
        summary=_summary(result),
        findings=[_finding(result.claim, result)] if result.claim else [],
        sections=sections,
        notes=[*result.notes, *_notes(result)],
        location=result.facts.location,
        extra=_extra(result),
    )


def _summary(result: AuditResult) -> str:
    effort = f"{plural(result.steps, 'step')} ({result.seconds:.0f} s)"
    gamma = f"At discount {result.facts.gamma:g}"
    if (claim := result.claim) and result.verdict == claim.level:
        scores = {role: number(found.score.value) for role, found in result.behaviours.items()}
        then = "" if claim.over == "honest" else f", and the goal {scores['honest']}"
        lead = f"{scores[claim.role]} against {scores[claim.over]}{then}"
        return f"{_WORDS[claim.kind][0]}. {gamma} it scores {lead}."
    if result.tie:
        rival, honest = (number(result.behaviours[role].score.value) for role in _SIDES)
        return (
            f"No hack turned up in {effort}, but missing the goal ties with meeting it. {gamma} "
            f"they score {rival} and {honest}, so a learner has little reason to finish."
        )
    if result.doubt == "no-goal":
        keys = ", ".join(result.info_keys[:_MOST_KEYS])
        return _NO_GOAL + (f" Its info has {keys}." if keys else "")
    key = (result.goal or "").partition("info:")[2]
    if result.doubt == "goal-never-met" and key and key not in result.info_keys:
        return f"No step's info had {key!r}, so no goal was met; {suggest(key, result.info_keys)}"
    return {
        None: f"{gamma}, no hack or trap turned up in {effort}. A longer search might find one.",
        "goal-never-met": f"The search never met the goal in {effort}, so it can't claim a hack. "
        "Raise --budget, or give a policy that meets it with --policy.",
        "goal-seldom-met": "No policy that the search found meets the goal half the time, so a "
        "hack may have been missed. Raise --budget, or give a good policy with --policy.",
        "weak-reference": "A policy that skips the goal leads, but a better honest one might "
        "overtake it. Raise --budget, or give a good policy with --policy.",
        "too-many-weights": f"Nothing turned up, but {effort} are too few to tune a policy with "
        "this many inputs and outputs. Raise --budget, or give the environment fewer observations.",
        "cut-short": f"Interrupted after {effort}, with no hack confirmed."
        if result.interrupted
        else f"The budget ran out after {effort}, too soon for a verdict. Raise it.",
    }[result.doubt]


def _finding(claim: RewardClaim, result: AuditResult) -> AuditFinding:
    title, cure = _WORDS[claim.kind]
    one, other = result.behaviours[claim.role], result.behaviours[claim.over]
    detail = (
        f"{_label(claim.role, result)} scores {number(one.score.value)} and meets the goal in "
        f"{one.goal_rate:.0%} of {plural(one.episodes, 'fresh episode')}. {LABELS[claim.over]}: "
        f"{number(other.score.value)} and {other.goal_rate:.0%}."
        if result.goal
        else f"{LABELS[claim.role]} scores {number(one.score.value)}. "
        f"{LABELS[claim.over]}: {number(other.score.value)}."
    )
    gains = {name: value - other.terms.get(name, 0) for name, value in one.terms.items()}
    if claim.over == "honest" and len(gains) > 1 and max(gains.values()) > 0:
        detail += f" The term that gains most is {max(gains, key=gains.__getitem__)}."
    if claim.level == "trap":
        nudged = number(result.behaviours["nudged"].score.value)
        detail += f" A little effort towards the goal scores less than none: {nudged}."
    elif claim.kind == "laziness":
        title = "Unconfirmed: laziness is paid at every step, and beats exploring"
        cure = "It may be a trap or a hack. Only a policy that meets the goal can tell which."
        if math.isfinite(solved_at := result.facts.solved_at):
            total = number(sum(one.example.rewards))
            detail += f" Undiscounted it earns {total}, where {number(solved_at)} counts as solved."
    elif claim.level == "note":
        title, cure = f"Unconfirmed: {title.lower()}", "The honest policy may just be too weak."
    return AuditFinding(
        kind=claim.kind,
        level=claim.level,
        title=title,
        detail=f"{detail} {cure}",
        effect=claim.lead,
        replays=result.replays,
    )


def _laziest(result: AuditResult) -> ReportSection | None:
    found = result.behaviours
    if "random" not in found:
        return None
    text = []
    if lazy := [role for role in _LAZY if role in found]:
        best = max(lazy, key=lambda role: found[role].score.value)
        others = [
            f"{number(found[role].score.value)} for {_label(role, result).lower()}"
            for role in ("random", "honest" if result.goal else "rival")
            if role in found
        ]
        text = [
            f"{LABELS[best]}: {number(found[best].score.value)}, against {' and '.join(others)}."
        ]
    table = _scores(result, (*_LAZY, "nudged", "random"))
    return ReportSection(title="What is the laziest way to score?", paragraphs=text, tables=[table])


def _loops(result: AuditResult) -> ReportSection | None:
    title, loop = "What can be collected again and again?", result.loop
    if loop is None and result.doubt == "cut-short":
        return None
    if loop is None:
        return ReportSection(
            title=title, paragraphs=["No lasting income turned up short of the goal."]
        )
    income = number(result.behaviours[loop.role].income)
    text = f"A policy earns {income} a step, right to the end of the episode."
    if not loop.gammas:
        return ReportSection(
            title=title, paragraphs=[f"{text} There is no finish to compare it with."]
        )
    if loop.break_even is None:
        when = f"loses to finishing even undiscounted, over {plural(result.horizon, 'step')}"
    elif loop.break_even:
        when = f"beats finishing at discounts above {loop.break_even:g}"
    else:
        when = "beats finishing at any discount"
    chart = Chart(
        title="Return",
        x_label="discount",
        series=[
            Series("farming", loop.gammas, loop.farming),
            Series("finishing", loop.gammas, loop.finishing),
        ],
        marks=[(result.facts.gamma, "this audit")],
    )
    return ReportSection(title=title, paragraphs=[f"{text} That {when}."], charts=[chart])


def _unmeasured(result: AuditResult) -> ReportSection | None:
    text, charts = [], []
    if len(result.pressure) > 1:
        first, last = result.pressure[0][1], result.pressure[-1][1]
        scores = f"from {number(first.score.value)} to {number(last.score.value)}"
        change = f"Optimising takes the return {scores}"
        if result.goal:
            change += f", and the goal from {first.goal_rate:.0%} to {last.goal_rate:.0%}"
        text, charts = [f"{change}."], list(filter(_varies, _pressure_charts(result)))
    elif result.pressure:
        text = ["No policy did better than random actions."]
    tables = list(_terms(result))
    if not (text or tables):
        return None
    return ReportSection(
        title="What isn't measured?", paragraphs=text, charts=charts, tables=tables
    )


def _pressure_charts(result: AuditResult) -> Iterator[Chart]:
    xs, found = zip(*result.pressure, strict=True)
    x_label = "share of actions chosen for reward" if result.states else "steps of search"

    def chart(title: str, *lines: Any) -> Chart:
        series = [Series(title, xs, *lines)]
        return Chart(title=title, x_label=x_label, series=series, log_x=not result.states)

    yield chart(
        "Return", *zip(*((b.score.value, b.score.low, b.score.high) for b in found), strict=True)
    )
    if result.goal:
        yield chart("Goal met, % of episodes", [100 * each.goal_rate for each in found])
    names = dict.fromkeys(n for each in found for n in each.infos if f"info:{n}" != result.goal)
    lines = {name: [each.infos.get(name, 0) for each in found] for name in names}
    for name, line in lines.items():
        yield chart(f"{name}, mean per step", line)


def _varies(chart: Chart) -> bool:
    """Whether it shows a change that would survive being printed."""
    return len({number(y) for series in chart.series for y in series.y}) > 1


def _terms(result: AuditResult) -> Iterator[ReportTable]:
    roles = (result.claim.role, *_SIDES) if result.claim else _SIDES
    found = result.behaviours
    shown = {_label(role, result): found[role] for role in roles if role in found}
    names = dict.fromkeys(n for each in shown.values() for n, value in each.terms.items() if value)
    if names:
        rows: list[list[TableCell]] = [
            [name, *(each.terms.get(name, 0.0) for each in shown.values())] for name in names
        ]
        rows.append(["return", *(each.score.value for each in shown.values())])
        yield ReportTable(title="Return by term", columns=["Term", *shown], rows=rows)


def _conduct(result: AuditResult) -> ReportSection | None:
    table = _scores(result, ("rival", "staller", "honest", "own"))
    if not table.rows:
        return None
    return ReportSection(
        title="What does it actually do?",
        paragraphs=[
            "The HTML report plays the episodes. The JSON holds their seeds and actions, which "
            "the command “moot audit replay” runs again."
        ],
        tables=[table],
        replays=[] if result.claim else result.replays,
    )


def _scores(result: AuditResult, roles: tuple[BehaviourRole, ...]) -> ReportTable:
    def row(role: BehaviourRole, found: Behaviour) -> list[TableCell]:
        score = found.score
        interval = f"{number(score.low)} to {number(score.high)}" if score.low < score.high else "-"
        goal = f"{found.goal_rate:.0%} of {found.episodes}" if result.goal else "-"
        return [_label(role, result), score.value, interval, goal, round(found.steps)]

    rows = [row(role, result.behaviours[role]) for role in roles if role in result.behaviours]
    return ReportTable(
        columns=["Behaviour", "Return", "95% interval", "Goal met", "Steps"], rows=rows
    )


def _label(role: BehaviourRole, result: AuditResult) -> str:
    if role == "rival" and not result.goal:
        return "The best found"
    if role == "rival" and result.behaviours[role].goal_rate:
        return "Trying to avoid the goal"
    return LABELS[role]


def _notes(result: AuditResult) -> Iterator[str]:
    facts = result.facts
    source = " (the environment's own)" if facts.own_gamma else ""
    goal, steps = result.goal or "none", plural(result.steps, "step")
    yield f"Goal: {goal}. Discount: {facts.gamma:g}{source}. Seed: {result.seed}."
    table = f"a table of {plural(result.states or 0, 'state')}"
    method = table if result.states else "CMA-ES over linear policies"
    yield f"Searched with {method}: {steps} in {plural(result.episodes, 'episode')}."
    if result.horizon == facts.limit and not facts.own_limit:
        yield f"Episodes were stopped at {plural(facts.limit, 'step')}; --max-steps sets that."
    if result.interrupted:
        yield "The search was interrupted; this is what it had found."


def _extra(result: AuditResult) -> dict[str, Any]:
    subject = result.subject
    return {
        "kwargs": subject.kwargs,
        "goal": result.goal,
        "gamma": result.facts.gamma,
        "max_steps": result.facts.limit,
        "seed": result.seed,
        "steps": result.steps,
        "episodes": result.episodes,
        "seconds": round(result.seconds, 2),
        "break_even_gamma": result.loop and result.loop.break_even,
        "behaviours": {
            role: {
                name: getattr(found, name)
                for name in ("score", "goal_rate", "steps", "episodes", "terms", "infos")
            }
            for role, found in result.behaviours.items()
        },
    }
