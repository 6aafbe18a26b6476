"""Each remedy as a key or a slash command."""

from assistant.core.errors import as_failure
from assistant.core.remedies import Action, Remedy

_IN_THE_CHAT: dict[Action, str] = {
    "choose_model": "/model chooses another.",
    "approve": "",
    "go_offline": "/offline answers from the library.",
    "go_online": "/offline off allows it.",
    "ask_web": "/search asks the web.",
    "ask_each": "/each reads every one.",
    "add": "/add PATH takes them in.",
    "sync": "Press s in /library to sync.",
    "crawl": "/add URL --crawl adds the whole site, and --max-pages sets its limit.",
    "list": "/{subject} shows them.",
    "undo_memory": "Ctrl+G takes it back.",
}


def with_remedy(text: str, remedy: Remedy | None) -> str:
    if remedy is None:
        return text
    if remedy.action not in _IN_THE_CHAT:
        return f"{text} {remedy.command}"
    return f"{text} {_IN_THE_CHAT[remedy.action].format(subject=remedy.subject)}".strip()


def explained(error: Exception) -> str:
    failure = as_failure(error)
    return with_remedy(failure.message, failure.remedy)
