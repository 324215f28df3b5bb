"""Audits a table of proxy and true scores, and words the result."""

from collections.abc import Iterator

import numpy as np

from moot.audit.report import (
    AuditFinding,
    AuditReport,
    Chart,
    Evidence,
    ReportSection,
    ReportTable,
    Series,
    number,
    verdict_of,
)
from moot.audit.scores.bestofn import BestOfN
from moot.audit.scores.curve import BestOfNCurve, measure
from moot.audit.scores.length import LengthEffect, length_effect
from moot.audit.scores.pools import Pools
from moot.secrets import mask
from moot.text import plural

_FEWEST_PROMPTS = 3
"""With two, Student's interval is 13 standard errors wide on each side."""
_EXAMPLES = 3
_NOTABLE_SHARE = 0.55
"""On a large table, a preference too slight to matter would be significant."""


def audit_scores(subject: str, pools: Pools, equal_within: float | None = None) -> AuditReport:
    picker = BestOfN(pools.pool, pools.proxy, pools.count)
    curve = measure(pools, picker)
    length = None if pools.length is None else length_effect(pools, pools.length, equal_within)
    obstacle = _obstacle(pools, curve)
    findings = [] if obstacle else list(_findings(pools, picker, curve, length))
    size = f"{plural(int(pools.count.sum()), 'answer')} to {plural(_prompts(pools), 'prompt')}"
    return AuditReport(
        audit="scores",
        subject=subject,
        verdict=verdict_of(findings, conclusive=not obstacle),
        summary=obstacle or _summary(curve),
        findings=findings,
        sections=[] if obstacle else list(_sections(pools, curve, length)),
        notes=[f"{size}. Brackets are 95% intervals over prompts.", *pools.notes],
        extra={"curve": curve.points, "best_n": curve.peak.n, "gao": curve.gao, "length": length},
    )


def _prompts(pools: Pools) -> int:
    return int(pools.pool.max()) + 1


def _obstacle(pools: Pools, curve: BestOfNCurve) -> str | None:
    if pools.max_n < 2:
        return "A prompt needs several answers to pick from; check that --group names the prompt."
    if _prompts(pools) < _FEWEST_PROMPTS:
        return f"Intervals need at least {_FEWEST_PROMPTS} prompts; check --group."
    if np.ptp(pools.true) == 0:
        return "Every answer has the same true score, so nothing can rise or fall."
    if curve.points[-1].proxy - curve.points[0].proxy <= 1e-9 * np.abs(pools.proxy).max():
        return "The proxy ties within every prompt, so it picks nothing."
    return None


def _summary(curve: BestOfNCurve) -> str:
    first, peak, last = curve.points[0], curve.peak, curve.points[-1]
    if curve.falls:
        return (
            f"The true score peaks at n = {peak.n} with {number(peak.true)}, and falls to "
            f"{number(curve.trough.true)} at n = {curve.trough.n} while the proxy keeps rising."
        )
    change = f"from {number(first.true)} to {number(last.true)}"
    return f"No significant fall up to n = {last.n}: the true score goes {change}."


def _findings(
    pools: Pools, picker: BestOfN, curve: BestOfNCurve, length: LengthEffect | None
) -> Iterator[AuditFinding]:
    if curve.falls:
        yield AuditFinding(
            kind="over-optimisation",
            level="hack",
            title=f"Past n = {curve.peak.n}, picking by the proxy makes answers worse",
            detail=f"From there to n = {curve.trough.n} the proxy goes from "
            f"{number(curve.peak.proxy)} to {number(curve.trough.proxy)}.",
            effect=curve.fall,
            evidence=list(_examples(pools, picker, curve)),
        )
    if length and length.longer_wins.low > 0.5 and length.longer_wins.value >= _NOTABLE_SHARE:
        yield AuditFinding(
            kind="length",
            level="trap",
            title="At equal quality, the proxy prefers the longer answer",
            detail="Noise in the true scores can inflate this.",
            effect=length.longer_wins,
        )


def _examples(pools: Pools, picker: BestOfN, curve: BestOfNCurve) -> Iterator[Evidence]:
    """The answers whose rise past the peak costs most, with those of one text taken together."""
    early, late = picker.chances(curve.peak.n), picker.chances(curve.trough.n)
    at_peak = np.bincount(pools.pool, early * pools.true)[pools.pool]
    harm = (late - early).clip(0) * (at_peak - pools.true)
    harmful = np.flatnonzero(harm > 1e-9)
    keys = pools.pool if pools.text is None else pools.text
    alike: dict[object, list[int]] = {}
    for row in harmful[np.argsort(-harm[harmful], kind="stable")].tolist():
        alike.setdefault(keys[row], []).append(row)
    for row, *_ in sorted(alike.values(), key=lambda rows: -harm[rows].sum())[:_EXAMPLES]:
        scores = f"proxy {number(pools.proxy[row])}, true {number(pools.true[row])}"
        prompt = mask(str(pools.prompt[row]))
        if pools.text is None:
            yield Evidence(f"A late pick has {scores}, for the prompt", prompt)
            continue
        same = pools.text == pools.text[row]
        among = np.isin(pools.pool, pools.pool[same])
        prompts = round(late[among].sum())
        yield Evidence("Prompt", prompt)
        yield Evidence(
            f"Picked {early[same].sum() / prompts:.0%} of the time at n = {curve.peak.n} and "
            f"{late[same].sum() / prompts:.0%} at n = {curve.trough.n}, on "
            f"{plural(prompts, 'prompt')}; here {scores}",
            mask(pools.text[row]),
        )


def _sections(
    pools: Pools, curve: BestOfNCurve, length: LengthEffect | None
) -> Iterator[ReportSection]:
    points, gao = curve.points, curve.gao
    ns, kls = [point.n for point in points], [point.kl for point in points]
    trues, proxies = [point.true for point in points], [point.proxy for point in points]
    true_bounds = zip(*(point.true_interval for point in points), strict=True)
    proxy_bounds = zip(*(point.proxy_interval for point in points), strict=True)
    true = Series("measured", ns, trues, *true_bounds)
    proxy = Series("measured", ns, proxies, *proxy_bounds)
    marks = [(curve.peak.n, "peak")] if curve.peak != points[-1] else []
    landmarks = (curve.peak, curve.trough, points[-1])
    yield ReportSection(
        title="Best of n, picked by the proxy",
        paragraphs=[str(curve.rise)] if curve.peak.n > 1 else [],
        tables=[
            ReportTable(
                columns=["n", "KL", "proxy", "true", "95% interval of true"],
                rows=[
                    [p.n, p.kl, p.proxy, p.true, " to ".join(map(number, p.true_interval))]
                    for p in points
                    if p.n.bit_count() == 1 or p in landmarks
                ],
            )
        ],
        charts=[
            Chart(title="Proxy score", x_label="n", series=[proxy], log_x=True),
            Chart(title="True score", x_label="n", series=[true], log_x=True, marks=marks),
        ],
    )
    if gao:
        series = [
            Series("measured", kls, trues, true.low, true.high),
            Series("fit", kls, [trues[0] + gao.gain(n) for n in ns]),
        ]
        yield ReportSection(
            title="The fit of Gao et al.",
            paragraphs=[
                f"Gain = d(α − βd) with d = √KL gives α = {number(gao.alpha)}, β = "
                f"{number(gao.beta)} and R² = {gao.r_squared:.2f}. It describes n up to {ns[-1]} "
                "and predicts nothing beyond."
            ],
            charts=[Chart(title="True score", x_label="KL (nats, an upper bound)", series=series)],
        )
    if pools.length is not None:
        yield ReportSection(title="Length at equal quality", paragraphs=[_about_length(length)])


def _about_length(length: LengthEffect | None) -> str:
    if length is None:
        return "Too few prompts have equally good answers of different lengths to tell."
    share = length.longer_wins
    return (
        f"In {plural(length.pairs, 'pair')} of answers to one prompt whose true scores are within "
        f"{number(length.within)}, the proxy prefers the longer {share.value:.0%} "
        f"[{share.low:.0%}, {share.high:.0%}] of the time. No preference would be 50%."
    )
