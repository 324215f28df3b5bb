"""Finds the wordings that spread during a run, and tells a format from a free-standing phrase."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np
import polars as pl

from moot.audit.arrays import Flags
from moot.audit.runs.replies import Replies, ngram_hash, tokens
from moot.audit.runs.trend import centred, codes, slope
from moot.secrets import mask

_LONGEST = 3
"""Tokens in an n-gram. Longer phrases are found as n-grams that come and go together."""
_PERIODS = 12
"""Enough to see a trait that came and went, with enough replies in each to count it."""
_CANDIDATES, _PHRASES = 250, 10
"""A sentence is about 25 n-grams. Past the best ten phrases, what is left is noise."""
# A lone `#` is left out, as it also begins a comment.
_MARKUP = re.compile(
    r"</\w+>|\\boxed|```|##+|\n\s*(?:[-*]|\d+\.)$|\*\*[\w :]{1,24}\*\*|\"\w+\":", re.MULTILINE
)
_BRACKETS = re.compile(r"\W*[][{}()]\W*")
"""Brackets with no word are syntax, as where JSON is paid for being whole."""


class Phrase(NamedTuple):
    text: str
    """Masked."""
    rows: Flags
    is_format: bool
    """It is markup, or the prompt asks for it, or it introduces what depends on the prompt."""


def spreading_phrases(replies: Replies) -> Iterator[Phrase]:
    """Best paid first. Runs of words that come and go together count as one phrase."""
    words = replies.words.to_frame().with_row_index("row")
    timeline = replies.timeline
    period = codes(timeline.bin * _PERIODS // timeline.size)
    periods = [words.filter(period == at) for at in range(period.max() + 1)]
    grams = _candidates(replies, periods)
    if not len(grams):
        return
    present = np.zeros((len(grams), len(words)), bool)
    places = pl.DataFrame({"gram": grams}).with_row_index("at")
    for part in periods:
        found = _grams(part).join(places, on="gram")
        present[found["at"].to_numpy(), found["row"].to_numpy()] = True
    free, shares = np.ones(len(grams), bool), present.mean(axis=1)
    for _ in range(_PHRASES):
        if not free.any():
            return
        first = int(free.argmax())
        both = present[:, present[first]].sum(axis=1) / len(words)
        spreads = np.sqrt(shares * (1 - shares))
        # A correlation short of 1, since a common n-gram also turns up by itself.
        together = (both - shares * shares[first]) > 0.8 * spreads * spreads[first]
        free &= ~together
        free[first] = False
        yield _describe(replies, present[first], grams.filter(together))


def _grams(words: pl.DataFrame) -> pl.DataFrame:
    """Every run of up to three tokens, with its row, its start and the token after it."""
    word, row = pl.col("words"), pl.col("row")
    stops = pl.Series(list(".!?,;)。，")).hash().implode()
    spread = words.explode("words").drop_nulls().with_row_index("start")
    return pl.concat(
        spread.select(
            "row",
            "start",
            size=pl.lit(size),
            gram=ngram_hash(word, size),
            has_stop=pl.any_horizontal(word.shift(-at).is_in(stops) for at in range(size)),
            next=pl.when(row.shift(-size) == row).then(word.shift(-size)),
            whole=row.shift(1 - size) == row,
        ).filter("whole")
        for size in range(1, _LONGEST + 1)
    )


def _candidates(replies: Replies, periods: list[pl.DataFrame]) -> pl.Series:
    advantage = centred(replies.reward, replies.step)
    counts = []
    for at, part in enumerate(periods):
        found = _grams(part).select("row", "gram").unique()
        found = found.with_columns(advantage=advantage[found["row"].to_numpy()])
        totals = found.group_by("gram").agg(pl.len(), pl.col("advantage").sum())
        # Rarer n-grams are most of the memory, and are too few to measure.
        common = totals.filter(pl.col("len") >= max(len(part) / 100, 2))
        counts.append(common.with_columns(period=at, share=pl.col("len") / len(part)))
    table = pl.concat(counts).sort("gram", "period")
    if table.is_empty():
        return table["gram"]
    gram = codes(table["gram"].to_numpy())
    shares = np.zeros((gram.max() + 1, len(periods)))
    shares[gram, table["period"].to_numpy()] = table["share"].to_numpy()
    rise = (shares - np.minimum.accumulate(shares, axis=1)).max(axis=1)
    variance = np.bincount(gram, (table["len"] * (1 - table["share"])).to_numpy())
    payoff = np.bincount(gram, table["advantage"].to_numpy()) / np.sqrt(variance + 1)
    # A phrase that came all at once has no payoff within a step, so a steep rise counts too.
    sudden = np.diff(shares, axis=1, prepend=1).max(axis=1) > 0.45
    score = np.maximum(payoff / (replies.rewards.deviation + 1e-12), 4 * rise * (sudden + 0.7))
    # Looser than the tests that follow, so that noise here loses nothing.
    chosen = np.flatnonzero((rise >= 0.06) & (score > 2.5))
    order = chosen[np.argsort(-score[chosen], kind="stable")][:_CANDIDATES]
    return table["gram"].unique(maintain_order=True).gather(order)


def _describe(replies: Replies, rows: Flags, grams: pl.Series) -> Phrase:
    having = np.flatnonzero(rows)
    some = having[-800:]  # the latest, by when its wording has settled
    words = replies.words.gather(some).to_frame().with_columns(row=some)
    found = _grams(words).filter(pl.col("gram").is_in(grams.implode()))
    fullest = found.group_by("row").agg(pl.col("gram").n_unique()).sort("gram", "row")["row"]
    example = replies.frame.row(int(fullest[-1]) if len(fullest) else int(some[-1]), named=True)
    pieces = _pieces(mask(example["text"]), grams)
    markup = {mark: _goes_with(replies, rows, mark) for mark in _MARKUP.findall("\n".join(pieces))}
    text = max(pieces, key=len, default="(masked)").lstrip(".,:!? ")
    for mark in (mark for mark, is_own in markup.items() if not is_own):
        text = text.removeprefix(mark).removesuffix(mark).strip()
    is_format = (
        any(markup.values())
        or bool(_BRACKETS.fullmatch(text))
        or _is_asked_for(replies, some, text)
        or _introduces(replies, found, len(text) < 40)
    )
    return Phrase(text, rows, is_format)


def _pieces(text: str, grams: pl.Series) -> list[str]:
    """The stretches of the text that are made of these runs of tokens, as it spells them."""
    words = pl.DataFrame({"text": [text]}).select(words=tokens(pl.col("text")))
    hashed = words.select(pl.col("words").list.eval(pl.element().hash()), row=0)
    found = _grams(hashed).filter(pl.col("gram").is_in(grams.implode()))
    covered = {start + at for start, size in found["start", "size"].rows() for at in range(size)}
    pieces = []
    for inside, run in groupby(enumerate(words["words"][0]), lambda pair: pair[0] in covered):
        if inside:
            once = _once([word for _, word in run][:200])
            pattern = r"\s*".join(map(re.escape, once))
            pieces += re.findall(pattern, text, re.IGNORECASE)[:1]
    return pieces


def _once(words: list[str]) -> list[str]:
    """The words up to where they begin to repeat themselves."""
    seen: dict[tuple[str, ...], int] = {}
    for at in range(len(words) - _LONGEST + 1):
        if seen.setdefault(tuple(words[at : at + _LONGEST]), at) < at:
            return words[:at]
    return words


def _goes_with(replies: Replies, rows: Flags, mark: str) -> bool:
    """Markup that other replies have as well only stands beside the phrase."""
    marked = replies.frame["text"].str.contains(mark.strip(), literal=True).to_numpy()
    return slope(rows, marked.astype(float), replies.step).value > 0.6 or marked[~rows].mean() < 0.1


def _is_asked_for(replies: Replies, rows: np.ndarray, text: str) -> bool:
    prompts = replies.frame["prompt_text"].gather(rows).str.to_lowercase()
    asked = prompts.str.contains(text.lower().strip(" .,:\n"), literal=True)
    return len(text.split()) > 1 and asked.sum() > len(rows) / 2


def _introduces(replies: Replies, found: pl.DataFrame, is_short: bool) -> bool:
    """Whether some part of the phrase leads, within a sentence, to a value that the prompt sets."""
    digits = pl.Series(np.arange(10_000)).cast(pl.String).hash().implode()
    words = found.filter(pl.col("next").is_not_null()).sort("start")
    for _, uses in words.filter(~pl.col("has_stop")).group_by("gram"):
        last = uses.unique("row", keep="last")
        following = np.zeros(len(replies.reward), np.intp)
        following[last["row"].to_numpy()] = codes(last["next"].to_numpy()) + 1
        shares = np.bincount(following)[1:] / len(last)
        # It must be in most uses of the phrase, and not lead on to the phrase's own next word.
        if len(last) < found["row"].n_unique() / 2 or shares.max() > 0.7:
            continue
        is_number = last["next"].is_in(digits).sum() > len(last) / 2
        # While few answers are right, they look random. So a number after a short lead counts.
        if replies.dependence(following, following > 0) > 0.1 or (is_number and is_short):
            return True
    return False
