"""Where a search may look."""

from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote, urlsplit


@dataclass(frozen=True)
class Filter:
    """A source must be on one of the `sites` or in one of the `paths`, if any are given, and as new as `since`.

    A site is a lower-case domain, which covers its subdomains, or a section of one: "example.org/guide".
    `paths` are absolute files and folders.
    """

    sites: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    since: date | None = None

    def __bool__(self) -> bool:
        return bool(self.sites or self.paths or self.since)

    @property
    def is_local(self) -> bool:
        """Whether it admits only files, so that no search may leave the machine."""
        return bool(self.paths and not self.sites)

    def admits(self, url: str, published: str | None) -> bool:
        """What has no date is not known to be recent."""
        return self.admits_place(url) and (not self.since or (published or "") >= self.since.isoformat())

    def admits_place(self, url: str) -> bool:
        if url.startswith("file:") and self.paths:
            inside = url.partition("#")[0] + "/"
            return any(inside.startswith(folder_url(path)) for path in self.paths)
        if self.sites:
            return any(_is_on(url, site) for site in self.sites)
        return not self.paths


EVERYWHERE = Filter()


def _is_on(url: str, site: str) -> bool:
    parts = urlsplit(url)
    host = (parts.hostname or "").rstrip(".")
    if "/" in site:
        return f"{host.removeprefix('www.')}{unquote(parts.path)}/".startswith(f"{site}/")
    return f".{host}".endswith(f".{site}")


@lru_cache(maxsize=256)
def folder_url(path: str | Path) -> str:
    """The start of the address of everything in a folder."""
    return Path(path).as_uri().removesuffix("/") + "/"
