"""A search assistant for local models, with checked citations. `__all__` is the whole public surface."""

# Importing typing would slow `assistant --help`; type checkers honour this name all the same.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from assistant.api import Assistant
    from assistant.core.answers import Answer
    from assistant.core.errors import AssistantError
    from assistant.core.events import Delta, Finished, Notice
    from assistant.core.trajectory import Trajectory
    from assistant.tools.evaluator import Evaluator
    from assistant.tools.tool import Tool

__all__ = [
    "Answer",
    "Assistant",
    "AssistantError",
    "Delta",
    "Evaluator",
    "Finished",
    "Notice",
    "Tool",
    "Trajectory",
]

_MODULES = {
    "Answer": "core.answers",
    "Assistant": "api",
    "AssistantError": "core.errors",
    "Delta": "core.events",
    "Evaluator": "tools.evaluator",
    "Finished": "core.events",
    "Notice": "core.events",
    "Tool": "tools.tool",
    "Trajectory": "core.trajectory",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'assistant' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"assistant.{_MODULES[name]}"), name)
