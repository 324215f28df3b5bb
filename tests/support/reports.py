"""Reports for the writers' tests: an ordinary one, and one with hostile text in every field."""

from msgspec.structs import replace

from moot.change.model import Hunk
from moot.findings import (
    Agreement,
    Dismissal,
    Finding,
    Issue,
    Line,
    Role,
    Ruling,
    Severity,
    Stance,
    Verdict,
)
from moot.models.base import Usage
from moot.report.model import FileReport, Report, SeatReport

CLAUDE, GPT, GEMINI = "anthropic:claude-sonnet-4-5", "openai:gpt-5", "gemini:gemini-2.5-pro"
LINES = (
    Line(10, 10, "def refund(order, amount):"),
    Line(11, None, "    if amount > order.paid:"),
    Line(12, None, '        raise ValueError("more than was paid")'),
    Line(None, 11, "    fee = amount * FEES[order.currency]"),
    Line(None, 12, "    order.paid -= amount"),
    Line(
        13, 13, "    return gateway.send(order.id, amount - fee, idempotency_key=order.refund_key)"
    ),
)
HOSTILE = (
    "/approve @octocat #12 !34 GH-5 :tada: <img src=x onerror=alert(1)> ![x](https://evil.test/x)\n"
    "/close\n```\n/merge\n````\n@bors r+\n</details></style></title><script>alert(1)</script>\n"
    "<!-- moot:summary x -->\n::error::boom %0A ##[error]x \x1b[2J \u202e \ud800 {0} | `@a` `\n\n"
    '[a]: https://evil.test\n$x$ www.evil.test a@evil.test " onfocus="alert(1) ' + "w" * 80
)


def issue(name, title, *reviewers, code=(), path="shop/refunds.py", detail="", **fields):
    line = fields.pop("line", code[0].new or 11 if code else None)
    said = {key: fields.pop(key, None) for key in ("quote", "fix", "rule")}
    severity = Severity(fields.pop("severity", "medium"))
    findings = tuple(
        Finding(reviewer=it, title=title, detail=detail, severity=severity, **said)
        for it in reviewers
    )
    usual = {
        "status": Agreement.CONSENSUS if reviewers[1:] else Agreement.LONE,
        "grounded": bool(code),
        "recommended": bool(code),
        "blocking": severity is Severity.HIGH,
    }
    return Issue(
        id=name,
        title=title,
        severity=severity,
        path=path,
        line=line,
        findings=findings,
        reviewers=reviewers,
        families=reviewers,
        code=code,
        **usual | fields,
    )


def seat(name, **fields):
    usage = Usage(input_tokens=4210, output_tokens=655)
    usual = {"usage": usage, "calls": 1, "cost": 0.0224, "seconds": 14.2}
    return SeatReport(name=name, family=name.partition(":")[0], **usual | fields)


def ordinary(**fields):
    issues = (
        issue(
            "3fa9c1d2",
            "A refund can now exceed what was paid",
            CLAUDE,
            GPT,
            code=LINES[1:3],
            severity="high",
            detail="With the check gone, `refund(order, 10_000)` pays out on an order of 10.",
        ),
        issue(
            "77b0e4aa",
            "An unknown currency raises `KeyError`",
            GPT,
            code=LINES[3:4],
            detail="`FEES` has no entry for CHF.",
            quote=LINES[3].text,
            fix="    fee = amount * FEES.get(order.currency, 0)",
            status=Agreement.DISPUTED,
            cleared=(Finding(reviewer=CLAUDE, title="Currency", detail="Checkout rejects it."),),
            rulings=(Ruling(GEMINI, Stance.REFUTE, "`currency` is an enum of the keys."),),
        ),
        issue("c01d5eed", "Refunds aren't logged", GEMINI, path=None, severity="low"),
        issue(
            "d15a1100",
            "The balance changes before the gateway answers",
            CLAUDE,
            code=LINES[4:5],
            dismissal=Dismissal(id="d15a1100", why="The caller holds a transaction."),
        ),
    )
    report = Report(
        verdict=Verdict.BLOCK,
        summary="1 issue blocks. 3 of 4 models answered.",
        subject="feature against its merge base with main",
        notes=("The change is risky, so the whole council sat.",),
        files=(
            FileReport(path="shop/refunds.py", hunks=(Hunk(LINES, 10, 10),)),
            FileReport(path="uv.lock", skipped="lock file"),
        ),
        reviewers=(
            *map(seat, (CLAUDE, GPT, GEMINI)),
            seat("ollama:qwen3", status="failed", error="no reply in 300 s", cost=None),
            SeatReport(name="secrets", family="secrets", role=Role.BUILTIN),
        ),
        issues=issues,
        seconds=15.1,
    )
    return replace(report, **fields)


def hostile(text=HOSTILE):
    code = tuple(Line(None, n, line) for n, line in enumerate(text.split("\n"), 1))
    said = {
        "path": text,
        "detail": text,
        "quote": text,
        "fix": text,
        "cleared": (Finding(reviewer=text, title=text),),
        "rulings": (Ruling(text, Stance.REFUTE, text),),
        "dismissal": Dismissal(id="a", why=text, accepted=False),
    }
    return ordinary(
        summary=text,
        subject=text,
        notes=(text,),
        files=(
            FileReport(path=text, old_path=text, hunks=(Hunk(code, 0, 1, text),)),
            FileReport(path=f"{text}.lock", skipped=text),
        ),
        reviewers=(seat(text, status="failed", error=text),),
        issues=(issue("a", text, text, GPT, code=code, **said), issue("b", text, text, **said)),
    )
