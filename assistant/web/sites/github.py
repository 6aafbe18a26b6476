"""An issue or a pull request, with its comments, through GitHub's REST API.

Without a key, GitHub allows 60 calls an hour. An issue takes up to three.
"""

import re
from typing import Any

from yarl import URL

from assistant.core.documents import Document
from assistant.web.sites.interface import Interface
from assistant.web.sites.posts import thread

API = "https://api.github.com"
_ISSUE = re.compile(r"/([\w.-]+/[\w.-]+)/(?:issues|pull)/(\d+)/?")
_AS_HTML = "application/vnd.github.html+json"
_PAGE = 100


async def read(url: URL, interface: Interface) -> Document | None:
    if url.host not in ("github.com", "www.github.com") or not (path := _ISSUE.fullmatch(url.path)):
        return None
    from assistant.formats.dates import iso_date

    address = URL(f"{API}/repos/{path[1]}/issues/{path[2]}")
    issue = await interface.call(address, "github", _AS_HTML)
    # Calls are few without a key, and a long thread is usually settled at its end.
    last = -(-issue["comments"] // _PAGE)
    comments = []
    for page in sorted({1, last}) if last else ():
        listing = (address / "comments").with_query(per_page=_PAGE, page=page)
        comments += await interface.call(listing, "github", _AS_HTML)
    kind = "Pull request" if "pull_request" in issue else "Issue"
    posts = [_post(f"{kind}, now {issue['state']},", issue), *(_post("Comment", c) for c in comments)]
    notices = (f"Only the first and last {len(comments)} comments were read.",) if last > 2 else ()
    return await thread(str(url), issue["title"], posts, iso_date(issue["updated_at"]), notices)


def _post(kind: str, post: dict[str, Any]) -> tuple[str, str]:
    author = (post.get("user") or {}).get("login", "a former user")
    return f"{kind} by {author} ({post['created_at'][:10]})", post.get("body_html") or ""
