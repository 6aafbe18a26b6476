"""An audit as text, as an answer, and as a file."""

from pathlib import Path

from assistant.audits.findings import Audit, CitingClaim, Finding
from assistant.core.answers import Answer, Claim
from assistant.core.errors import UsageError
from assistant.export.saving import check_destination, write
from assistant.text.inert import inert
from assistant.text.plain import literal, one_line

SUFFIXES = (".html", ".docx", ".md")


def as_answer(audit: Audit) -> Answer:
    """It is `grounded` only if every sentence cites a source that supports it."""
    claims: list[Claim] = []
    for finding in audit.findings:
        claims += finding.claims or [_unchecked(finding)]
    grounded = bool(claims) and all(claim.supported for claim in claims)
    return Answer(_marked(audit), "search", [], grounded, audit.sources, claims, audit.notices)


def as_markdown(audit: Audit) -> str:
    """The marked draft, and after it the quotes, with the faults first."""
    claims = sorted(
        (claim for finding in audit.checked for claim in finding.claims), key=lambda c: c.supported
    )
    return "\n\n".join([_marked(audit), "---", audit.summary, "\n".join(map(_item, claims))])


def check_output(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise UsageError(f"{path.name or path} must end in .html, .docx or .md.")
    check_destination(path)


def as_file(audit: Audit, suffix: str) -> bytes:
    match suffix.lower():
        case ".html":
            from assistant.audits.web_page import web_page

            return web_page(audit).encode()
        case ".docx":
            from assistant.audits.comments import with_comments

            return with_comments(audit)
    return inert("\n\n".join([as_markdown(audit), *map(literal, audit.notices)]) + "\n").encode()


def save(audit: Audit, path: Path) -> None:
    write(path, as_file(audit, path.suffix))


def _marked(audit: Audit) -> str:
    text = audit.draft.text
    for finding in sorted(audit.checked, key=lambda finding: -finding.sentence.end):
        end = finding.sentence.end
        text = f"{text[:end]} [{'; '.join(finding.outcomes)}]{text[end:]}"
    return text


def _item(claim: CitingClaim) -> str:
    lines = [
        f"- **{claim.outcome.capitalize()}:** {literal(one_line(claim.text, 300))}",
        literal(claim.evidence),
        literal(claim.cited) + (f" ({literal(claim.reason)})" if claim.reason else ""),
    ]
    return "\n  ".join(filter(None, lines))


def _unchecked(finding: Finding) -> Claim:
    reason = "what it cites has no web address or DOI" if finding.sentence.unaddressed else "it cites nothing"
    return Claim(finding.sentence.statement.text, [], False, reason=reason)
