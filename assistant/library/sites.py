"""The sites that were added, and what is known of each address on them. That is also a crawl's queue."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from assistant.core.wording import count
from assistant.library.library import Library, Stored
from assistant.store.database import now

MAX_PAGES = 500
_MOST_ADDRESSES = 200_000

# limited: there is more than `max_pages`. unfinished: being read, or cut short. unreachable: so at the last try.
SiteState = Literal["complete", "limited", "unfinished", "unreachable"]
# gone: its document goes when the round ends. held: its text is replaced then, unless the new one is an apology.
# skipped: it gave no text. removed: by the user.
PageState = Literal["due", "read", "gone", "held", "skipped", "failed", "removed"]

# A question may have read the page since, and queued none of its links. Then it is asked for in full.
_AS_CRAWLED = "d.url IS NOT p.url OR (d.etag IS p.etag AND d.last_modified IS p.last_modified)"
_PAGE = f"""SELECT p.id, p.url, state, document, coalesce(d.url = p.url, 0), digest,
iif({_AS_CRAWLED}, p.etag, NULL), iif({_AS_CRAWLED}, p.last_modified, NULL)
FROM site_pages p LEFT JOIN documents d ON d.id = document WHERE site = ? AND """


@dataclass(frozen=True)
class Site(Stored):
    """One entry for all its pages. No document has its `id`. `retrieved` is when the last round began."""

    pages: int
    state: SiteState
    max_pages: int
    scope: str
    public: bool

    @property
    def summary(self) -> str:
        remark = {"complete": "", "limited": ", at its limit"}.get(self.state, f", {self.state}")
        return count(self.pages, "page") + remark


@dataclass(frozen=True)
class Page:
    """An address. Unless it `owns` its `document`, that is stored under another. `digest` is empty for no text."""

    id: int
    url: str
    state: PageState
    document: int | None
    owns: bool
    digest: str | None
    etag: str | None
    last_modified: str | None


def list_sites(library: Library) -> list[Site]:
    """The newest first."""
    rows = library.store.rows(
        """SELECT s.id, s.url, coalesce((SELECT title FROM site_pages p JOIN documents d ON d.id = document
            WHERE site = s.id ORDER BY p.id LIMIT 1), ''), 'document', begun, NULL, NULL, NULL,
        coalesce(sum(size), 0), count(d.id), state, max_pages, scope, public FROM sites s
        LEFT JOIN documents d ON d.id IN (SELECT document FROM site_pages WHERE site = s.id)
        GROUP BY s.id ORDER BY s.id DESC"""
    )
    return [Site(*row) for row in rows]


def sites_of_pages(library: Library) -> dict[int, Site]:
    """By the id of each page's document."""
    sites = {site.id: site for site in list_sites(library)}
    rows = library.store.rows("SELECT document, site FROM site_pages WHERE document NOT NULL")
    return {document: sites[site] for document, site in rows if site in sites}


def entries(library: Library) -> list[Stored]:
    """The library's items, with each site in place of its pages."""
    pages = sites_of_pages(library)
    return [*list_sites(library), *(item for item in library.items() if item.id not in pages)]


def contents_of(library: Library, site: Site) -> str:
    """Stands in for a site's text."""
    return "\n".join([f"{site.url}: {site.summary}", "", *SitePages(library, site.id).documents().values()])


def site_named(library: Library, name: str) -> Site | None:
    """By its id, the address that was added, or its folder's. Any other address means one page."""
    for site in list_sites(library):
        if name.strip() == str(site.id) or _plain(name) in (_plain(site.url), _plain(f"//{site.scope}")):
            return site
    return None


def _plain(url: str) -> str:
    from assistant.web.urls import canonical

    return canonical("http://" + url.strip().partition("//")[2]).replace("//www.", "//", 1).rstrip("/")


def add_site(library: Library, url: str, scope: str, public: bool, max_pages: int | None) -> Site:
    """Adding a site again keeps its limit unless one is given, and takes back the pages that were removed."""
    store = library.store
    with store.transaction():
        if not (id := store.value("SELECT id FROM sites WHERE scope = ?", scope)):
            # It takes an id from the documents, since one list shows both.
            id = store.change(
                "INSERT INTO documents (url, title, origin, retrieved, size) VALUES ('', '', '', '', 0)"
            )
            store.change("DELETE FROM documents WHERE id = ?", id)
        store.change(
            """INSERT INTO sites VALUES (?1, ?2, ?3, ?4, coalesce(?5, ?6), 'unfinished', ?7) ON CONFLICT (id)
            DO UPDATE SET url = ?2, public = public AND ?4, max_pages = coalesce(?5, max_pages)""",
            *(id, url, scope, public, max_pages, MAX_PAGES, now()),
        )
        store.change("INSERT OR IGNORE INTO site_pages (site, url, rank) VALUES (?, ?, 0)", id, url)
        store.change("UPDATE site_pages SET state = 'due' WHERE site = ? AND state = 'removed'", id)
        return next(site for site in list_sites(library) if site.id == id)


def keep_out(library: Library, document: int) -> None:
    """So that no sync brings back a page that the user removes."""
    library.store.change(
        "UPDATE site_pages SET state = 'removed', digest = NULL, etag = NULL WHERE document = ?", document
    )


class SitePages:
    """Once the site has been removed, which may happen during a crawl, nothing is found and nothing is added."""

    def __init__(self, library: Library, site: int) -> None:
        self._library, self._store, self._site = library, library.store, site

    def begin_round(self) -> None:
        """A round that was cut short within the last day goes on where it was."""
        with self._store.transaction():
            is_new = self._store.value(
                """UPDATE sites SET begun = ? WHERE id = ? AND (state IN ('complete', 'limited')
                OR julianday('now') - julianday(begun) NOT BETWEEN 0 AND 1) RETURNING 1""",
                *(now(), self._site),
            )
            self._store.change(
                """UPDATE site_pages SET state = 'due'
                WHERE site = ? AND state != 'removed' AND (? OR state != 'read')""",
                *(self._site, is_new),
            )
            self.set_state("unfinished")

    def set_state(self, state: SiteState) -> None:
        self._store.change("UPDATE sites SET state = ? WHERE id = ?", state, self._site)

    def queue(self, urls: Sequence[str]) -> None:
        """Addresses with a query, and Markdown, come last: they are often other views of the same pages."""
        self._store.change(
            """INSERT OR IGNORE INTO site_pages (site, url, rank)
            SELECT s.id, value, instr(value, '?') OR value LIKE '%.md' FROM sites s, json_each(?2)
            WHERE s.id = ?1 AND (SELECT count(*) FROM site_pages WHERE site = ?1) < ?3 ORDER BY key""",
            *(self._site, urls, _MOST_ADDRESSES),
        )

    def next(self) -> Page | None:
        """Stored pages first, so that the limit never keeps one from being checked."""
        return self._first("state = 'due' ORDER BY document IS NULL, rank, p.id")

    def at(self, url: str) -> Page | None:
        return self._first("p.url = ?", url)

    def with_same_text(self, page: Page, digest: str) -> Page | None:
        """A stored page gives way only to one that this round has confirmed."""
        holds = "digest = ? AND p.id != ? AND d.url = p.url AND state != 'gone'"
        return self._first(f"{holds} AND state = 'read'" if page.owns else holds, digest, page.id)

    def count(self, *states: PageState) -> int:
        """Of documents."""
        sql = """SELECT count(DISTINCT document) FROM site_pages
        WHERE document > 0 AND +site = ? AND +state IN (SELECT value FROM json_each(?))"""
        return int(self._store.value(sql, self._site, states))

    def due(self) -> int:
        sql = "SELECT count(*) FROM site_pages WHERE site = ? AND state = 'due'"
        return int(self._store.value(sql, self._site))

    def save(self, page: Page) -> None:
        self._store.change(
            """UPDATE site_pages SET state = ?, document = (SELECT id FROM documents WHERE id = ?), digest = ?,
            etag = ?, last_modified = ? WHERE id = ? AND site = ? AND state != 'removed'""",
            *(page.state, page.document, page.digest, page.etag, page.last_modified, page.id, self._site),
        )

    def release_copies(self, page: Page) -> None:
        """The page has changed or gone, so the addresses that had the same text are read again."""
        self._store.change(
            "UPDATE site_pages SET state = 'due', document = NULL WHERE document = ? AND +site = ? AND id != ?",
            *(page.document, self._site, page.id),
        )

    def addresses(self) -> list[str]:
        return self._store.column("SELECT url FROM site_pages WHERE site = ?", self._site)

    def documents(self, *, state: PageState | None = None, apart_from: Sequence[int] = ()) -> dict[int, str]:
        """Each one's address, by id. With `apart_from`, only those that no site but these holds."""
        rows = self._store.rows(
            """SELECT d.id, d.url FROM site_pages p JOIN documents d ON d.id = document
            WHERE site = ?1 AND state = coalesce(?2, state) AND NOT (?3 != '[]' AND EXISTS
            (SELECT 1 FROM site_pages WHERE document = d.id AND site NOT IN (SELECT value FROM json_each(?3))))
            ORDER BY p.id""",
            *(self._site, state, apart_from),
        )
        return dict(rows)

    def drop_gone(self) -> list[str]:
        with self._store.transaction():
            gone = self.documents(state="gone")
            for document in gone:
                self._library.delete(document)
        return list(gone.values())

    def remove(self) -> None:
        with self._store.transaction():
            for document in self.documents(apart_from=[self._site]):
                self._library.delete(document)
            self._store.change("DELETE FROM sites WHERE id = ?", self._site)

    def _first(self, clauses: str, *parameters: object) -> Page | None:
        rows = self._store.rows(f"{_PAGE}{clauses} LIMIT 1", self._site, *parameters)
        return Page(*rows[0]) if rows else None
