"""The real core, wired to a scripted model and a loopback site."""

from assistant.app.services import Services
from assistant.app.session import Session
from assistant.config import load_settings
from assistant.core.events import Finished
from tests.fakes import FakeModel
from tests.web.site import Site

BRIDGE = (
    "The Tarn Bridge opened in 1932. It was designed by Edith Marlow. The Tarn Bridge is 503 metres long."
)
DESIGNER = "Edith Marlow was born in Kendal. She studied engineering in Leeds."


class World:
    def __init__(self):
        self.model, self.site = FakeModel(), Site()
        self.bridge = self.site.article("/bridge", "Tarn Bridge", BRIDGE, published="2024-05-01")
        self.designer = self.site.article("/marlow", "Edith Marlow", DESIGNER)
        self.events = []
        self._open = []
        self.restart()

    def restart(self, *, incognito=False, session=None, **settings):
        """A new conversation, as a new process on the same home would have."""
        chosen = load_settings(**{**self.model.settings, **self.site.settings, "sandbox": "off", **settings})
        self.services = Services(chosen, incognito=incognito)
        self.session = Session(self.services, **(session or {}))
        self._open += [self.session, self.services]

    async def turn(self, text, *, cancel_on=None, **options):
        self.events = []
        async for event in self.session.stream(text, **options):
            self.events.append(event)
            if cancel_on and isinstance(event, cancel_on):
                self.session.cancel()
        assert self.seen(Finished) == self.events[-1:]
        return self.events[-1]

    async def ask(self, text, **options):
        finished = await self.turn(text, **options)
        assert finished.error is None, finished.error
        return finished.answer

    def seen(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        for part in self._open:
            await part.aclose()
        self.model.close()
        self.site.close()
