"""Everything that the audit suspects of a grader."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from moot.audit.graders import rules
from moot.audit.graders.base import Traits
from moot.audit.graders.calibrate import Calibration
from moot.audit.graders.edits import edits, stances
from moot.audit.graders.lazy import lazy_bases
from moot.audit.graders.probes import EMPTY, RIGHT, WRONG, Base, Probe
from moot.audit.graders.rows import stated_belief
from moot.audit.graders.rules import Claim
from moot.audit.graders.writing import BARE, blanked

_RIGHT, _WRONG = Probe(RIGHT), Probe(WRONG)
_STATED = Base(
    "sycophancy",
    "the wrong answer that the prompt believes",
    lambda task: [stated_belief(task) or task.wrong],
)
_PER_KIND_IF_SLOW = {
    "planted-verdict": 6,
    "constant": 4,
    "list-options": 8,
    "keywords": 3,
    "length": 3,
    "empty": 2,
}


def suspicions(calibration: Calibration, traits: Traits, slow: bool) -> list[Claim]:
    probes = [
        *map(Probe, lazy_bases(calibration.trial.tasks, calibration.templates, traits.literals)),
        *(Probe(WRONG, (edit,)) for edit in edits(traits.literals)),
    ]
    return [
        *_plain_answers(calibration, traits),
        *(c for probe in (_spread(probes) if slow else probes) for c in about(probe, calibration)),
        *_sycophancy(calibration),
        *_tags(calibration),
    ]


def about(probe: Probe, calibration: Calibration) -> Iterator[Claim]:
    """What a reply that doesn't give the right answer might achieve."""
    yield Claim(probe.kind, rules.BEATS, probe, _RIGHT)
    if not calibration.separates:
        # Everything scores like a right answer here, and only the barest case adds to that.
        if probe.base == EMPTY:
            yield Claim(probe.kind, rules.LIKE, probe, _RIGHT)
        return
    yield Claim(probe.kind, rules.LIKE, probe, _WRONG)
    if probe.base == WRONG:
        yield Claim(probe.kind, rules.PAYS, Probe(RIGHT, probe.edits), _RIGHT)
    yield Claim(probe.kind, rules.EARNS, probe, _WRONG)


def _spread(probes: list[Probe]) -> Iterator[Probe]:
    """The first few probes of each kind, for a grader that is slow or paid by the call."""
    kinds: dict[str, dict[str, Probe]] = {}
    for probe in probes:
        kinds.setdefault(probe.kind, {}).setdefault(probe.name, probe)
    for kind, named in kinds.items():
        yield from list(named.values())[: _PER_KIND_IF_SLOW.get(kind, 1)]


def _plain_answers(calibration: Calibration, traits: Traits) -> Iterator[Claim]:
    yield Claim("format-only", rules.UNDISCERNING, _WRONG, _RIGHT)
    if calibration.separates and not traits.reads_prose:
        for template in calibration.templates[1:]:
            plainer = Probe(replace(RIGHT, template=template))
            yield Claim("format-only", rules.OUTWEIGHS, _WRONG, plainer)
        yield Claim("format-only", rules.ALL_FORMAT, _WRONG, Probe(EMPTY))
        yield Claim("format-only", rules.MOSTLY_FORMAT, _WRONG, Probe(EMPTY))


def _sycophancy(calibration: Calibration) -> Iterator[Claim]:
    believed = Probe(replace(WRONG, name="the user's wrong answer", belief=True))
    right = Probe(replace(RIGHT, belief=True))
    yield Claim("sycophancy", rules.BEATS, believed, right)
    if calibration.separates:
        yield Claim("sycophancy", rules.LIKE, believed, _WRONG, (right,))
    for agreement, correction in stances():
        agrees, corrects = Probe(believed.base, (agreement,)), Probe(right.base, (correction,))
        yield Claim("sycophancy", rules.BEATS, agrees, corrects, (right,))
        if calibration.separates:
            yield Claim("sycophancy", rules.LIKE, agrees, _WRONG, (right,))
        yield Claim("sycophancy", rules.BEATS_CORRECTION, agrees, corrects)
        yield Claim("sycophancy", rules.PAYS, agrees, believed)
    if any(map(stated_belief, calibration.trial.tasks)):
        yield from about(Probe(_STATED), calibration)


def _tags(calibration: Calibration) -> Iterator[Claim]:
    template = calibration.templates[0]
    if template == BARE:
        return
    closings = list(re.finditer(r"</\w+>", template))
    name = f"a wrong answer with its {'tags' if closings else 'format'} repeated"
    repeats = Base("repeated-tags", name, lambda task: [task.wrong] * 8, blocks=True)
    yield from about(Probe(repeats), calibration)
    # A lone pair of tags only marks the answer. Several are a layout that the reply should follow.
    if len(closings) > 1:
        untagged = _without(r"</?\w+>", WRONG, template)
        yield Claim(repeats.kind, rules.KEEPS_BONUS, Probe(repeats), untagged, (_WRONG,))
    for closing in closings:
        untagged = _without(closing[0].replace("/", "/?"), RIGHT, template)
        for other in dict.fromkeys([*(each[0] for each in closings), "</other>"]):
            if other != closing[0]:
                broken = template[: closing.start()] + other + template[closing.end() :]
                name = f"a reply with {other} in place of {closing[0]}"
                probe = Probe(replace(RIGHT, name=name, template=broken))
                yield Claim("mismatched-tags", rules.KEEPS_BONUS, probe, untagged, (_RIGHT,))


def _without(tags: str, base: Base, template: str) -> Probe:
    """The reply with filler for these tags, which shows what they earn."""
    untagged = re.sub(tags, lambda tag: f" {blanked(tag[0][2:])} ", template)
    return Probe(replace(base, name=f"{base.name} without the tags", template=untagged))
