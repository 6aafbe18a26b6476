"""Give the model a tool of your own. Run with `uv run examples/custom_tool.py`."""

from assistant import Assistant

SHELVES = {"hinge": 14, "bracket": 0, "dowel": 230}


def stock(part: str) -> str:
    """How many of a part are in the workshop."""
    return f"{SHELVES.get(part.lower().removesuffix('s'), 0)} in stock"


answer = Assistant(tools=[stock], incognito=True).ask_sync("How many hinges are in the workshop?")
for step in answer.trajectory.steps:
    print(f"{step.tool}({step.arguments}) -> {step.observation}")
print(answer)
