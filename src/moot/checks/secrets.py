"""The `secrets` reviewer, and the masking that keeps secrets from models, logs and reports."""

import re

from msgspec.structs import replace

from moot.change.model import Change
from moot.findings import Finding, Severity

_TOKEN = re.compile(r"gh[pousr]_[A-Za-z0-9]{36,}|AKIA[A-Z2-7]{16}")


def mask(text: str) -> str:
    return _TOKEN.sub("MASKED_SECRET", text)


def mask_change(change: Change) -> Change:
    return replace(
        change,
        files=tuple(
            replace(
                f,
                before=f.before and mask(f.before),
                after=f.after and mask(f.after),
                hunks=tuple(
                    replace(h, lines=tuple(replace(l, text=mask(l.text)) for l in h.lines))
                    for h in f.hunks
                ),
            )
            for f in change.files
        ),
    )


def find_secrets(change: Change) -> list[Finding]:
    return [
        Finding(
            reviewer="secrets",
            rule="token",
            title="A token is added",
            path=f.path,
            line=l.new,
            quote=mask(l.text),
            severity=Severity.CRITICAL,
        )
        for f in change.files
        for l in f.added()
        if _TOKEN.search(l.text)
    ]
