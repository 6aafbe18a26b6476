"""The steps behind an answer, each as a line of plain words."""

import json
from typing import assert_never

from assistant.core import events

Step = (
    events.Routed
    | events.Searched
    | events.PageRead
    | events.PageSkipped
    | events.Retrieved
    | events.Thought
    | events.ToolCalled
    | events.ToolReturned
    | events.Planned
    | events.PlanStep
    | events.NodeScored
)

# What each built-in tool does with its first argument.
_DOING = {
    "web_search": "Look up",  # Not always on the web: the gate may keep it local.
    "search_library": "Search the library",
    "search_chats": "Search earlier conversations",
    "recall_memory": "Search the memories",
    "read_page": "Read the page",
    "read_document": "Read the attachment",
    "summarise": "Summarise",
    "table": "Ask of each document",
    "query_sheets": "Query the sheets",
    "chart": "Draw a chart",
    "calculator": "Calculate",
    "python": "Run Python",
}


def describe(event: Step) -> str:
    match event:
        case events.Routed(route, queries, local):
            action = {"chat": "Answering without a search", "search": "Searching", "compute": "Computing"}
            place = " the library" if local and route == "search" else ""
            return action[route] + place + (f": {'; '.join(queries)}" if queries else "")
        case events.Searched(query, provider, results):
            return f"Results from {provider} for “{query}”: {results}"
        case events.PageRead(url, title, cached):
            return f"Read {title or url}" + (" (saved copy)" if cached else "")
        case events.PageSkipped(url, reason):
            return f"Skipped {url}: {reason}"
        case events.Retrieved(sources):
            return f"Passages chosen: {len(sources)}"
        case events.Thought(text):
            return f"Thinking: {text}"
        case events.ToolCalled(_, tool, arguments) if tool in _DOING and arguments:
            return f"{_DOING[tool]}: {next(iter(arguments.values()))}"
        case events.ToolCalled(_, tool, arguments):
            return f"Calling {tool} {json.dumps(arguments, ensure_ascii=False, default=str)}"
        case events.ToolReturned(_, tool, observation, ok, seconds):
            return f"{tool} {'returned' if ok else 'failed'} in {seconds:.1f} s: {observation}"
        case events.Planned(steps):
            return "Plan: " + " ".join(f"({number}) {step}" for number, step in enumerate(steps, 1))
        case events.PlanStep(number, text, state, result):
            return f"Step {number} {state}: {result or text}"
        case events.NodeScored(node, parent, label, score, reason):
            return f"Option {node} (from {parent}) scored {score:.2f}: {label}" + (reason and f" ({reason})")
    assert_never(event)
