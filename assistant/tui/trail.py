"""The steps behind an answer, as lines of text."""

import json
from collections.abc import Iterator, Sequence

from textual.content import Content

from assistant.app.turn_state import TurnState
from assistant.core import events
from assistant.core.events import Event
from assistant.core.wording import count
from assistant.text.plain import one_line, printable
from assistant.tui.status import SEPARATOR, meter
from assistant.tui.wording import site

Row = tuple[str, Content]

_STEP_MARKS = {
    "started": ("▸", "$text-primary"),
    "done": ("✓", "$text-success"),
    "failed": ("✗", "$text-error"),
}
_CODE_LINES = 30
_TIMES_IN_A_ROW = 3


def summary(trail: Sequence[Event], seconds: float | None) -> str:
    """What the folded trail says."""
    routes = [event for event in trail if isinstance(event, events.Routed)]
    parts = [_route(routes[-1])] if routes else []
    for kind, noun in (
        (events.PageRead, "page"),
        (events.ToolCalled, "tool call"),
        (events.NodeScored, "node"),
    ):
        if number := sum(isinstance(event, kind) for event in trail):
            parts.append(count(number, noun))
    if skipped := sum(isinstance(event, events.PageSkipped) for event in trail):
        parts.append(f"{skipped} skipped")
    if seconds is not None:
        parts.append(f"{seconds:.1f} s")
    if routes and routes[-1].queries:
        parts.append(f"“{one_line(routes[-1].queries[0])}”")
    return SEPARATOR.join(parts) or "steps"


def details(state: TurnState) -> Content:
    if not (trail := state.trail):  # It was read back from the disk.
        return Content("\n".join(line.text for line in state.steps))
    rows = [row for index in range(len(trail)) for row in _rows(trail, index)]
    rows += [("" if index else "tree", line) for index, line in enumerate(_tree(trail))]
    stages = [event for event in trail if isinstance(event, events.Timed) and event.seconds >= 0.05]
    times = [f"{one_line(stage.stage)} {stage.seconds:.1f} s" for stage in stages]
    for start in range(0, len(times), _TIMES_IN_A_ROW):
        rows.append(
            ("" if start else "time", Content(SEPARATOR.join(times[start : start + _TIMES_IN_A_ROW])))
        )
    return Content("\n").join(Content.assemble((f"{label:<9}", "dim"), line) for label, line in rows)


def _route(event: events.Routed) -> str:
    return "library" if event.local else event.route


def _line(text: str, aside: str = "") -> Content:
    return Content.assemble(one_line(text), (f"  {one_line(aside)}" if aside else "", "dim"))


def _rows(trail: Sequence[Event], index: int) -> Iterator[Row]:
    match event := trail[index]:
        case events.Routed():
            yield "route", _line(_route(event))
            searched = {e.query for e in trail if isinstance(e, events.Searched)}
            yield from (("query", _line(query)) for query in event.queries if query not in searched)
        case events.Searched(query, provider, results):
            yield "query", _line(query, f"{provider}, {count(results, 'result')}")
        case events.PageRead(url, title, cached):
            yield "read", _line(site(url), f"{title} (from the library)" if cached else title)
        case events.PageSkipped(url, reason):
            yield "skipped", _line(site(url), reason)
        case events.Retrieved(sources) if sources:
            yield "chose", _line(count(len(sources), "passage"), " ".join(f"[{s.n}]" for s in sources))
        case events.Quoted(source):
            yield (
                "best",
                Content.assemble(
                    (f"“{one_line(source.text, 600)}”", "italic"), "  ", (site(source.url), "dim")
                ),
            )
        case events.Thought(text):
            yield "thought", _line(text).stylize("italic")
        case events.ToolCalled():
            yield from _call(event)
        case events.ToolReturned(_, _, observation, ok, seconds):
            mark = Content.styled(*_STEP_MARKS["done" if ok else "failed"])
            yield "", Content.assemble(mark, " ", _line(f"{seconds:.1f} s", observation))
        case events.Planned(steps):
            yield from _plan(steps, trail[:index], trail[index + 1 :])


def _call(call: events.ToolCalled) -> Iterator[Row]:
    arguments = dict(call.arguments)
    code = printable(str(arguments.pop("code", ""))).expandtabs(4).splitlines()
    shown = ", ".join(f"{k}={json.dumps(v, ensure_ascii=False, default=str)}" for k, v in arguments.items())
    yield "tool", _line(call.tool, shown)
    yield from (("", Content(f"│ {line}")) for line in code[:_CODE_LINES])
    if len(code) > _CODE_LINES:
        yield "", Content(f"│ … {count(len(code) - _CODE_LINES, 'more line')}")


def _plan(steps: Sequence[str], earlier: Sequence[Event], later: Sequence[Event]) -> Iterator[Row]:
    # A new plan begins with the steps that are already done.
    latest = {e.number: e for e in earlier if isinstance(e, events.PlanStep) and e.state == "done"}
    for event in later:
        if isinstance(event, events.Planned):
            break
        if isinstance(event, events.PlanStep):
            latest[event.number] = event
    for number, text in enumerate(steps, 1):
        step = latest.get(number)
        mark = Content.styled(*_STEP_MARKS[step.state]) if step else Content("·")
        line = _line(f"{number}. {text}", step.result if step else "")
        yield "plan" if number == 1 else "", Content.assemble(mark, " ", line)


def _tree(trail: Sequence[Event]) -> Iterator[Content]:
    nodes = [event for event in trail if isinstance(event, events.NodeScored)]

    def branch(parent: int, indent: str) -> Iterator[Content]:
        children = [node for node in nodes if node.parent == parent]
        for node in children:
            last = node is children[-1]
            yield Content.assemble(
                (indent + ("└ " if last else "├ "), "dim"),
                (f"{node.score:.2f} ", "bold"),
                meter(node.score, 1, 5),
                " ",
                _line(node.label, node.reason),
            )
            yield from branch(node.id, indent + ("  " if last else "│ "))

    return branch(0, "")
