"""What a name given to `library remove` stands for, under every name that it has had."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from assistant.core.errors import AssistantError
from assistant.core.filter import Filter
from assistant.core.wording import count
from assistant.library.exclusions import Exclusions, marks_of
from assistant.library.library import Library
from assistant.library.places import is_within
from assistant.library.sites import Site, SitePages, keep_out, site_named
from assistant.library.syncing import Report, Sync
from assistant.library.zim import file_path
from assistant.store.database import as_id
from assistant.text.plain import is_web


@dataclass
class Removal:
    """`documents` gives a title for each id, also of files that have been deleted.

    `urls` are all their addresses. `paths` are the files and folders that go, and `folders` those of them that
    were added. `elsewhere` names what the library does not hold, though conversations have copies of it.
    The pages of `sites` are among the documents.
    """

    documents: dict[int, str] = field(default_factory=dict)
    urls: set[str] = field(default_factory=set)
    paths: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    elsewhere: list[str] = field(default_factory=list)
    sites: list[Site] = field(default_factory=list)
    site_pages: set[int] = field(default_factory=set)

    @property
    def names(self) -> dict[int, str]:
        """What goes, as `library list` shows it."""
        sites = {site.id: f"{site.url} ({count(site.pages, 'page')})" for site in self.sites}
        return sites | {id: title for id, title in self.documents.items() if id not in self.site_pages}

    def covers(self, url: str) -> bool:
        return url in self.urls or bool(self.paths and Filter(paths=tuple(self.paths)).admits_place(url))


def take_in(
    library: Library, names: Iterable[str], is_cited: Callable[[str], bool], removal: Removal
) -> None:
    """Add what these names stand for. `is_cited` tells whether a conversation drew on an address, or on one below it."""
    renamed = Sync(library, Report()).follow_moves()
    for name in dict.fromkeys(names):
        if site := site_named(library, name):
            _take_site(library, site, removal)
            continue
        documents, path = _named(library, name, renamed)
        url = Path(path).as_uri() if path else name.strip()
        if not documents and not (path and _is_followed(library, path)):
            if not ((path or is_web(url)) and is_cited(url)):
                library.resolve(name)  # It raises the usual error.
            removal.elsewhere.append(name)
            removal.urls.add(url)
        removal.paths += [path] if path else []
        for document in documents:
            held, urls = library.stored(document), library.former_names.of(document)
            removal.urls.update(urls, [held.url] if held else [])
            removal.documents[document] = (held.title or held.url) if held else file_path(urls[-1]).name
            if held and held.url.startswith("file:") and not (path and is_within(_path(held.url), path)):
                removal.paths.append(_path(held.url))
    added = library.places.of_kind("folder")
    removal.folders = [folder for folder in added if any(is_within(folder, path) for path in removal.paths)]


def carry_out(library: Library, removal: Removal) -> None:
    """Call it inside the erasure's transaction."""
    places = library.places
    for path in removal.paths:
        files = places.files_in(path)
        places.remove(path)
        # A link in an added folder leads to a file that may lie anywhere.
        if places.in_a_folder(path) or any(places.kind(file.place) == "folder" for file in files):
            marks = (mark for file in files for mark in marks_of(file.identity, file.digest, file.signature))
            Exclusions(library.store).add(path, marks)
    for site in removal.sites:
        SitePages(library, site.id).remove()
    for document in removal.documents:
        keep_out(library, document)
        library.delete(document)
        library.former_names.forget(document)


def _take_site(library: Library, site: Site, removal: Removal) -> None:
    """Pages that a remaining site holds too stay. Answers may cite pages that a sync has since dropped."""
    removal.sites.append(site)
    pages = SitePages(library, site.id)
    going = pages.documents(apart_from=[site.id for site in removal.sites])
    removal.documents |= going
    removal.site_pages.update(going)
    removal.urls.update(going.values(), (url for url in pages.addresses() if not library.lookup(url)))


def _named(library: Library, name: str, renamed: dict[str, str]) -> tuple[list[int], str | None]:
    """The documents, and the path if the name is one."""
    if (id := as_id(name.strip())) and (library.stored(id) or library.former_names.of(id)):
        return [id], None
    if name.strip() and (name.startswith("file://") or "://" not in name):
        with suppress(OSError, ValueError, RuntimeError):
            path = str((file_path(name) if name.startswith("file://") else Path(name).expanduser()).resolve())
            return _documents_at(library, renamed.get(path, path)), renamed.get(path, path)
    try:
        return [library.resolve(name).id], None
    except AssistantError:
        return [], None


def _documents_at(library: Library, path: str) -> list[int]:
    """A name means what bears it now, with the deleted files that bore it last. Failing those, whatever once did."""
    file, former = library.lookup(Path(path).as_uri()), library.former_names
    held = [file.id] if file else library.places.documents_in(path)
    once = former.documents_once_in(path)
    deleted = [d for d in once if not library.stored(d) and is_within(_path(former.of(d)[-1]), path)]
    if held or deleted:
        return held + deleted
    return [] if Path(path).exists() else once


def _is_followed(library: Library, path: str) -> bool:
    """An added folder with nothing in it, or a file of one that has not been read."""
    places = library.places
    if kind := places.kind(path):
        return kind != "excluded"
    return places.in_a_folder(path) and Path(path).exists()


def _path(url: str) -> str:
    return str(file_path(url))
