"""Reports for the writers' tests: an ordinary one, and one with hostile text in every field."""

from msgspec.structs import replace

from moot.change.model import Hunk
from moot.findings import (
    Agreement,
    Dismissal,
    Finding,
    Issue,
    Line,
    LookUp,
    Proof,
    ProofStatus,
    Role,
    Ruling,
    Run,
    Script,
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
    if proof := fields.get("proof"):
        said["proof"] = Script(command=proof.command, path=proof.path, text=proof.text)
    rated = Severity(fields.pop("rated", severity))
    findings = tuple(
        Finding(reviewer=it, title=title, detail=detail, severity=rated, **said) for it in reviewers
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


SCRIPT = (
    "from shop import Order, refund\n\n"
    'print(refund(Order(id=7, paid=10, currency="EUR", refund_key="k"), amount=500) or "refused")\n'
    "if True:\n\tassert Order.last.paid >= 0, 'overpaid'\n"
)
TRACEBACK = """sent 500
Traceback (most recent call last):
  File "/work/shop/probe.py", line 5, in <module>
    assert Order.last.paid >= 0, 'overpaid'
           ^^^^^^^^^^^^^^^^^^^^
AssertionError: overpaid
"""


def proof(status="regression", **fields):
    usual = {
        "command": "python probe.py",
        "path": "probe.py",
        "text": SCRIPT,
        "old": Run(0, "refused\n"),
        "new": Run(1, TRACEBACK),
        "reader": GPT,
    }
    return Proof(status=ProofStatus(status), **usual | fields)


def followed_up():
    """A later review of a branch, with proofs, look-ups and a fixed issue."""
    agreed, disputed, *_ = ordinary().issues
    issues = (
        issue(
            "9a0be11e",
            "A refund can now exceed what was paid",
            CLAUDE,
            code=LINES[1:3],
            severity="high",
            rated="medium",
            detail="Nothing bounds `amount`:\n```python\nrefund(order, 500)\n```",
            proof=proof(summary="Before: a refund of 500 on 10 was refused. Now: it is sent."),
            seen_before=True,
            fix="    if amount > order.paid:\n        raise TooMuch()",
            fix_trial="passed: its proof now passes; no test broke",
        ),
        issue(
            "5a3ec0de",
            "The balance goes below zero",
            GPT,
            code=LINES[4:5],
            severity="low",
            proof=proof(),
            cause="9a0be11e",
        ),
        replace(agreed, title="The fee is taken from the customer's refund"),
        replace(disputed, proof=proof("unproved", new=Run(0, "refused\n"), reader=None)),
    )
    passes = proof("unproved", new=Run(0, ""))
    calls = (LookUp("read", "shop/orders.py:1-80"), LookUp("search", "refund(", failed=True))
    return ordinary(
        summary="2 issues block (at high or above); 2 others do not. 1 earlier issue is fixed.",
        issues=issues,
        fixed=(issue("f1bed000", "`order.id` is sent twice", GPT, code=LINES[5:], proof=passes),),
        reviewers=(
            seat(CLAUDE, look_ups=calls),
            seat(GPT, usage=Usage(), cost=None),
            SeatReport(name=GEMINI, family="gemini"),
            SeatReport(name="secrets", family="secrets", role=Role.BUILTIN),
        ),
    )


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
        "fix_trial": text,
    }
    ran = {"command": text, "path": text, "text": text, "old": Run(0, text), "new": Run(1, text)}
    proved = proof(**ran, summary=text, reader=text)
    void = proof("unproved", **ran, note=text)
    return ordinary(
        summary=text,
        subject=text,
        notes=(text,),
        files=(
            FileReport(path=text, old_path=text, hunks=(Hunk(code, 0, 1, text),)),
            FileReport(path=f"{text}.lock", skipped=text),
        ),
        reviewers=(seat(text, status="failed", error=text, look_ups=(LookUp(text, text),)),),
        issues=(
            issue("a", text, text, GPT, code=code, proof=proved, **said),
            issue("b", text, text, proof=void, **said),
        ),
        fixed=(issue("c", text, text, **said),),
    )
