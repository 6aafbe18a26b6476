"""One HTML file with no script and nothing to load, in which each citation opens its quote."""

import re
from base64 import b64encode
from html import escape
from importlib.resources import files

from markdown_it.token import Token

from assistant.core.answers import UNVERIFIED, Answer, Source, quotes_from
from assistant.export.content import address, details, name, parser, pictures, remarks, title
from assistant.text.citations import split_marks
from assistant.text.claims import likest
from assistant.text.plain import is_web, printable

_PAGE = """\
<!doctype html>
<html><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="referrer" content="no-referrer"><title>{title}</title>
<style>{style}</style></head>
<body><main>
{body}
</main>
</body></html>
"""


def web_page(answer: Answer) -> str:
    markdown, quotes = parser(), list[str]()
    blocks = markdown.parse(printable(answer.answer))
    for block in blocks:
        sentence = ""
        for token in block.children or ():
            if token.type == "text":
                sentence = _mark_citations(token, sentence, answer, quotes)
    charts = (b64encode(picture).decode() for picture in pictures(answer))
    body = [f'<img alt="Chart" width="100%" src="data:image/png;base64,{chart}">' for chart in charts]
    body.append(markdown.renderer.render(blocks, markdown.options, {}))
    if answer.sources:
        listed = "\n".join(f'<li value="{source.n}">{_reference(source)}</li>' for source in answer.sources)
        body.append(f"<h2>Sources</h2>\n<ol>\n{listed}\n</ol>")
    body += [f"<p><small>{escape(remark)}</small></p>" for remark in remarks(answer)]
    return whole_page(title(answer), "\n".join([*body, *quotes]))


def whole_page(title: str, body: str, *, style: str = "") -> str:
    """`body` is HTML. `style` adds to the usual one."""
    usual = files("assistant.export").joinpath("page.css").read_text("utf-8")
    return _PAGE.format(title=escape(title), style=usual + style, body=body)


def _mark_citations(token: Token, opening: str, answer: Answer, quotes: list[str]) -> str:
    """Turns a piece of text into HTML, and adds what its citations open to `quotes`.

    Emphasis cuts a sentence into pieces, so the words since the last citation are taken and returned.
    """
    pieces, known = split_marks(token.content), {source.n: source for source in answer.sources}
    html = [escape(piece) for piece in pieces]
    pieces[0] = opening + pieces[0]
    for index in range(1, len(pieces), 2):
        cited = [known[int(n)] for n in re.findall(r"\d+", pieces[index]) if int(n) in known]
        if pieces[index] == UNVERIFIED:
            claim = likest(pieces[index - 1], [claim for claim in answer.claims if not claim.supported])
            html[index] = (
                f"<mark>{'[contradicted]' if claim and claim.verdict == 'contradicted' else UNVERIFIED}</mark>"
            )
            cited = [known[n] for n in claim.sources if n in known] if claim else []
        if cited:
            shown = "".join(_quote(source, pieces[index - 1], answer) for source in cited)
            quotes.append(f'<aside popover id="q{len(quotes)}">{shown}</aside>')
            html[index] = f'<button popovertarget="q{len(quotes) - 1}">{html[index]}</button>'
    token.type, token.content = "html_inline", "".join(html)
    return pieces[-1]


def _quote(source: Source, sentence: str, answer: Answer) -> str:
    """A page may be cited many times. This is its quote for the claim that the mark follows."""
    claim = likest(sentence, [claim for claim in answer.claims if source.n in claim.sources])
    text = " … ".join(quotes_from(source, [claim] if claim else [])) or source.text
    return f"<blockquote>{escape(printable(text))}</blockquote><p>[{source.n}] {_reference(source)}</p>"


def _reference(source: Source) -> str:
    shown, url = escape(name(source)), escape(address(source))
    link = f'<a href="{url}">{shown}</a>' if is_web(source.url) else shown
    return f"{link} <small>{escape(details(source))}</small>"
