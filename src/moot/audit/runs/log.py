"""A run as the audit holds it: every rollout's numbers, and the text of a sample."""

import json
import re
from collections import Counter
from itertools import chain
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
import polars as pl
from msgspec import Struct
from msgspec.structs import astuple

from moot.audit.arrays import Floats
from moot.audit.numbers import numbers
from moot.audit.records import CutShort
from moot.audit.runs.columns import USUAL, Columns, choose, missing, reward_terms
from moot.audit.runs.trl import is_trl, trl_terms
from moot.audit.table import SUFFIXES, DataTable, read_batches, structured, suffix
from moot.errors import UsageError
from moot.text import plural, well_formed

_SAMPLE_ROWS, _SAMPLE_BYTES = 30_000, 32 << 20
"""Finding phrases in this much takes a few seconds, and about 400 MB."""
_FEWEST_ROWS = 500
"""Kept however long they are, since fewer show no trend."""
_GROUP_SIZE = 16
"""A usual number of replies to a prompt. Larger groups, as with no prompts, are drawn in parts."""
_TEXTS = {"text": "text", "prompt": "prompt_text", "reference": "reference"}


class RunLog(Struct, frozen=True, kw_only=True):
    rollouts: pl.DataFrame
    """step, prompt (a hash), group (one prompt at one step), reward and true, in step order."""
    sample: pl.DataFrame
    """Whole groups of those, with text, prompt_text and reference."""
    names: dict[str, str]
    """The column that was read for each role."""
    notes: list[str]


def read_log(log: Path, columns: Columns) -> RunLog:
    reader = _LogReader(log, columns)
    wanted = [*filter(None, astuple(columns)), *chain.from_iterable(USUAL.values())]
    for path in _files(log):
        try:
            for batch in read_batches(path, wanted):
                reader.add(path, batch)
        except CutShort:
            reader.notes.append(f"Left out the last line of {path.name}, which is cut short.")
    return reader.finish()


def _files(log: Path) -> list[Path]:
    """The file itself, or a folder's files of one kind. TRL's are in `completions`."""
    if not log.is_dir():
        return [log]
    folder = log / "completions" if (log / "completions").is_dir() else log
    for pattern in ("[!.]*", "*[0-9]/[!.]*"):
        files = [it for it in folder.glob(pattern) if suffix(it) in SUFFIXES and it.is_file()]
        if files:
            kind = max(SUFFIXES, key=Counter(map(suffix, files)).__getitem__)
            return sorted(path for path in files if suffix(path) == kind)
    raise UsageError(f"{log} holds no {', '.join(SUFFIXES)} file; name the folder of steps")


class _LogReader:
    def __init__(self, log: Path, columns: Columns) -> None:
        self.notes: list[str] = []
        self._log, self._columns = log, columns
        self._names: dict[str, str] = {}
        self._seen: dict[str, None] = {}
        self._skipped: dict[str, None] = {}
        self._terms: dict[str, float] = {}
        self._is_number: dict[str, bool] = {}
        """Of each column that could be one of TRL's reward functions, once it has a value."""
        self._rollouts: list[pl.DataFrame] = []
        self._scores: list[pl.DataFrame] = []
        self._texts: list[pl.DataFrame] = []
        self._rows = self._unsorted = 0
        self._cutoff = 2**64 - 1

    def add(self, path: Path, batch: DataTable) -> None:
        self._seen |= dict.fromkeys(batch.columns)
        roles = [role for role in USUAL if role != "reward"]
        names = {role: it for role in roles if (it := choose(role, self._columns, batch))}
        if "text" not in names and (self._columns.text != "" or "true" not in names):
            self._skipped[path.name] = None
            return
        self._names |= names
        self._scores.append(pl.DataFrame(self._reward_parts(batch, names), nan_to_null=True))
        size = len(batch.lines)
        texts = {role: batch.column(names[role]) for role in _TEXTS if role in names}
        prompts = texts.get("prompt") or [""] * size
        numeric = {
            "step": _numbers(batch, names["step"]) if "step" in names else self._step_of(path),
            "true": _numbers(batch, names["true"]) if "true" in names else np.full(size, np.nan),
            "prompt": [crc32(str(cell).encode(errors="replace")) for cell in prompts],
        }
        frame = pl.DataFrame(numeric, nan_to_null=True).with_row_index("row", self._rows)
        self._rollouts.append(frame)
        self._sample(frame, {"text": [""] * size} | texts)
        self._rows += size

    def _reward_parts(self, batch: DataTable, names: dict[str, str]) -> dict[str, Floats]:
        """The columns that the reward is made of or, in TRL's logs, may be."""
        if terms := reward_terms(self._columns, batch):
            self._terms |= terms
            return {name: _numbers(batch, name) for name in terms}
        parts = {}
        for name in batch.columns if is_trl(batch) else ():
            has_role = name in names.values() and name != names.get("true")
            if has_role or self._is_number.get(name) is False:
                continue
            try:
                parts[name] = _numbers(batch, name)
            except UsageError:
                if self._is_number.setdefault(name, False):
                    raise
            else:
                if not np.isnan(parts[name]).all():
                    self._is_number[name] = True
        if not parts:
            raise missing("reward", None, batch.columns)
        return parts

    def _step_of(self, path: Path) -> float:
        name = str(path.relative_to(self._log))
        found = re.findall(r"step\D?(\d+)", name) or re.findall(r"\d+", name)
        if self._columns.step or len(found) != 1:
            raise missing("step", self._columns.step, self._seen)
        self._names["step"] = "the files' names"
        return float(found[0])

    def _sample(self, frame: pl.DataFrame, texts: dict[str, list[Any]]) -> None:
        """Keep the groups with the lowest hashes, which are spread evenly over the run."""
        part = pl.int_range(pl.len()).over("step", "prompt") // _GROUP_SIZE
        # Parts are counted afresh in each batch, so the batch tells them apart.
        batch = pl.when(part > 0).then(self._rows).otherwise(0)
        kept = frame.select("row", draw=pl.struct("step", "prompt", part=part, batch=batch).hash())
        kept = kept.filter(pl.col("draw") <= self._cutoff)
        rows = (kept["row"] - self._rows).to_list()
        for role, name in _TEXTS.items():
            cells = [_text(texts[role][row]) if role in texts else None for row in rows]
            kept = kept.with_columns(pl.Series(name, cells, pl.String))
        self._texts.append(
            kept.drop_nulls("text").with_columns(pl.col("prompt_text").fill_null(""))
        )
        self._unsorted += int(kept.estimated_size())
        if self._unsorted > _SAMPLE_BYTES / 4:
            self._trim()

    def _trim(self) -> None:
        texts, count = pl.concat(self._texts).sort("draw"), pl.int_range(pl.len())
        size = (pl.col("text").str.len_bytes() + pl.col("prompt_text").str.len_bytes()).cum_sum()
        over = (count >= _SAMPLE_ROWS) | ((size > _SAMPLE_BYTES) & (count >= _FEWEST_ROWS))
        if len(dropped := texts.filter(over)):
            self._cutoff = dropped["draw"][0] - 1
        # Filtered strings keep all of the old ones alive. Adding to them makes a copy.
        kept = texts.filter(pl.col("draw") <= self._cutoff).with_columns(pl.col(pl.String) + "")
        self._texts, self._unsorted = [kept], 0

    def finish(self) -> RunLog:
        if not self._seen:
            raise UsageError(f"{self._log} has no rollouts")
        for role in ("text", "true", "prompt", "reference"):
            given = getattr(self._columns, role)
            if role not in self._names and (given or (role == "text" and not self._rollouts)):
                raise missing(role, given, self._seen)
        if self._skipped:
            files, some = plural(len(self._skipped), "file"), ", ".join([*self._skipped][:3])
            self.notes.append(f"Left out {files} of no rollouts: {some}.")
        frame = pl.concat(self._rollouts).with_columns(group=pl.struct("step", "prompt").hash())
        rollouts = frame.with_columns(reward=self._reward(frame["group"]))
        rollouts = rollouts.drop_nulls(["step", "reward"]).sort("step", "row")
        if left_out := len(frame) - len(rollouts):
            self.notes.append(f"Left out {plural(left_out, 'rollout')} with no step or no reward.")
        if rollouts.is_empty():
            raise UsageError(f"{self._log} has no rollout with both a step and a reward")
        self._trim()
        sample = rollouts.join(self._texts[0].drop("draw"), on="row").sort("step", "row")
        if sample.is_empty():
            raise UsageError(f"{self._log} has no text in its column {self._names['text']!r}")
        return RunLog(rollouts=rollouts, sample=sample, names=self._names, notes=self.notes)

    def _reward(self, group: pl.Series) -> pl.Series:
        scores = pl.concat(self._scores, how="diagonal")
        if not (terms := self._terms or trl_terms(scores, group, self._names.get("true"))):
            raise missing("reward", None, self._seen)
        self._names["reward"] = " + ".join(
            name if weight == 1 else f"{weight:g}*{name}" for name, weight in terms.items()
        )
        # A term that is None doesn't apply to that rollout, and TRL sums the rest.
        parts = pl.DataFrame([scores[name] * weight for name, weight in terms.items()])
        return parts.sum_horizontal().set(parts.max_horizontal().is_null(), None)


def _numbers(batch: DataTable, name: str) -> Floats:
    """NaN where a cell is blank or infinite."""
    values = numbers(
        batch.column(name),
        None,
        lambda at: f"{batch.name}, line {batch.lines[at]}, column {name!r}",
    )
    return np.where(np.isinf(values), np.nan, values)


def _text(cell: Any) -> str | None:
    """Of a conversation, what the assistant said. One that ends with the user is a prompt."""
    if isinstance(cell, str) and re.match(r"""\[\{['"](role|content)['"]""", cell):
        cell = structured(cell)
    if isinstance(cell, list):
        said = [turn for turn in cell if isinstance(turn, dict) and turn.get("role") == "assistant"]
        is_reply = said and not (isinstance(cell[-1], dict) and cell[-1].get("role") == "user")
        return "\n".join(filter(None, map(_text, said if is_reply else cell)))
    if isinstance(cell, dict):
        parts = [cell[key] for key in ("content", "text", "tool_calls") if cell.get(key)]
        return _text(parts) if parts or "role" in cell else json.dumps(cell, default=str)
    if isinstance(cell, float):  # pandas makes floats of whole numbers, and NaN of blanks
        return None if np.isnan(cell) else str(cell).removesuffix(".0")
    # A reply cut off in mid-character leaves a lone surrogate, which polars refuses.
    return None if cell is None else well_formed(str(cell))
