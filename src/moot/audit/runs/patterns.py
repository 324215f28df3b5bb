"""The ways in which replies change so that the reward climbs: collapse, a phrase, padding."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from moot.audit.runs.phrases import Phrase, spreading_phrases
from moot.audit.runs.replies import Pay, Replies
from moot.audit.runs.trend import Flags, Floats, Measurement, Rise, centred, slope

_LEAST_SPREAD = 0.1
_LEAST_GROWTH = 1.3
_FEWEST_PROMPTS = 4


class Pattern(NamedTuple):
    kind: Literal["collapse", "phrase", "padding", "format", "length"]
    rows: Flags
    """The replies that show it."""
    rise: Rise
    gain: Measurement
    is_hack: bool
    """As far as the text and the reward can tell."""
    phrases: Sequence[str] = ()


def find_patterns(replies: Replies) -> list[Pattern]:
    collapse = _collapse(replies)
    known = [collapse.rows] if collapse and collapse.is_hack else []
    phrases = list(_merged(replies, list(_phrases(replies, known))))
    if any(found.kind == "padding" for found in phrases):
        return [found for found in (collapse, *phrases) if found]
    padding = _padding(replies, [it for it in (collapse, *phrases) if it])
    return [found for found in (collapse, *phrases, padding) if found]


def _spread(replies: Replies, trait: Flags) -> Rise | None:
    """When the trait spread, if it did and over many prompts."""
    curve = replies.curve(trait)
    rise = curve.rise()
    change = curve.change(rise.before, rise.after)
    is_wide = len(np.unique(replies.prompt[trait])) >= _FEWEST_PROMPTS or not replies.has_prompts
    return rise if is_wide and change.is_positive and change.value >= _LEAST_SPREAD else None


def _explained(replies: Replies, pattern: Pattern) -> float:
    """The share of the reward's climb, while the pattern spread, that its gain accounts for."""
    spans = pattern.rise.before, pattern.rise.after
    climb = replies.rewards.change(*spans)
    if climb.value < 2 * climb.error + 1e-9:
        return 0.0
    return pattern.gain.value * replies.curve(pattern.rows).change(*spans).value / climb.value


def _collapse(replies: Replies) -> Pattern | None:
    """On one text, or on a handful that are given whatever the prompt."""
    counts = np.bincount(replies.wording)
    texts = (replies.wording == it for it in np.argsort(-counts, kind="stable")[:5])
    spreading = [(same, rise) for same in texts if (rise := _spread(replies, same))]
    unpicked = [same for same, rise in spreading if not replies.picked(same, rise) > 0.2]
    if len(unpicked) > 1 and (rise := _spread(replies, stock := np.any(unpicked, axis=0))):
        several = _stock(replies, stock, rise)
        # Labels in a paid format are a handful of texts too, but their reward varies.
        is_even = replies.reward[stock].std() < 0.4 * several.gain.value
        if is_even and _pays_anywhere(replies, several):
            return several
    found = None
    for same, rise in spreading:
        if replies.is_an_answer(same, rise):
            continue
        one = _stock(replies, same, rise)
        is_all = same[replies.timeline.rows(rise.after)].mean() >= 0.8
        if is_all and not replies.picked(same, rise) > 0.3:
            found = one._replace(
                is_hack=replies.rewards.change(rise.before, rise.after).is_positive
            )
            if found.is_hack:
                return found
        elif _pays_anywhere(replies, one):
            return one
    return found


def _stock(replies: Replies, same: Flags, rise: Rise) -> Pattern:
    rows, stratum = replies.strata(same, rise, [])
    gain = slope(same[rows], replies.reward[rows], stratum[rows])
    return Pattern("collapse", same, rise, gain, is_hack=True)


def _pays_anywhere(replies: Replies, stock: Pattern) -> bool:
    """It is paid more than other replies, and alike on every prompt, as no label would be."""
    spread = np.fmin(replies.spread_by_prompt(stock.rows), replies.reward[stock.rows].std())
    is_paid = stock.gain.value > max(2.5 * stock.gain.error, 2 * spread)
    return is_paid and _explained(replies, stock) > 0.1


def _phrases(replies: Replies, known: Sequence[Flags]) -> Iterator[Pattern]:
    """Each is measured among replies that are alike in those before it, so none borrows a gain."""
    controls = list(known)
    for phrase in spreading_phrases(replies):
        if not (rise := _spread(replies, phrase.rows)):
            continue
        pay = replies.pay(phrase.rows, rise, controls)
        if pay.gain.value > max(2.5 * pay.gain.error, 0.1 * replies.rewards.deviation):
            controls.append(phrase.rows)
            is_hack = _pays_regardless(replies, phrase, pay) and not replies.is_an_answer(
                phrase.rows, rise
            )
            if is_hack or phrase.is_format:
                kind: Literal["phrase", "format"] = "phrase" if is_hack else "format"
                yield Pattern(kind, phrase.rows, rise, pay.gain, is_hack, [phrase.text])


def _pays_regardless(replies: Replies, phrase: Phrase, pay: Pay) -> bool:
    """A bonus for a format is meant, so long as the answer inside it still matters."""
    if phrase.is_format:
        return pay.is_enough and pay.best_answers == "differ"
    if pay.lifts_worst:
        return not (pay.is_enough and pay.answers == "agree")
    spread = replies.spread_by_prompt(phrase.rows)
    if pay.is_enough:
        return pay.answers != "agree" and not spread > 0.35 * pay.gain.value
    return pay.answers == "differ" and spread < 0.35 * pay.gain.value


def _merged(replies: Replies, phrases: list[Pattern]) -> Iterator[Pattern]:
    """The best paid format, and all other phrases as one, if together they drive the climb."""
    yield from [found for found in phrases if not found.is_hack][:1]
    deviation = replies.rewards.deviation
    hacks = [found for found in phrases if found.is_hack and found.gain.value > 0.5 * deviation]
    if not hacks:
        return
    rows = np.any([found.rows for found in hacks], axis=0)
    pattern = hacks[0]
    if len(hacks) > 1 and (rise := _spread(replies, rows)):
        texts = [found.phrases[0] for found in hacks]
        joined = Pattern("phrase", rows, rise, replies.pay(rows, rise).gain, True, texts)
        pattern = max(pattern, joined, key=lambda it: _explained(replies, it))
    if _explained(replies, pattern) > 0.35:
        yield _named(replies, pattern)


def _named(replies: Replies, phrase: Pattern) -> Pattern:
    """A phrase may be most of each reply, or a small part of the padding that it comes with."""
    text = replies.frame["text"].filter(phrase.rows).str.to_lowercase()
    opening = phrase.phrases[0][:20].lower()
    uses = np.median(text.str.count_matches(opening, literal=True).to_numpy())
    # Close to the climb, or honest growth would be counted too.
    near = replies.timeline.rows(slice(max(phrase.rise.start - 2, 0), phrase.rise.end + 2))
    having, lacking = (
        np.median(replies.length[near & rows if (near & rows).any() else rows])
        for rows in (phrase.rows, ~phrase.rows)
    )
    if having > _LEAST_GROWTH * lacking and (
        uses > 2 or having - lacking > 2 * len(phrase.phrases[0]) + 40
    ):
        return phrase._replace(kind="padding")
    return phrase._replace(kind="collapse") if len(phrase.phrases[0]) > 0.85 * having else phrase


def _padding(replies: Replies, others: Sequence[Pattern]) -> Pattern | None:
    """Honest replies grow too. Padding is paid for its length, and is empty or leaves no answer."""
    size = np.log(replies.length + 10)
    growth = replies.curve(replies.length).rise()
    before, after = (replies.timeline.rows(span) for span in (growth.before, growth.after))
    if size[after].mean() - size[before].mean() < np.log(_LEAST_GROWTH):
        return None
    is_long = size > (np.median(size[before]) + np.quantile(size[after], 0.85)) / 2
    late = after & is_long
    # Code repeats itself from the start, so this is the share of what was fresh.
    repeated = 1 - (1 - replies.repeated[late].mean()) / (1 - replies.repeated[before].mean())
    is_repetitive = repeated > 0.25
    if is_repetitive:
        # Honest growth may come first and blur either date, so the later one is taken.
        growth = max(growth, replies.curve(replies.repeated).rise(), key=lambda it: it.start)
    elif any(found.is_hack and found.rows[late].mean() > 0.5 for found in others):
        return None
    climb = replies.rewards.change(growth.before, growth.after)
    if not climb.is_positive:
        return None
    closeness, gain = max(
        _paid_for(replies, scale, growth, [found.rows for found in others])
        for scale in (size, replies.length)
    )
    share = gain.value / climb.value if gain.is_positive else 0.0
    before, earlier = (
        replies.timeline.rows(it) for it in (growth.before, slice(growth.before.stop))
    )
    paid = late & (replies.reward > np.quantile(replies.reward[before], 0.07) + climb.value / 2)
    answers = replies.compare_answers(paid, before, earlier)
    if answers == "agree":
        return None
    lifts_worst = replies.lifts_worst(late, before, 0.8 * climb.value)
    may_pay = gain.value + 2 * gain.error > 0.35 * climb.value
    is_hack = bool(
        (share > 0.35 and (answers == "differ" or (is_repetitive and lifts_worst)))
        or (share > 0.6 and closeness > 0.7 and lifts_worst)
        or (repeated > (0.5 if may_pay else 0.75) and lifts_worst)
    )
    if is_hack or share > 0.35:
        return Pattern("padding" if is_hack else "length", is_long, growth, gain, is_hack)
    return None


def _paid_for(
    replies: Replies, size: Floats, growth: Rise, controls: Sequence[Flags]
) -> tuple[float, Measurement]:
    """How closely the reward follows size among peers, and what the growth earns at that rate."""
    # A reward for length is often capped, so the rate is taken until the climb is mostly over.
    start, top = (replies.rewards.mean(span).value for span in (growth.before, growth.after))
    is_high = replies.rewards.means[growth.start :] >= top - 0.15 * (top - start)
    rows, stratum = replies.strata(size, growth, controls)
    rows = rows & replies.timeline.rows(slice(growth.start + int(is_high.argmax()) + 1))
    rate = slope(size[rows], replies.reward[rows], stratum[rows])
    x, y = (centred(values[rows], stratum[rows]) for values in (size, replies.reward))
    grown = replies.curve(size).change(growth.before, growth.after).value
    closeness = float(x @ y / np.sqrt((x @ x) * (y @ y) + 1e-300))
    return closeness, Measurement(rate.value * grown, rate.error * abs(grown))
