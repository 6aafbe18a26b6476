"""The draft as HTML with no script: each sentence coloured by its outcome, and its quotes under its paragraph."""

import re
from html import escape
from importlib.resources import files

from markdown_it.token import Token

from assistant.audits.findings import Audit, CitingClaim, Finding
from assistant.export.content import parser
from assistant.export.page import whole_page
from assistant.text.plain import is_web

# These carry a sentence's bounds through the parser. As punctuation, they leave emphasis beside them as it is.
_BOUND = re.compile(r"(⸢\d+⸣|⸤\d+⸥)")
_NO_BOUNDS = str.maketrans("⸢⸣⸤⸥", "[][]")
_NOTE_DEFINITION = re.compile(r"^\[(?=\^[^\]\s]+\]:)", re.MULTILINE)


def style() -> str:
    return files("assistant.audits").joinpath("audit.css").read_text("utf-8")


def web_page(audit: Audit) -> str:
    return whole_page(f"Audit of {audit.draft.title}", marked_html(audit), style=style())


def marked_html(audit: Audit) -> str:
    findings, markdown = audit.checked, parser().enable("reference")
    text = audit.draft.text.translate(_NO_BOUNDS)
    bounds = [(f.sentence.start, f"⸢{n}⸣") for n, f in enumerate(findings)]
    bounds += [(f.sentence.end, f"⸤{n}⸥") for n, f in enumerate(findings)]
    for at, bound in sorted(bounds, key=lambda bound: (-bound[0], bound[1])):
        text = text[:at] + bound + text[at:]
    # A footnote would pass for a link's definition, and vanish.
    blocks = markdown.parse(_NOTE_DEFINITION.sub("\n\\\\[", text), environment := dict[str, object]())
    shown: list[Token] = []
    waiting: list[CitingClaim] = []
    for block in blocks:
        shown.append(block)
        if block.children:
            waiting += (claim for ended in _colour(block.children, findings) for claim in ended.claims)
        elif waiting and (block.level == 0 or block.type == "paragraph_close") and block.nesting < 0:
            shown.append(Token("html_block", "", 0, content="".join(map(_note, waiting))))
            waiting = []
    body = _BOUND.sub("", markdown.renderer.render(shown, markdown.options, environment))
    return f'<div class="audit">{_summary(audit)}{body}</div>'


def _summary(audit: Audit) -> str:
    faults = "".join(
        f'<li>{_tags(finding)} <a href="#s{finding.sentence.start}">{escape(finding.claims[0].text)}</a></li>'
        for finding in audit.checked
        if finding.outcomes != ["supported"]
    )
    notices = "".join(f"<p><small>{escape(notice)}</small></p>" for notice in audit.notices)
    return f"<header><p>{escape(audit.summary)}</p>{faults and f'<ul>{faults}</ul>'}{notices}</header>"


def _colour(tokens: list[Token], findings: list[Finding]) -> list[Finding]:
    """Each piece of text is wrapped by itself, since a sentence may begin within emphasis. Gives those that ended."""
    current: Finding | None = None
    ended = []
    for token in tokens:
        if token.type == "link_open" and not is_web(str(token.attrs["href"])):
            del token.attrs["href"]
        elif token.type == "link_open":
            token.attrs |= {"rel": "noreferrer", "target": "_blank"}
        if token.type != "text":
            continue
        html = []
        for piece in filter(None, _BOUND.split(token.content)):
            if piece.startswith("⸢"):
                current = findings[int(piece[1:-1])]
                html.append(f'<span id="s{current.sentence.start}"></span>')
            elif piece.startswith("⸤"):
                ended.append(findings[int(piece[1:-1])])
                html.append(f" {_tags(ended[-1])}")
                current = None
            elif current:
                html.append(f'<mark class="{_kind(current.outcomes[0])}">{escape(piece)}</mark>')
            else:
                html.append(escape(piece))
        token.type, token.content = "html_inline", "".join(html)
    return ended


def _tags(finding: Finding) -> str:
    return " ".join(
        f'<span class="outcome {_kind(outcome)}">{outcome}</span>' for outcome in finding.outcomes
    )


def _note(claim: CitingClaim) -> str:
    """What is wrong stands open. A quote that only confirms is a click away."""
    quote = claim.evidence and f"<p>{escape(claim.evidence)}</p>"
    link = f'<a href="{escape(claim.cited)}" rel="noreferrer" target="_blank">{escape(claim.cited)}</a>'
    reason = claim.reason and f" ({escape(claim.reason)})"
    return (
        f'<details class="{_kind(claim.outcome)}"{"" if claim.supported else " open"}>'
        f"<summary><b>{claim.outcome.capitalize()}:</b> {escape(claim.text)}</summary>"
        f"{quote}<p>{link}{reason}</p></details>"
    )


def _kind(outcome: str) -> str:
    if outcome == "supported":
        return "sound"
    return "wrong" if outcome in ("contradicted", "paper retracted") else "doubtful"
