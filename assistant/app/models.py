"""Listing the chat models, and changing to another while the program runs."""

from dataclasses import dataclass

from assistant.app.runtime import Runtime
from assistant.config import Settings
from assistant.core.approval import ApprovalRequest, Approver
from assistant.core.errors import UsageError
from assistant.core.events import Emit
from assistant.models.profile import last_known_profile
from assistant.setup.choices import save_setting
from assistant.setup.downloads import SUGGESTED, describe
from assistant.setup.first_run import ready
from assistant.setup.inventory import installed_models, short_name


@dataclass(frozen=True)
class ModelChoice:
    """`about` says how an installed model did in the trial, or what another takes to download."""

    name: str
    installed: bool
    about: str


async def model_choices(settings: Settings) -> list[ModelChoice]:
    """The server's chat models, and then those that we suggest. Any other of Ollama's can be asked for by name."""
    installed = [short_name(name) for name in await installed_models(settings)]
    choices = [ModelChoice(name, True, _trial_result(settings, name)) for name in installed]
    if settings.base_url or settings.offline:
        return choices
    return choices + [ModelChoice(name, False, describe(name)) for name in SUGGESTED if name not in installed]


async def switch_model(runtime: Runtime, name: str, approve: Approver, emit: Emit, *, save: bool) -> None:
    """Use this model from now on, and with `save` also at the next start.

    One that is missing is downloaded if `approve` agrees. On any failure the earlier model stays in use.
    """
    name, services = name.strip(), runtime.services
    if not name or " " in name or not name.isprintable():
        raise UsageError("Give a model's name, such as llama3.2.")

    async def confirm(question: str) -> bool:
        return runtime.yes or (await approve(ApprovalRequest("download", question))).granted

    wanted = services.settings.model_copy(update={"model": name})
    await runtime.resources.enter_async_context(ready(wanted, confirm=confirm, emit=emit, reranker=False))
    if save and not services.incognito:
        save_setting(wanted.home, "model", name)
    services.change(model=name)
    runtime.warm()


def _trial_result(settings: Settings, name: str) -> str:
    capable = last_known_profile(settings.model_copy(update={"model": name, "capable": None})).capable
    return {True: "passed the trial of tool calls", False: "failed the trial of tool calls", None: ""}[
        capable
    ]
