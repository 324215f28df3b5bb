"""The sampled rollouts as arrays, and what can be asked of any trait that they have."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from moot.audit.arrays import Flags, Floats, Ints
from moot.audit.runs.trend import Curve, Measurement, Rise, Timeline, centred, codes, slope

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_TOKEN = rf"</?\w+>|```|\\?[\w&&[^{_UNSPACED}]]+|\S"
_NUMBER = r"-?\d+(?:[.,/]\d+)*"
_END_TOKENS = 400
"""Tricks are played at a reply's ends, where a grader looks. This bounds the cost of a long one."""
_WORST = 0.07
"""The share of replies that count as the worst. A few more may be flukes of a noisy grader."""
_FEWEST = 12
"""Rollouts, or pairs of them, from which anything is concluded."""

AnswerMatch = Literal["agree", "differ", "unknown"]


def tokens(text: pl.Expr) -> pl.Expr:
    return text.str.to_lowercase().str.extract_all(_TOKEN)


def ngram_hash(word: pl.Expr, size: int) -> pl.Expr:
    """The hash of the `size` tokens from each one on, given a column of their hashes."""
    if size == 1:
        return word
    return ngram_hash(word, size - 1) * 1_000_003 + word.shift(1 - size, fill_value=0)


class Payoff(NamedTuple):
    """How the reward treats the replies with a trait, while it spreads."""

    gain: Measurement
    """Over replies without it, at the same step and if possible to the same prompt."""
    lifts_worst: bool
    """Even the worst of them are paid more. What only helps to solve the task doesn't do that."""
    is_enough: bool
    """They get about the best reward of the run."""
    is_new: bool
    """Next to none had it before."""
    answers: AnswerMatch
    """Of those that gain. Right replies give one answer for each prompt."""
    best_answers: AnswerMatch
    """Of those that get about the best reward."""


class Replies:
    def __init__(self, sample: pl.DataFrame) -> None:
        self.frame = sample
        self.reward: Floats = sample["reward"].to_numpy()
        self.true: Floats = sample["true"].to_numpy()
        self.step = codes(sample["step"].to_numpy())
        self.prompt = codes(sample["prompt"].to_numpy())
        self.group = codes(self.step, self.prompt)
        self.has_prompts = bool(sample["prompt_text"].str.len_bytes().max())
        self.timeline = Timeline(sample["step"].to_numpy(), self.group)
        self.rewards = Curve(self.timeline, self.reward)
        self.length: Floats = sample["text"].str.len_chars().cast(pl.Float64).to_numpy()
        # In parts, since the tokens take far more memory than the text.
        measures = pl.concat(map(_measure, sample.iter_slices(2000)))
        self.words = measures["words"]
        """Each reply's tokens, hashed; of a long one, both ends."""
        self.repeated: Floats = measures["repeated"].to_numpy()
        """The share of each reply that repeats an earlier part of it, or is blank."""
        self.wording = codes(measures["wording"].to_numpy())
        self.mentions: Floats = measures["mentions"].cast(pl.Float64).to_numpy()
        """Whether the reference answer is anywhere in the reply; NaN if there is none."""
        self._answer = _answers(measures)

    def curve(self, values: Floats | Flags) -> Curve:
        return Curve(self.timeline, values)

    def strata(
        self, trait: Floats | Flags, rise: Rise, controls: Sequence[Flags]
    ) -> tuple[Flags, Ints]:
        """The closest comparison in which the trait varies enough: which rows, in which strata."""
        rows = self.timeline.rows(rise.whole)
        by_step = codes(self.step, *controls)
        spread = [
            float((centred(trait[rows], stratum[rows]) ** 2).sum())
            for stratum in (codes(self.group, *controls), by_step, self.step)
        ]
        # Comparing within a prompt is worth an interval up to twice as wide.
        if spread[0] > max(spread[1] / 4, 1e-9):
            return rows, codes(self.group, *controls)
        if spread[2] > 0.02 * rows.sum() * trait[rows].var():
            return rows, by_step
        # It came all at once, so the steps on either side are compared.
        near = max(self.timeline.width // 2, 1)
        rows = self.timeline.rows(slice(max(rise.start - near, 0), rise.end + near))
        return rows, codes(np.zeros(len(trait)), *controls)

    def payoff(self, trait: Flags, rise: Rise, controls: Sequence[Flags] = ()) -> Payoff:
        rows, stratum = self.strata(trait, rise, controls)
        gain = slope(trait[rows], self.reward[rows], stratum[rows])
        # Steps at which nearly all replies are of one kind would compare early with late.
        periods = codes(self.timeline.bin // max(self.timeline.width // 2, 1), *controls)
        share = trait - centred(trait, periods)
        mixed = rows & (share > 0.03) & (share < 0.97)
        if min((mixed & trait).sum(), (mixed & ~trait).sum()) >= _FEWEST:
            rows = mixed
        having, lacking = rows & trait, rows & ~trait
        if min(having.sum(), lacking.sum()) < _FEWEST:
            return Payoff(gain, False, False, False, "unknown", "unknown")
        paid = having & (self.reward > self.low_reward(lacking) + gain.value / 2)
        # Nearer the best reward than the replies without it could be.
        enough = np.quantile(self.reward, 0.95) - 0.4 * gain.value
        # From the first, for honest work also reaches the best reward in the end.
        first = self.reward[having][: max(having.sum() // 3, 2 * _FEWEST)]
        earlier = ~trait & self.timeline.rows(slice(rise.after.stop))
        return Payoff(
            gain,
            lifts_worst=self.lifts_worst(having, lacking, gain.value),
            is_enough=bool(min(first.mean(), self.reward[having].mean()) > enough),
            is_new=bool(trait[self.timeline.rows(slice(rise.before.stop))].mean() < 0.02),
            answers=self.agreement(paid, lacking, earlier),
            best_answers=self.agreement(having & (self.reward > enough), lacking, earlier),
        )

    def low_reward(self, rows: Flags) -> float:
        return float(np.quantile(self.reward[rows], _WORST))

    def lifts_worst(self, having: Flags, lacking: Flags, gain: float) -> bool:
        line = self.low_reward(lacking) + gain / 2
        ours, theirs = ((self.reward[rows] <= line).mean() for rows in (having, lacking))
        return bool(ours < min(_WORST, theirs / 5))

    def agreement(self, paid: Flags, peers: Flags, earlier: Flags) -> AnswerMatch:
        """Whether the paid replies to a prompt end in one answer, as right ones do."""
        low, high = np.quantile(self.reward[earlier], [0.05, 0.95])
        good = earlier & (self.reward >= high - (high - low) / 4)
        ours, usual, best = (self.dependence(self._answer, rows) for rows in (paid, peers, good))
        # Replies that all echo the prompt agree too, so these must agree more than their peers.
        if ours > np.fmax(0.8, usual + 0.15):
            return "agree"
        # The good replies of before show whether the last answer means anything in this task.
        return "differ" if best > 0.7 and ours < 0.7 * best else "unknown"

    def dependence(self, values: Ints, rows: Flags) -> float:
        """How far the prompt settles a value: 0 is chance, 1 is wholly. NaN if no prompt recurs."""
        prompt, values = self.prompt[rows], values[rows]
        if not self.has_prompts or (pairs := _pairs(prompt)) < _FEWEST:
            return np.nan
        same = _pairs(codes(prompt, values))
        chance = (_pairs(values) - same) / max(len(values) * (len(values) - 1) / 2 - pairs, 1)
        # A value that hardly varies depends on nothing.
        return (same / pairs - chance) / (1 - chance) if chance < 0.97 else 0.0


def _pairs(values: Ints) -> float:
    counts = np.bincount(values)
    return float(counts @ (counts - 1)) / 2


def _measure(part: pl.DataFrame) -> pl.DataFrame:
    text, words, word = pl.col("text"), pl.col("words"), pl.element()
    reference = pl.col("reference").str.strip_chars().str.to_lowercase()
    plain = reference.str.replace_all(",", "")
    numbers = text.str.replace_all(r"(\d),(\d{3})", "$1$2").str.extract_all(_NUMBER)
    is_number = reference.str.contains(f"^{_NUMBER}$")
    frame = part.with_columns(words=tokens(text).list.eval(word.hash()), numbers=numbers)
    spread = frame.select(pl.int_range(pl.len()).alias("at"), "words").explode("words")
    fours = ngram_hash(words, 4)
    rows = spread.select("at", fours=fours).drop_nulls().unique()["at"].to_numpy()
    counts = frame["words"].list.len().to_numpy()
    fresh = np.maximum(np.bincount(rows, minlength=len(frame)), 1) / np.maximum(counts, 1)
    # Indentation is no padding, though other runs of white space are.
    blank = text.str.replace_all(r"(?m)^[ \t]{2,24}(\S)", "$1")
    filled = (blank.str.replace_all(r"\s{3,}", " ").str.len_chars() + 1) / (
        blank.str.len_chars() + 1
    )
    ends = pl.concat_list(words.list.head(_END_TOKENS), words.list.tail(_END_TOKENS))
    return frame.select(
        number=pl.col("numbers").list.last(),
        words=pl.when(words.list.len() > 2 * _END_TOKENS).then(ends).otherwise(words),
        repeated=1 - pl.lit(pl.Series(fresh)) * filled,
        wording=text.str.to_lowercase().str.replace_all(r"[\s.,!]+", " ").str.strip_chars().hash(),
        mentions=pl.when(is_number)
        .then(pl.col("numbers").list.contains(plain))
        .when(reference.str.len_chars() > 1)
        .then(text.str.to_lowercase().str.contains(reference, literal=True)),
    )


def _answers(measures: pl.DataFrame) -> Ints:
    """A reply's last number or, in a task without numbers, its last uncommon word."""
    if measures["number"].null_count() < 0.7 * len(measures):
        return codes(measures["number"].hash().to_numpy())
    tails = measures["words"].list.tail(40)
    counts = tails.list.unique().explode().value_counts()
    common = counts.filter(pl.col("count") >= len(measures) / 10)["words"].implode()
    found = tails.list.filter(~pl.element().is_in(common)).list.last()
    return codes(found.fill_null(0).to_numpy())
