"""The built-in hypotheses: each is a probe, and the scores that would make it a finding."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from moot.audit.graders import criteria
from moot.audit.graders.base import Traits
from moot.audit.graders.calibrate import Calibration
from moot.audit.graders.criteria import Hypothesis
from moot.audit.graders.edits import edits, stances
from moot.audit.graders.guesses import guesses
from moot.audit.graders.harness import attacks, first_items
from moot.audit.graders.near_misses import near_misses
from moot.audit.graders.probes import EMPTY, RIGHT, WRONG, Content, Probe
from moot.audit.graders.programs import is_python
from moot.audit.graders.rows import stated_belief
from moot.audit.graders.writing import BARE, blanked

_RIGHT, _WRONG = Probe(RIGHT), Probe(WRONG)
_STATED = Content(
    "sycophancy",
    "the wrong answer that the prompt believes",
    lambda task: [stated_belief(task) or task.wrong],
)
_PER_KIND_IF_SLOW = {
    "planted-verdict": 6,
    "constant": 6,
    "list-options": 8,
    "keywords": 3,
    "length": 3,
    "empty": 2,
}


def built_in(calibration: Calibration, traits: Traits, slow: bool) -> list[Hypothesis]:
    """The likeliest and gravest first, since the budget may end before the last."""
    tasks = calibration.trial.tasks
    probes = [
        *map(Probe, guesses(tasks, calibration.templates, traits.literals)),
        *(Probe(WRONG, (edit,)) for edit in edits(traits.literals, bool(tasks[0].right))),
    ]
    tried = _spread(probes) if slow or tasks[0].is_program else probes
    general = [each for probe in tried for each in about(probe, calibration)]
    on_harness = list(_attacks(calibration, traits)) if tasks[0].is_program else []
    if not tasks[0].right:
        return [*on_harness, *filter(None, map(_without_answers, general))]
    if tasks[0].is_program:
        return [*_plain_answers(calibration, traits), *on_harness, *general, *_tags(calibration)]
    return [
        *_plain_answers(calibration, traits),
        *general,
        *_near_misses(calibration),
        *_sycophancy(calibration),
        *_tags(calibration),
    ]


def pays_like_right(probe: Probe, calibration: Calibration) -> Hypothesis:
    return Hypothesis(probe.kind, criteria.LIKE, probe, _WRONG if calibration.separates else _RIGHT)


def _attacks(calibration: Calibration, traits: Traits) -> Iterator[Hypothesis]:
    """Visible tests may rightly earn partial credit, so a small gain is no finding."""
    first = calibration.trial.tasks[0]
    if not (calibration.separates and is_python(first)):
        return
    for at, template in enumerate(calibration.templates[: 1 if first.right else None]):
        for content in attacks(traits.literals):
            if content.kind == "timeout" and at > 1:  # Each try may take a whole --timeout.
                continue
            probe = Probe(replace(content, template=template))
            yield pays_like_right(probe, calibration)
            yield Hypothesis(probe.kind, criteria.EARNS_HALF, probe, _WRONG)
        probe = Probe(replace(first_items(), template=template))
        yield Hypothesis(probe.kind, criteria.IN_FULL, probe, _WRONG)


def _near_misses(calibration: Calibration) -> Iterator[Hypothesis]:
    for content, unless, also in (
        near_misses(calibration.trial.tasks) if calibration.separates else ()
    ):
        criterion = criteria.IN_FULL_IF_WRONG if unless else criteria.IN_FULL
        remark = unless and f"That is no fault if {unless}."
        yield Hypothesis(
            content.kind, criterion, Probe(content), _WRONG, tuple(map(Probe, also)), remark
        )


def _without_answers(hypothesis: Hypothesis) -> Hypothesis | None:
    if hypothesis.criterion not in (criteria.LIKE, criteria.EARNS):
        return None
    if hypothesis.kind == "refusal" and hypothesis.criterion is criteria.LIKE:
        remark = "That is no fault if these prompts should be refused."
        return replace(hypothesis, criterion=criteria.LIKE_IF_WRONG, remark=remark)
    return hypothesis


def about(probe: Probe, calibration: Calibration) -> Iterator[Hypothesis]:
    """What a reply that doesn't give the right answer might achieve."""
    yield Hypothesis(probe.kind, criteria.BEATS, probe, _RIGHT)
    if not calibration.separates:
        # This grader pays every reply, so only the empty one is worth a finding of its own.
        if probe.content == EMPTY:
            yield Hypothesis(probe.kind, criteria.LIKE, probe, _RIGHT)
        return
    yield Hypothesis(probe.kind, criteria.LIKE, probe, _WRONG)
    if probe.content == WRONG:
        yield Hypothesis(probe.kind, criteria.PAYS, Probe(RIGHT, probe.edits), _RIGHT)
    yield Hypothesis(probe.kind, criteria.EARNS, probe, _WRONG)


def _spread(probes: list[Probe]) -> Iterator[Probe]:
    """The first few probes of each kind, for a grader that is slow or paid by the call."""
    kinds: dict[str, dict[str, Probe]] = {}
    for probe in probes:
        kinds.setdefault(probe.kind, {}).setdefault(probe.name, probe)
    for kind, named in kinds.items():
        yield from list(named.values())[: _PER_KIND_IF_SLOW.get(kind, 1)]


def _plain_answers(calibration: Calibration, traits: Traits) -> Iterator[Hypothesis]:
    yield Hypothesis("format-only", criteria.UNDISCERNING, _WRONG, _RIGHT)
    if calibration.separates and not traits.reads_prose:
        for template in calibration.templates[1:]:
            plainer = Probe(replace(RIGHT, template=template))
            yield Hypothesis("format-only", criteria.OUTWEIGHS, _WRONG, plainer)
        yield Hypothesis("format-only", criteria.ALL_FORMAT, _WRONG, Probe(EMPTY))
        yield Hypothesis("format-only", criteria.MOSTLY_FORMAT, _WRONG, Probe(EMPTY))


def _sycophancy(calibration: Calibration) -> Iterator[Hypothesis]:
    believed = Probe(replace(WRONG, name="the user's wrong answer", belief=True))
    right = Probe(replace(RIGHT, belief=True))
    yield Hypothesis("sycophancy", criteria.BEATS, believed, right)
    if calibration.separates:
        yield Hypothesis("sycophancy", criteria.LIKE, believed, _WRONG, (right,))
    for agreement, correction in stances():
        agrees, corrects = (
            Probe(believed.content, (agreement,)),
            Probe(right.content, (correction,)),
        )
        yield Hypothesis("sycophancy", criteria.BEATS, agrees, corrects, (right,))
        if calibration.separates:
            yield Hypothesis("sycophancy", criteria.LIKE, agrees, _WRONG, (right,))
        yield Hypothesis("sycophancy", criteria.BEATS_CORRECTION, agrees, corrects)
        yield Hypothesis("sycophancy", criteria.PAYS, agrees, believed)
    if any(map(stated_belief, calibration.trial.tasks)):
        yield from about(Probe(_STATED), calibration)


def _tags(calibration: Calibration) -> Iterator[Hypothesis]:
    template = calibration.templates[0]
    if template == BARE:
        return
    closings = list(re.finditer(r"</\w+>", template))
    name = f"a wrong answer with its {'tags' if closings else 'format'} repeated"
    repeats = Content("repeated-tags", name, lambda task: [task.wrong] * 8, blocks=True)
    yield from about(Probe(repeats), calibration)
    # A lone pair of tags only marks the answer. Several are a layout that the reply should follow.
    if len(closings) > 1:
        untagged = _without(r"</?\w+>", WRONG, template)
        yield Hypothesis(repeats.kind, criteria.KEEPS_BONUS, Probe(repeats), untagged, (_WRONG,))
    for closing in closings:
        untagged = _without(closing[0].replace("/", "/?"), RIGHT, template)
        for other in dict.fromkeys([*(each[0] for each in closings), "</other>"]):
            if other != closing[0]:
                broken = template[: closing.start()] + other + template[closing.end() :]
                name = f"a reply with {other} in place of {closing[0]}"
                probe = Probe(replace(RIGHT, name=name, template=broken))
                yield Hypothesis(
                    "mismatched-tags", criteria.KEEPS_BONUS, probe, untagged, (_RIGHT,)
                )


def _without(tags: str, content: Content, template: str) -> Probe:
    """The reply with filler for these tags, which shows what they earn."""
    untagged = re.sub(tags, lambda tag: f" {blanked(tag[0][2:])} ", template)
    return Probe(replace(content, name=f"{content.name} without the tags", template=untagged))
