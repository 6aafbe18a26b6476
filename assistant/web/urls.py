"""Finding and comparing web addresses."""

import re
from collections.abc import Sequence
from urllib.parse import unquote, urlsplit, urlunsplit

_URL = re.compile(
    r"""(?:https?://|(?<![\w@./-])www\.)(?:(?!\]\()[^\s<>"`“”，。！？；、（）「」])+""", re.IGNORECASE
)
_TRACKING = re.compile(r"(?:utm_\w+|fbclid|gclid|msclkid|mc_[ce]id|igshid)=", re.IGNORECASE)
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}
_OPENERS = {")": "(", "]": "[", "}": "{"}
LONGEST_URL = 8000


def find_urls(text: str) -> list[str]:
    """Each address once, in order, without the sentence's punctuation."""
    found = (_trim(url) for url in _URL.findall(text) if len(url) <= LONGEST_URL)
    urls = (f"https://{url}" if url.lower().startswith("www.") else url for url in found)
    return list(dict.fromkeys(url for url in urls if url.partition("://")[2]))


def canonical(url: str) -> str:
    """The same page without its fragment, default port or tracking parameters."""
    try:
        parts = urlsplit(url.strip())
    except ValueError:
        return url
    if parts.scheme not in _DEFAULT_PORTS or not parts.netloc:
        return url
    user, at, host = parts.netloc.rpartition("@")
    netloc = user + at + host.lower().removesuffix(_DEFAULT_PORTS[parts.scheme])
    query = "&".join(pair for pair in parts.query.split("&") if not _TRACKING.match(pair))
    return urlunsplit((parts.scheme, netloc, parts.path or "/", query, ""))


def file_name(url: str) -> str:
    """The last part of a file's address. Another address stays whole."""
    return unquote(url.rpartition("/")[2]) if url.startswith("file:") else url


def short_names(urls: Sequence[str]) -> dict[str, str]:
    """Each address's file name, with as many of its folders as tell it from the others."""
    names = {}
    for url in urls:
        name, folders = file_name(url), unquote(url).split("/")[:-1]
        while folders and any(other != url and is_named(other, name) for other in urls):
            name = f"{folders.pop()}/{name}"
        names[url] = name
    return names


def is_named(url: str, name: str) -> bool:
    """Whether the address ends in this name, which may begin with folders."""
    return name == url or f"/{unquote(url)}".endswith(f"/{name}")


def _trim(url: str) -> str:
    while True:
        url = url.rstrip(".,;:!?'’*…")
        last = url[-1]
        if last not in _OPENERS or url.count(last) <= url.count(_OPENERS[last]):
            return url
        url = url[:-1]


def section_of(path: str) -> str:
    """The folder that an address's path stands for, with no closing slash: "/guide" for "/guide/intro.html"."""
    return re.sub(r"(?i)[^/]*\.(?:[sx]?html?|php|aspx?|jsp|md|txt|xml|pdf)$", "", path).rstrip("/")
