"""Someone starting the assistant, who answers its questions and notes what it says."""

from assistant.config import load_settings
from assistant.core.events import Notice, Progress
from assistant.core.remedies import with_command
from assistant.setup.first_run import ready


class User:
    """Agrees to the questions that hold `agrees_to`: "" is all of them, False none, None nobody there."""

    def __init__(self, agrees_to="", **flags):
        self.agrees_to, self.flags = agrees_to, flags
        self.questions, self.events = [], []

    async def confirm(self, question):
        self.questions.append(question)
        return self.agrees_to is not False and self.agrees_to in question

    def session(self, **options):
        confirm = None if self.agrees_to is None else self.confirm
        return ready(load_settings(**self.flags), confirm=confirm, emit=self.events.append, **options)

    async def start(self, **options):
        async with self.session(**options) as settings:
            return settings

    @property
    def notices(self):
        return " ".join(with_command(e.text, e.remedy) for e in self.events if isinstance(e, Notice))

    @property
    def progress(self):
        return [(e.done, e.total) for e in self.events if isinstance(e, Progress) and e.total]
