"""Shows where another source contradicts a supported claim, with who says which and when."""

from dataclasses import replace

from assistant.core.answers import Claim, Source
from assistant.text.plain import one_line
from assistant.verify.answering import answers
from assistant.verify.claims import Numbers, by_page
from assistant.verify.excerpts import keys_of
from assistant.verify.features import names_in
from assistant.verify.grounds import Grounds
from assistant.verify.marking import Verdict
from assistant.verify.verifier import Verifier


def with_disputes(verdict: Verdict, grounds: Grounds, verifier: Verifier, numbers: Numbers) -> Verdict:
    """A lone claim becomes one side of its dispute. A longer text has its disputes after it."""
    claims, sources = [*verdict.claims], {source.n: source for source in verdict.sources}
    shown: list[str] = []
    for claim in verdict.claims:
        if not claim.supported or not (dispute := _rival(claim, verdict, grounds, verifier)):
            continue
        (rival, quote), ours = dispute, sources[claim.sources[0]]
        n = numbers.setdefault((rival.url, rival.page), len(numbers) + 1)
        sources[n] = replace(rival, n=n)
        claims.append(Claim(quote, [n], True, quote, verdict="supported"))
        said = verdict.text if _is_lone(verdict) else f"“{one_line(claim.quote, 400)}” [{ours.n}]"
        sides = [f"- {_who(ours)}: {said}", f"- {_who(rival)}: “{one_line(quote, 400)}” [{n}]"]
        is_newer_note = rival.origin == ours.origin == "document" and (rival.published or "") > (
            ours.published or ""
        )
        shown += reversed(sides) if is_newer_note else sides
    if not shown:
        return verdict
    parts = [
        *[verdict.text] * (not _is_lone(verdict)),
        "The sources disagree.",
        "\n".join(dict.fromkeys(shown)),
    ]
    return replace(verdict, text="\n\n".join(parts), claims=claims, sources=list(sources.values()))


def _rival(claim: Claim, verdict: Verdict, grounds: Grounds, verifier: Verifier) -> tuple[Source, str] | None:
    """Another page that contradicts the claim, and its words."""
    cited = {source.url for source in verdict.sources if source.n in claim.sources}
    # A page about something else differs too. What the question does not name may be the disputed value itself.
    subject = names_in(claim.text) & keys_of(grounds.question or claim.text)
    others = [
        p
        for p in by_page(grounds.sources)
        if p.url not in cited and subject <= keys_of(f"{p.title} {p.text}")
    ]
    if not (other := verifier.denial(claim.text, Grounds(others, grounds.question))):
        return None
    rival = next(page for page in others if page.n in other.sources)
    is_about_it = answers(grounds.question or claim.text, [replace(other, text=other.quote)], [rival])
    return (rival, other.quote) if is_about_it else None


def _is_lone(verdict: Verdict) -> bool:
    return len(verdict.claims) == 1 and "\n" not in verdict.text


def _who(source: Source) -> str:
    return one_line(source.title, 60) + (f" ({source.published[:10]})" if source.published else "")
