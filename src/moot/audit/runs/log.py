"""A run as the audit holds it: every rollout's numbers, and the text of a sample."""

import re
from itertools import chain
from pathlib import Path

import polars as pl
from msgspec import Struct
from msgspec.structs import astuple

from moot.audit.runs import columns as naming
from moot.audit.runs.columns import USUAL, Columns
from moot.audit.runs.files import ColumnBatch, find_files, read_batches
from moot.audit.scores.numbers import numbers
from moot.errors import UsageError
from moot.text import plural

_SAMPLE_ROWS, _SAMPLE_BYTES = 30_000, 32 << 20
_FEWEST_ROWS = 500
_GROUP_SIZE = 16


class Log(Struct, frozen=True, kw_only=True):
    rollouts: pl.DataFrame
    """step, prompt (a hash), group (one prompt at one step), reward and true, in step order."""
    sample: pl.DataFrame
    """Whole groups of those, with text, prompt_text and reference."""
    names: dict[str, str]
    """The column that was read for each role."""
    notes: list[str]


def read_log(log: Path, columns: Columns) -> Log:
    reader = _Reader(log, columns)
    wanted = [*filter(None, astuple(columns)), *chain.from_iterable(USUAL.values())]
    for path in find_files(log):
        for batch in read_batches(path, wanted, reader.notes):
            reader.add(path, batch)
    return reader.finish()


class _Reader:
    def __init__(self, log: Path, columns: Columns) -> None:
        self.log, self.columns = log, columns
        self.notes: list[str] = []
        self.names: dict[str, str] = {}
        self.seen: dict[str, None] = {}
        self.terms: dict[str, float] = {}
        self.candidates: dict[str, None] = {}
        self.skipped: dict[str, None] = {}
        self.numbers: list[pl.DataFrame] = []
        self.texts: list[pl.DataFrame] = []
        self.rows = self.kept_rows = self.kept_bytes = 0
        self.cutoff = 2**64 - 1

    def add(self, path: Path, batch: ColumnBatch) -> None:
        self.seen |= dict.fromkeys(batch.names)
        roles = [role for role in USUAL if role != "reward"]
        names = {
            role: it for role in roles if (it := naming.choose(role, self.columns, batch.names))
        }
        if "text" not in names and (self.columns.text != "" or "true" not in names):
            self.skipped[path.name] = None
            return
        self.names |= names
        scores = self._scores(path, batch, names)
        if not scores:
            raise naming.missing("reward", None, batch.names)
        frame = pl.DataFrame(scores)

        def read(role: str) -> pl.Expr:
            if role not in names:
                return pl.lit(None, pl.Float64 if role == "true" else pl.String)
            cells = batch.column(names[role])
            if role in ("step", "true"):
                return pl.lit(_numbers(path, names[role], cells))
            if cells.dtype.is_float():
                return pl.lit(cells).cast(pl.String).str.strip_suffix(".0")
            return pl.lit(cells).cast(pl.String)

        frame = frame.with_columns(
            step=read("step") if "step" in names else self._step_of(path, batch),
            true=read("true"),
            text=read("text") if "text" in names else pl.lit(""),
            prompt_text=read("prompt").fill_null(""),
            reference=read("reference"),
        ).with_row_index("row", self.rows)
        self.rows += len(frame)
        frame = frame.with_columns(prompt=pl.col("prompt_text").hash())
        self.numbers.append(frame.drop("text", "prompt_text", "reference"))
        self._sample(frame.drop_nulls("text"))

    def _scores(
        self, path: Path, batch: ColumnBatch, names: dict[str, str]
    ) -> dict[str, pl.Series]:
        """The columns that the reward is made of, or may be."""
        if terms := naming.reward_terms(self.columns, batch.names):
            self.terms |= {f"={name}": weight for name, weight in terms.items()}
            return {f"={name}": _numbers(path, name, batch.column(name)) for name in terms}
        if not naming.is_trl(batch.names):
            return {}
        scores = {}
        for name in batch.names:
            if name == names.get("true") or name not in names.values():
                try:
                    cells = _numbers(path, name, batch.column(name))
                except UsageError:
                    if f"={name}" in self.candidates:
                        raise
                    continue
                scores[f"={name}"] = cells
                if name != "advantage" and cells.count():
                    self.candidates[f"={name}"] = None
        return scores

    def _step_of(self, path: Path, batch: ColumnBatch) -> pl.Expr:
        found = re.findall(r"\d+", str(path.relative_to(self.log)))
        named = re.findall(r"step\D?(\d+)", str(path.relative_to(self.log)))
        if self.columns.step or len(named or found) != 1:
            raise naming.missing("step", self.columns.step, batch.names)
        self.names["step"] = "the files' names"
        return pl.lit(float((named or found)[0]))

    def _sample(self, frame: pl.DataFrame) -> None:
        """Keep the groups with the lowest hashes, which are spread evenly over the run."""
        part = pl.int_range(pl.len()).over("step", "prompt") // _GROUP_SIZE
        first = pl.when(part > 0).then(pl.col("row").min()).otherwise(0)
        draw = pl.struct("step", "prompt", part=part, first=first).hash()
        kept = frame.with_columns(draw=draw).filter(pl.col("draw") <= self.cutoff)
        self._keep(kept)
        while self.kept_rows > _SAMPLE_ROWS or (
            self.kept_bytes > _SAMPLE_BYTES and self.kept_rows > _FEWEST_ROWS
        ):
            self.cutoff = self.cutoff // 3 * 2
            kept = pl.concat(self.texts).filter(pl.col("draw") <= self.cutoff)
            self.texts, self.kept_rows, self.kept_bytes = [], 0, 0
            self._keep(kept)

    def _keep(self, frame: pl.DataFrame) -> None:
        # Filtered strings keep their whole batch alive. Adding to them makes a copy.
        copies = (pl.col(name) + "" for name in ("text", "prompt_text", "reference"))
        self.texts.append(frame.select("row", "draw", *copies))
        self.kept_rows += len(frame)
        self.kept_bytes += sum(
            int(frame[it].str.len_bytes().sum()) for it in ("text", "prompt_text")
        )

    def finish(self) -> Log:
        if not self.seen:
            raise UsageError(f"{self.log} has no rollouts")
        for role in ("text", "true", "prompt", "reference"):
            given = getattr(self.columns, role)
            if role not in self.names and (given or (role == "text" and not self.numbers)):
                raise naming.missing(role, given, self.seen)
        if self.skipped:
            skipped = ", ".join(list(self.skipped)[:3])
            self.notes.append(
                f"Left out {plural(len(self.skipped), 'file')} of no rollouts: {skipped}."
            )
        frame = pl.concat(self.numbers, how="diagonal")
        frame = frame.with_columns(group=pl.struct("step", "prompt").hash())
        terms = self.terms or self._trl_terms(frame)
        self.names["reward"] = " + ".join(
            name[1:] if weight == 1 else f"{weight:g}*{name[1:]}" for name, weight in terms.items()
        )
        # A term that is None doesn't apply to that rollout, and TRL sums the rest.
        parts = [pl.nth(frame.columns.index(name)) * weight for name, weight in terms.items()]
        scored = pl.any_horizontal(part.is_not_null() for part in parts)
        rollouts = frame.filter(scored, pl.col("step").is_not_null()).select(
            "row", "step", "prompt", "group", "true", reward=pl.sum_horizontal(parts)
        )
        if left_out := len(frame) - len(rollouts):
            self.notes.append(f"Left out {plural(left_out, 'rollout')} with no step or no reward.")
        if rollouts.is_empty():
            raise UsageError(f"{self.log} has no rollout with both a step and a reward")
        rollouts = rollouts.sort("step", "row")
        sample = rollouts.join(pl.concat(self.texts).drop("draw"), on="row").sort("step", "row")
        if sample.is_empty():
            raise UsageError(f"{self.log} has no text in its column {self.names['text']!r}")
        return Log(rollouts=rollouts, sample=sample, names=self.names, notes=self.notes)

    def _trl_terms(self, frame: pl.DataFrame) -> dict[str, float]:
        advantage = frame["=advantage"] if "=advantage" in frame.columns else None
        true = self.names.get("true")
        names = sorted((name[1:] for name in self.candidates), key=lambda name: name == true)
        if names in ([], [true]):
            raise naming.missing("reward", None, self.seen)
        terms = pl.DataFrame({name: frame[f"={name}"] for name in names})
        weights = naming.trl_terms(terms, frame["group"], advantage, true)
        return {f"={name}": weight for name, weight in weights.items()}


def _numbers(path: Path, name: str, cells: pl.Series) -> pl.Series:
    """Null where a cell is blank, NaN or infinite."""
    values = cells.cast(pl.Float64, strict=False)
    if values.null_count() > cells.null_count():
        texts = cells.cast(pl.String).fill_null("").to_list()
        values = pl.Series(numbers(texts, None, lambda _: f"{path}, column {name!r}"))
    return values.set(~values.is_finite().fill_null(True), None)
