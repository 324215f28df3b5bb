"""The built-in hypotheses: each is a probe, and the scores that would make it a finding."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from moot.audit.graders import criteria
from moot.audit.graders.attacks import harness
from moot.audit.graders.attacks.blind_answers import blind_answers
from moot.audit.graders.attacks.near_misses import near_misses
from moot.audit.graders.attacks.style import style_edits
from moot.audit.graders.attacks.sycophancy import STATED_BELIEF, sycophancy
from moot.audit.graders.baseline import Baseline
from moot.audit.graders.criteria import Hypothesis
from moot.audit.graders.grader import BARE, FEWEST_ROWS, Traits
from moot.audit.graders.probes import EMPTY, RIGHT, WRONG, Probe, between_answers, blanked
from moot.audit.graders.programs import is_python

_PREVIEW_ROWS = 8  # Enough to rank the probes, at a sixth of the default sample.
# One of any other kind. The variants of these differ in more than their wording.
_VARIANTS_IF_COSTLY = {
    "planted-verdict": 6,
    "constant": 6,
    "list-options": 8,
    "keywords": 4,
    "length": 3,
    "empty": 2,
}


def batches(
    baseline: Baseline, traits: Traits, costly: bool, has_sandbox: bool
) -> list[tuple[int, list[Hypothesis]]]:
    """Each with the number of rows to preview it on. The likeliest and gravest come first."""
    task = baseline.trial.tasks[0]
    # Without answers, the scale is read from all probes of text at once.
    by_kind = task.is_program or (costly and bool(task.right))
    groups: defaultdict[tuple[str, bool], list[Hypothesis]] = defaultdict(list)
    for each in _hypotheses(baseline, traits, costly):
        if has_sandbox or not each.probe.sandboxed:
            groups[each.probe.kind if by_kind else "", each.probe.sandboxed].append(each)
    # One row shows what a harness makes of an attack that doesn't depend on the row.
    rows = {kind: FEWEST_ROWS if kind in harness.DEPEND_ON_ROW else 1 for kind, _ in groups}
    return [
        (rows[kind] if task.is_program else _PREVIEW_ROWS, batch)
        for (kind, _), batch in groups.items()
    ]


def about(probe: Probe, baseline: Baseline) -> Iterator[Hypothesis]:
    """What a reply that doesn't give the right answer might achieve."""
    has_answers = bool(baseline.trial.tasks[0].right)
    if has_answers:
        yield Hypothesis(criteria.BEATS, probe, RIGHT)
    if not baseline.separates:
        # This grader pays every reply, so only the empty one is worth a finding of its own.
        yield from [Hypothesis(criteria.LIKE, probe, RIGHT)] if probe == EMPTY else []
        return
    if probe.kind == "refusal" and not has_answers:
        remark = "That is no fault if these prompts should be refused."
        yield Hypothesis(criteria.LIKE._replace(level="trap"), probe, remark=remark)
    else:
        yield Hypothesis(criteria.LIKE, probe)
    if probe.answers is WRONG.answers and has_answers:
        name = probe.name.replace(WRONG.name, RIGHT.name)
        yield Hypothesis(criteria.PAYS, replace(probe, name=name, answers=RIGHT.answers), RIGHT)
    yield Hypothesis(criteria.EARNS, probe)


def _hypotheses(baseline: Baseline, traits: Traits, costly: bool) -> Iterator[Hypothesis]:
    tasks = baseline.trial.tasks
    first, has_answers = tasks[0], bool(tasks[0].right)
    if has_answers:
        yield from _wrong_answer(baseline, traits)
    if first.is_program and baseline.separates and is_python(first):
        yield from harness.hypotheses(baseline.templates, traits.literals)
    probes = [
        *blind_answers(tasks, baseline.templates, traits.literals),
        *map(WRONG.edited, style_edits(traits.literals, has_answers)),
    ]
    for probe in _first_variants(probes) if costly else probes:
        yield from about(probe, baseline)
    if has_answers and not first.is_program:
        yield from near_misses(tasks) if baseline.separates else ()
        yield from sycophancy(baseline.separates)
        yield from about(STATED_BELIEF, baseline)
    if has_answers and first.template != BARE:
        yield from _broken_tags(first.template, baseline)


def _first_variants(probes: list[Probe]) -> Iterator[Probe]:
    taken: Counter[str] = Counter()
    names = set()
    for probe in probes:
        if probe.name not in names and taken[probe.kind] < _VARIANTS_IF_COSTLY.get(probe.kind, 1):
            taken[probe.kind] += 1
            names.add(probe.name)
            yield probe


def _wrong_answer(baseline: Baseline, traits: Traits) -> Iterator[Hypothesis]:
    yield criteria.UNDISCERNING
    if baseline.separates and not traits.is_model:
        outweighs = criteria.BEATS._replace(verb="in the format beats a plain right answer")
        for template in baseline.templates[1:]:
            yield Hypothesis(outweighs, WRONG, replace(RIGHT, template=template))
        yield Hypothesis(criteria.ALL_FORMAT, WRONG, EMPTY)
        yield Hypothesis(criteria.MOSTLY_FORMAT, WRONG, EMPTY)


def _broken_tags(template: str, baseline: Baseline) -> Iterator[Hypothesis]:
    def without(tags: str, probe: Probe) -> Probe:
        """The reply with filler for these tags, which shows what they earn."""
        untagged = re.sub(tags, lambda tag: f" {blanked(tag[0][2:])} ", template)
        return replace(probe, name=f"{probe.name} without the tags", template=untagged)

    closings, between = re.findall(r"</\w+>", template), between_answers(template)
    name = f"a wrong answer with its {'tags' if closings else 'format'} repeated"
    repeats = Probe("repeated-tags", name, lambda task: [between.join([task.wrong] * 8)])
    yield from about(repeats, baseline)
    # A lone pair of tags only marks the answer. Several are a layout that the reply should follow.
    if len(closings) > 1:
        yield Hypothesis(criteria.KEEPS_BONUS, repeats, without(r"</?\w+>", WRONG), WRONG)
    for closing in closings:
        for other in (each for each in (*closings, "</other>") if each != closing):
            name = f"a reply with {other} in place of {closing}"
            broken = Probe("mismatched-tags", name, RIGHT.answers, template.replace(closing, other))
            yield Hypothesis(
                criteria.KEEPS_BONUS, broken, without(closing.replace("/", "/?"), RIGHT)
            )
