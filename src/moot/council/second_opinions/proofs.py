"""moot runs each finding's script itself, and a second seat reads what it shows."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from moot.council.first_round import Sitting
from moot.council.second_opinions.panel import Claim, Inquiry, Panel, claim_text
from moot.findings import Finding, Issue, Proof, ProofStatus, Role, Run, Script, Seat, Stance
from moot.reviewers.model.listing import list_run
from moot.sandbox import SandboxError
from moot.syntax import is_code, is_test
from moot.synthesis.evidence import ProvedFinding
from moot.workspace.files import Workspace

if TYPE_CHECKING:
    from moot.workspace.runner import Runner

READING = Inquiry("reading of a proof", "proof")


async def sandbox_gaps(workspace: Workspace) -> list[str]:
    """If the sandbox can't start, nothing is run, and the review is incomplete for this reason."""
    try:
        if workspace.runner:
            await workspace.runner.start()
    except SandboxError as error:
        workspace.close()
        return [f"[run] is set, but nothing could be run: {error}"]
    return []


async def run_proof(script: Script, runner: "Runner") -> Proof:
    """Twice on both sides, so that a flaky script proves nothing."""

    async def both() -> Sequence[Run]:
        return await asyncio.gather(runner.run(script, "old"), runner.run(script, "new"))

    note = ""
    try:
        old, new = await both()
        status = _status(old, new)
        if status is not ProofStatus.UNPROVED and _status(*await both()) is not status:
            status, note = ProofStatus.UNPROVED, "A second run ended otherwise, so it is flaky."
    except (ValueError, SandboxError) as error:
        old = new = Run(None, "")
        status, note = ProofStatus.UNPROVED, f"It could not be run: {error}."
    fields = {name: getattr(script, name) for name in Script.__struct_fields__}
    return Proof(**fields, status=status, old=old, new=new, note=note)


def _status(old: Run, new: Run) -> ProofStatus:
    if new.exit == 0 or old.exit is None:
        return ProofStatus.UNPROVED
    return ProofStatus.REGRESSION if old.exit == 0 else ProofStatus.FAILURE


async def gather_evidence(
    issues: Sequence[Issue],
    sittings: Sequence[Sitting],
    seats: Mapping[str, Seat],
    runner: "Runner | None",
    panel: Panel,
) -> dict[str, ProvedFinding]:
    """The best proof of each issue that has one, by the issue's id."""
    own = {(it.command, it.path, it.text): it for s in sittings for it in s.review.proofs}
    old_tests = {path: it for s in sittings for path, it in s.review.old_tests.items()}
    running: dict[Script, asyncio.Future[Proof]] = {}

    async def prove(issue: Issue, finding: Finding) -> Proof | None:
        script = finding.proof
        if seats[finding.reviewer].role is Role.BUILTIN:
            if script:
                return own.get((script.command, script.path, script.text))
            return old_tests.get(finding.path or "") if finding.reviewer == "gaming" else None
        if not (script and runner):
            return None
        if script not in running:
            running[script] = asyncio.ensure_future(run_proof(script, runner))
        proof = await running[script]
        is_regression = proof.status is ProofStatus.REGRESSION
        return await _read(issue, finding, proof, seats, panel) if is_regression else proof

    async def best(issue: Issue) -> ProvedFinding | None:
        tried = []
        for finding in sorted(issue.findings, key=lambda it: -it.severity.rank):
            if proof := await prove(issue, finding):
                if proof.status is ProofStatus.REGRESSION:
                    return ProvedFinding(proof, finding)
                tried.append(ProvedFinding(proof, finding))
        return min(tried, key=lambda it: it.proof.status is ProofStatus.UNPROVED, default=None)

    standing = [issue for issue in issues if not issue.dismissed]
    found = await asyncio.gather(*map(best, standing))
    return {issue.id: it for issue, it in zip(standing, found, strict=True) if it}


async def _read(
    issue: Issue, finding: Finding, proof: Proof, seats: Mapping[str, Seat], panel: Panel
) -> Proof:
    """A proof shows a difference. The reader may void it as intended, or as testing nothing."""
    author = seats[finding.reviewer]
    readers = panel.anyone([author.name], [author.family])
    file = f"\n{proof.path} holds:\n{proof.text}" if proof.path else ""
    text = "\n\n".join(
        [
            claim_text(replace(issue, findings=(finding,))),
            f"## Its script, run as: {proof.command}{file}",
            list_run("Before the change", proof.old),
            list_run("After the change", proof.new),
        ]
    )
    # Tests, docs and the changelog are where a change says what it intends.
    telling = [file for file in panel.files if is_test(file.path) or not is_code(file.path)]
    code = panel.code_for(issue, also=telling)
    for reader in readers:  # The next only if one fails.
        rulings = await panel.ask(READING, [Claim(issue.id, text, code, [reader])])
        for ruling in rulings.get(issue.id, ()):
            if ruling.stance is Stance.REFUTE:
                note = f"{ruling.reviewer} set it aside: {ruling.reason}"
                return replace(
                    proof, status=ProofStatus.UNPROVED, note=note, reader=ruling.reviewer
                )
            summary = ruling.reason if ruling.stance is Stance.CONFIRM else ""
            return replace(proof, summary=summary, reader=ruling.reviewer)
    return proof
