import asyncio
import json
import socket

import psutil
import pytest

from assistant.core.errors import AssistantError, WalledPageError

STORY = "The ferry to Holm leaves at nine every morning, and takes bicycles and dogs at no charge, all year round."


def shell(site, script, path="/app"):
    site.serve(f"{path}.js", script, content_type="text/javascript")
    return site.serve(
        path,
        f'<title>Ferries</title><div id="root"></div><script src="{path}.js"></script>',
        headers={"ETag": '"1"'},
    )


async def test_a_shell_is_rendered_with_what_its_script_fetches(site, fetcher, browser):
    def timetable(handler):
        is_asked_well = (handler.posted, handler.headers["Cookie"]) == (b"#/holm", "visit=1")
        handler.reply(json.dumps(STORY if is_asked_well else "No."), 200, "application/json")

    site.route("/timetable", timetable)
    site.serve("/old", "", status=307, headers={"Location": "/timetable"})
    site.serve("/visit", "", headers={"Set-Cookie": "visit=1"})
    script = """fetch('/visit').then(() => fetch('/old', {method: 'POST', body: location.hash})).then(r => r.json())
        .then(text => root.innerHTML = `<p>${text}</p><p hidden>Unseen.</p><img src="/pixel">`)"""
    fetched = await fetcher.fetch(shell(site, script) + "#/holm", seconds=60)
    assert (fetched.document.text, fetched.etag) == (STORY, None)
    assert [request.path for request in site.requests] == ["/app", "/app.js", "/visit", "/old", "/timetable"]
    assert all(request.headers["User-Agent"].startswith("assistant/") for request in site.requests)


async def test_no_request_of_the_page_gets_past_the_guard(site, connect, browser):
    with (
        socket.create_server(("127.0.0.1", 0)) as private,
        socket.socket(type=socket.SOCK_DGRAM) as datagrams,
    ):
        datagrams.bind(private.getsockname())
        place = f"127.0.0.1:{private.getsockname()[1]}"
        site.redirect("/onward", f"http://{place}/")
        site.serve(
            "/worker.js",
            f"fetch('http://{place}/'); new WebSocket('ws://{place}/')",
            content_type="text/javascript",
        )
        script = f"""const to = 'http://{place}/';
            document.head.insertAdjacentHTML('beforeend', `<link rel=preconnect href=${{to}}><link rel=prefetch href=${{to}}>`);
            document.body.insertAdjacentHTML('beforeend', `<iframe src=${{to}}></iframe><img src=${{to}}>`);
            new WebSocket('ws://{place}/'); new EventSource(to); new Worker('/worker.js'); new SharedWorker('/worker.js');
            navigator.sendBeacon(to); open(to);
            const call = new RTCPeerConnection({{iceServers: [{{urls: 'stun:{place}'}},
                {{urls: 'turn:{place}?transport=tcp', username: 'a', credential: 'b'}}]}});
            call.createDataChannel(''); call.setLocalDescription();
            Promise.allSettled([fetch(to), fetch('/onward'), import(to)]).then(all => root.innerText =
                `{STORY} ${{all.map(one => one.status)}}`)"""
        fetched = await connect(allow_hosts=site.url)[1].fetch(shell(site, script), seconds=60)
        assert fetched.document.text.endswith("rejected,rejected,rejected")
        for listener, receive in ((private, private.accept), (datagrams, lambda: datagrams.recv(9))):
            listener.setblocking(False)
            with pytest.raises(BlockingIOError):
                receive()


async def test_a_script_cannot_lead_to_a_private_page(site, other_site, connect, browser):
    url = shell(site, f"location = '{other_site.article('/', 'Router', STORY)}'")
    with pytest.raises(AssistantError, match="private address"):
        await connect(allow_hosts=site.url)[1].fetch(url, seconds=60)
    assert not other_site.requests


async def test_a_script_that_never_ends_leaves_no_browser(site, fetcher, browser):
    reading = asyncio.create_task(fetcher.fetch(shell(site, "while (true);"), seconds=60))
    while len(site.requests) < 2:
        await asyncio.sleep(0.05)
    started = [p for p in psutil.Process().children(recursive=True) if "--headless" in " ".join(p.cmdline())]
    reading.cancel()
    await asyncio.wait([reading])
    assert started and not [
        p for p in psutil.wait_procs(started, 10)[1] if p.status() != psutil.STATUS_ZOMBIE
    ]


async def test_with_no_browser_the_refusal_says_so(site, connect):
    with pytest.raises(WalledPageError, match=r"Chromium, Chrome or Edge\) was not found"):
        await connect(browser="no-such-browser")[1].fetch(shell(site, ""))
