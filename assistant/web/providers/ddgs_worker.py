"""One ddgs search: a JSON request on standard input, a JSON reply on standard output.

ddgs reports a block and an empty result alike, so the engines' HTTP statuses are noted on the way past.
"""

import json
import os
import sys
import threading
from typing import Any, NoReturn

from ddgs import DDGS
from ddgs.exceptions import DDGSException
from ddgs.http_client import HttpClient

_ENGINE_SECONDS = 4
_SILENCE_SECONDS = 5


def main() -> None:
    request = json.load(sys.stdin)
    statuses = _record_statuses()

    def give_up_if_silent() -> None:
        if not statuses:
            _finish({"failure": "network"})

    watchdog = threading.Timer(_SILENCE_SECONDS, give_up_if_silent)
    watchdog.daemon = True
    watchdog.start()
    try:
        engines = DDGS(proxy=request["proxy"], timeout=_ENGINE_SECONDS)
        _finish({"results": engines.text(request["query"], region=request["region"], max_results=10)})
    except DDGSException:
        if not statuses:
            _finish({"failure": "network"})
        refused = sum(status not in (200, 404) for status in statuses)
        _finish({"failure": "blocked"} if 2 * refused >= len(statuses) else {"results": []})


def _record_statuses() -> list[int]:
    statuses: list[int] = []
    send = HttpClient.request

    def request(self: HttpClient, *args: Any, **kwargs: Any) -> Any:
        response = send(self, *args, **kwargs)
        statuses.append(response.status_code)
        return response

    HttpClient.request = request  # type: ignore[method-assign]
    return statuses


def _finish(reply: dict[str, Any]) -> NoReturn:
    print(json.dumps(reply), flush=True)
    os._exit(0)  # An ordinary exit would wait for the engines that have not answered.


if __name__ == "__main__":
    main()
