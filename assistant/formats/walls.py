"""Pages that stand in front of the page: challenges, consent forms and empty script shells.

Each is known by having little text together with the machinery of its kind. One without that is read as a page.
"""

import re

from lxml.html import HtmlElement

from assistant.formats.elements import all_text, holds, length

SHELL_CHARACTERS = 300
NEEDS_SCRIPTS = "it shows no text without JavaScript"
_CHALLENGE_CHARACTERS = 1000
_CONSENT_CHARACTERS = 4000
_MOST = 0.8

_CHALLENGE = re.compile(
    r"captcha|turnstile|cf[-_]chl|cf-error|anubis[-_]challenge|_incapsula_|awswaf|ddos-guard|sec-cpt"
    r"|challenge-(?:form|running|stage|error|container)|/challenge[/.]|/orchestrate/",
    re.IGNORECASE,
)
_CONSENT = re.compile(r"consent|cookie-?wall|gdpr|onetrust|didomi|sp_message|privacy-?gate", re.IGNORECASE)
_MACHINERY = "//script/@src|//script/@id|//iframe/@src|//form/@action|//form/@id|//div/@id|//div/@class"
# What is typed into is a form with a guard, not a guard alone.
_GUARDED_FORM = "boolean(//form[.//textarea[not(contains(@name, 'captcha'))] or .//input[@type='email']])"
# The stock messages of frameworks and bot filters.
_NEEDS_SCRIPTS = re.compile(
    r"(?:enable|requires?|turn on|activate) javascript|verify(?:ing)? (?:that )?you are (?:a )?human"
    r"|javascript (?:is|must be) (?:required|disabled|enabled)"
    r"|^\W*(?:loading|please wait|just a moment|checking your browser|redirecting)\W*$",
    re.IGNORECASE | re.MULTILINE,
)


def has_challenge(root: HtmlElement) -> bool:
    """To be asked of the page as it came, while it still has its scripts and frames."""
    # reCAPTCHA's script is on every page of a site that has one form; only its box or frame is a challenge.
    marks = {mark for mark in root.xpath(_MACHINERY, smart_strings=False) if "/recaptcha/api.js" not in mark}
    return any(map(_CHALLENGE.search, marks)) and not holds(root, "article") and not root.xpath(_GUARDED_FORM)


def only_asks_for_scripts(block: HtmlElement) -> bool:
    if length(block) < SHELL_CHARACTERS and not holds(block, "p", "li", "td"):
        return True
    text = all_text(block)
    return length(block) < _CHALLENGE_CHARACTERS and bool(
        _NEEDS_SCRIPTS.search(text) or (len(text) < SHELL_CHARACTERS and "javascript" in text.lower())
    )


def asks_consent(root: HtmlElement) -> bool:
    """Whether the request is all that shows, and not a banner beside a short page."""
    body = next(root.iter("body"), root)
    if not holds(body, "button", "input") or holds(body, "article"):
        return False
    if (size := length(body)) > _CONSENT_CHARACTERS:
        return False
    boxes = [
        box
        for box in body.iter("div", "form", "section", "main")
        if _CONSENT.search(f"{box.get('id')} {box.get('class')} {box.get('action')}")
        and holds(box, "button", "input")
    ]
    # A form may hold only its buttons, with the request written around it.
    requests = (
        box.xpath("ancestor-or-self::*[.//p or .//h1][1]") if box.tag == "form" else [box] for box in boxes
    )
    return any(length(request) > _MOST * size for found in requests for request in found)


def wall(text: str, title: str, *, scripts: bool, challenge: bool, consent: bool) -> str | None:
    """Why this text is not the page's own, if it is not."""
    if challenge and len(text) < _CHALLENGE_CHARACTERS:
        return "it shows only a check for robots"
    if consent:
        return "it shows only a request for consent"
    if (
        scripts
        and len(text) < SHELL_CHARACTERS
        and (text.lstrip("# ") in ("", title) or _NEEDS_SCRIPTS.search(text))
    ):
        return NEEDS_SCRIPTS
    return None
