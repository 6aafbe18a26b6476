"""Web addresses and DOIs, as they stand in running text."""

import re
from urllib.parse import quote, unquote

from assistant.text.plain import is_web

RESOLVER = "https://doi.org"
# Brackets belong to an address only in pairs, and the punctuation after it is the sentence's.
_PAIR = r"\([^\s()]*\)"
_TAIL = rf"""(?:[^\s<>"“”()\[\]|`，。；（）]|{_PAIR})*(?:[^\s<>"“”()\[\]|`，。；（）.,;:!?'’*]|{_PAIR})"""
_DOI = r"10\.\d{4,9}(?:/|%2[Ff])"
ADDRESS = (
    rf"(?:(?i:https?://|\bwww\.(?=\w+[.-]))|(?i:\bdoi:? ?|\b(?:dx\.)?doi\.org/)?(?<![\w.]){_DOI}){_TAIL}"
)
# What a Markdown link leads to, with its title.
TARGET = rf"""\( *(?:<(?P<enclosed>[^<>\n]*)>|(?P<target>(?:[^\s()]|{_PAIR})*))(?: +["'][^\n]*?["'])? *\)"""
IMAGE = rf"!\[[^\[\]\n]*\]\((?:[^()\n]|{_PAIR})*\)"


def address_of(written: str) -> str | None:
    """A web address, for one that may be a DOI or lack its scheme. None for a file, a mailbox or a place in the draft."""
    written = re.sub(r"\\([_()*&#~])", r"\1", written.strip()).replace("&amp;", "&")
    if named := re.fullmatch(rf"(?i:doi:? ?|(?:https?://)?(?:dx\.)?doi\.org/)?({_DOI}\S+)", written):
        return f"{RESOLVER}/{quote(unquote(named[1]), safe='/:()')}"
    if written.lower().startswith("www."):
        written = f"https://{written}"
    return re.sub(r"""[\s<>"\[\]]""", lambda unsafe: quote(unsafe[0]), written) if is_web(written) else None


def addresses_in(text: str) -> tuple[str, ...]:
    found = re.finditer(rf"\[[^\[\]\n]*\]{TARGET}|(?P<bare>{ADDRESS})", re.sub(IMAGE, "", text))
    addresses = (address_of(link["bare"] or link["enclosed"] or link["target"] or "") for link in found)
    return tuple(dict.fromkeys(filter(None, addresses)))


def doi_of(address: str) -> str | None:
    """Of an address at the resolver."""
    prefix = f"{RESOLVER}/"
    return unquote(address.removeprefix(prefix)) if address.startswith(prefix) else None


def page_of(address: str) -> str:
    """Links to two sections of one page need one request."""
    return address.partition("#")[0]
