"""Deciding which chat and embedding models to use, and getting them with the user's consent."""

import asyncio
from dataclasses import dataclass

from assistant.config import DEFAULT_MODEL, Settings
from assistant.core.errors import AssistantError
from assistant.core.events import Emit, Notice, Progress
from assistant.core.remedies import Remedy
from assistant.models.ollama import is_local
from assistant.models.profile import load_profile
from assistant.setup import machine
from assistant.setup.choices import DECLINED, Confirm, recall, remember, save_setting
from assistant.setup.downloads import describe, download
from assistant.setup.inventory import ListedModel, capable_of, find, runs_in_cloud
from assistant.setup.small_models import SMALL_CHAT, SMALL_EMBED
from assistant.setup.trials import passes_trial

# Each trial loads a model, which takes a while.
_MOST_TRIED = 3


@dataclass(frozen=True)
class Role:
    """Of the user's own models, the one nearest `ideal_size` is offered, and none under `least_size`."""

    setting: str
    capability: str
    small: str
    ideal_size: float
    least_size: float
    required: bool


CHAT = Role("model", "completion", SMALL_CHAT, 5e9, 7e8, required=True)
EMBEDDING = Role("embed_model", "embedding", SMALL_EMBED, 3e8, 0, required=False)


def model_in_use(role: Role, settings: Settings, models: list[ListedModel]) -> str | None:
    """The configured model if it is installed, or else the stand-in that was accepted for the default."""
    wanted: str = getattr(settings, role.setting)
    if find(models, wanted):
        return wanted
    stand_in = None if role.setting in settings.model_fields_set else recall(wanted)
    return stand_in if stand_in and find(models, stand_in) else None


@dataclass
class ModelChooser:
    """`thorough` is `assistant setup`: it tries for the configured model, whatever was decided before."""

    settings: Settings
    url: str
    models: list[ListedModel]
    confirm: Confirm | None
    emit: Emit
    thorough: bool = False
    save_choices: bool = False

    async def choose_chat(self) -> str:
        """On a first run, also say how long an answer takes, and offer a smaller model if that is too long."""
        before = list(self.models)
        name = await self._choose(CHAT)
        settings = self.settings.model_copy(update={"model": name})
        named = "model" in self.settings.model_fields_set
        due = self.thorough or not find(before, name) or not (named or machine.was_timed(settings))
        if not (self.confirm and due) or runs_in_cloud(self.models, name):
            return name
        seconds = await self._time_answer(settings)
        if name != DEFAULT_MODEL or seconds <= machine.PATIENCE_SECONDS:
            return name
        smaller = machine.smaller_model(seconds)
        if self.save_choices and not named and await self._offer_smaller(smaller, f"{name} is slow here."):
            save_setting(settings.home, "model", smaller)
            await self._time_answer(settings.model_copy(update={"model": smaller}))
            return smaller
        self.emit(Notice(f"{smaller} would answer faster.", Remedy("install", smaller)))
        return name

    async def choose_embedding(self) -> str:
        wanted = self.settings.embed_model
        if not self.thorough and not find(self.models, wanted) and recall(wanted) == DECLINED:
            return wanted
        try:
            return await self._choose(EMBEDDING)
        except AssistantError as error:
            if error.code == "offline":
                raise
            if self.confirm and not self.settings.offline:
                remember(wanted, DECLINED)  # refused or unreachable: only `assistant setup` tries again
            self.emit(
                Notice(f"{error.message} Until then, the library is searched by keywords only.", error.remedy)
            )
            return wanted

    async def _time_answer(self, settings: Settings) -> float:
        self.emit(Progress(f"Timing {settings.model} on this machine"))
        try:
            profile = await load_profile(settings)
            speed = await machine.measure(settings, profile)
        except AssistantError:  # the turn or the doctor that follows reports it
            return 0
        if advice := await asyncio.to_thread(machine.unused_gpu, settings, profile):
            self.emit(Notice(advice))
        if speed is None:
            return 0
        self.emit(
            Notice(
                f"{settings.model} reads {speed.reading:.0f} tokens a second here and writes {speed.writing:.0f}, "
                f"so a short answer takes about {max(speed.answer_seconds, 1):.0f} s, plus the search."
            )
        )
        return speed.answer_seconds

    async def _offer_smaller(self, name: str, reason: str) -> bool:
        if find(self.models, name):
            return bool(self.confirm and await self.confirm(f"{reason} Use the smaller {name} instead?"))
        try:
            return await self._offer_download(
                name, f"{reason} Download the smaller {describe(name)} instead?"
            )
        except AssistantError as error:
            self.emit(Notice(error.message, error.remedy))
            return False

    async def _choose(self, role: Role) -> str:
        """The model to use. One that the user named is never swapped for another."""
        wanted: str = getattr(self.settings, role.setting)
        name = model_in_use(role, self.settings, self.models)
        if name is None or (name != wanted and self.thorough):
            name = await self._obtain(role, wanted)
            if name != wanted:
                remember(wanted, name)
                if self.save_choices:
                    save_setting(self.settings.home, role.setting, name)
                    return name
        if name != wanted:
            self.emit(Notice(f"Using {name} in place of {wanted}.", Remedy("setup")))
        self._call_out_cloud(name)
        return name

    async def _obtain(self, role: Role, wanted: str) -> str:
        may_swap = role.setting not in self.settings.model_fields_set
        stand_in = model_in_use(role, self.settings, self.models)
        own = await self._own_models(role) if may_swap and self.confirm and not stand_in else []
        if good := await self._first_good(role, own):
            note = " and which passed the trial of tool calls" if role is CHAT else ""
            if await self._offer_own(good, wanted, note):
                return good
            own.remove(good)
        if may_swap and role is CHAT and is_local(self.url) and not machine.holds_default():
            reason = (
                f"This machine has {machine.memory_gigabytes():.0f} GB of memory, too little for {wanted}."
            )
            if await self._offer_smaller(smaller := machine.smaller_model(), reason):
                return smaller
        failure = None
        try:
            if await self._offer_download(wanted, f"Download {describe(wanted)}?"):
                return wanted
        except AssistantError as error:
            if not may_swap:
                raise
            self.emit(Notice((failure := error).message))
        if may_swap:
            if stand_in:
                return stand_in
            if own and await self._offer_own(own[0], wanted):
                return own[0]
            question = f"Download the smaller {describe(role.small)} instead?"
            if failure and await self._offer_download(role.small, question):
                return role.small
        raise failure or await self._missing(role, wanted)

    async def _own_models(self, role: Role) -> list[str]:
        """The best size first."""
        local = [model for model in self.models if not model.cloud and model.size >= role.least_size]
        suitable = await capable_of(role.capability, self.url, local)
        return [model.name for model in sorted(suitable, key=lambda model: abs(model.size - role.ideal_size))]

    async def _first_good(self, role: Role, names: list[str]) -> str | None:
        if role is not CHAT:
            return next(iter(names), None)
        for name in names[:_MOST_TRIED]:
            self.emit(Progress(f"Trying {name}, which you already have"))
            if await passes_trial(self.settings.model_copy(update={"model": name})):
                return name
        return None

    async def _offer_own(self, name: str, wanted: str, note: str = "") -> bool:
        question = f"{wanted} is not installed. Use {name}, which you already have{note}?"
        return bool(self.confirm and await self.confirm(question))

    async def _offer_download(self, name: str, question: str) -> bool:
        if self.settings.offline or not self.confirm or not await self.confirm(question):
            return False
        await download(self.url, name, self.emit)
        self.models.append(ListedModel(name, cloud=runs_in_cloud(self.models, name)))
        return True

    async def _missing(self, role: Role, wanted: str) -> AssistantError:
        missing = f"The model {wanted} is not installed."
        if role is CHAT and (usable := await capable_of(role.capability, self.url, self.models)):
            missing += f" These are: {', '.join(model.name for model in usable[:8])}."
        if self.settings.offline:
            missing += " It cannot be downloaded while offline."
        is_chosen = role is CHAT and "model" in self.settings.model_fields_set
        return AssistantError("model", missing, Remedy("install", wanted if is_chosen else ""))

    def _call_out_cloud(self, name: str) -> None:
        if not runs_in_cloud(self.models, name):
            return
        warning = f"{name} is a cloud model: Ollama sends what it is given off this machine."
        if self.settings.offline:
            raise AssistantError("offline", f"{warning} It cannot be used offline.", Remedy("choose_model"))
        self.emit(Notice(warning))
