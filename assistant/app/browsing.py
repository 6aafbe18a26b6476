"""Looking at the library: its items, their text and their files, and what a search can be limited to. All of it blocks."""

from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

from assistant.app.services import Services
from assistant.core.documents import Document
from assistant.core.errors import AssistantError, UsageError
from assistant.core.filter import Filter
from assistant.library import scope, sites
from assistant.library.library import Library, Stored
from assistant.library.zim import file_path
from assistant.text.plain import one_line

_MOST_DOCUMENTS = 200


def items(services: Services) -> list[Stored]:
    """The library's items, with each site in place of its pages."""
    return sites.entries(services.library)


def item_with_text(library: Library, name: str) -> tuple[Stored, str]:
    """By its id, address or path. The text of a site is the list of its pages."""
    if not library.lookup(name) and (site := sites.site_named(library, name)):
        return site, sites.contents_of(library, site)
    item = library.resolve(name)
    return item, library.document(item.id).text


def file_of(url: str) -> Path | None:
    """None for a page, and for an article inside an archive."""
    return file_path(url) if url.startswith("file:") and "#" not in url else None


def added_places(services: Services) -> tuple[list[str], list[str]]:
    """The paths and the hosts that the user has added."""
    places = services.library.places
    hosts = (urlsplit(site.url).hostname or "" for site in sites.list_sites(services.library))
    paths = [*places.of_kind("folder"), *places.of_kind("file")]
    return paths, list(dict.fromkeys(host.removeprefix("www.") for host in hosts))


def suggestions(services: Services, limit: str, typed: str) -> list[str]:
    """What could complete a limit, which is "in", "site" or "since"."""
    return scope.suggestions(services.store, limit, typed)


def sites_in(typed: str) -> list[str]:
    """The domains in a line. Other words are refused, so that a site's title is not taken for hosts."""
    names = typed.replace(",", " ").split()
    for name in names:
        if not ("." in name.strip(".") or ":" in name or name == "localhost"):
            raise UsageError(f"“{one_line(name, 80)}” is not a site. Give a domain, such as python.org.")
    return names


def held_scope(services: Services, hosts: Sequence[str], paths: Sequence[str], since: str | None) -> Filter:
    """A filter that names no file outside the library."""
    chosen = services.filter(hosts, paths, since)
    known = scope.known_paths(services.store) if chosen.paths else {}
    for path in map(Path, chosen.paths):
        if path not in known or (known[path] and not services.library.places.in_a_folder(str(path))):
            raise AssistantError(
                "not_found", f"{one_line(str(path))} is not in the library. Add it there first."
            )
    return chosen


def held_documents(services: Services, paths: Sequence[str]) -> list[Document]:
    """The library's documents at these paths, to check a text against."""
    if not paths:
        return []
    chosen, library = held_scope(services, (), paths, None), services.current_library
    library.refresh()
    if len(ids := scope.documents_in(library.store, chosen)) > _MOST_DOCUMENTS:
        raise UsageError(f"A text is checked against at most {_MOST_DOCUMENTS} documents. Name fewer.")
    if not ids:  # With no source, the text would be searched for on the web.
        raise UsageError("The library holds no document there. Name another file or folder, or attach it.")
    return [library.document(id) for id in ids]
