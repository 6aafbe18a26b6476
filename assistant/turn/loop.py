"""The answer loop: gather, write, check, and again for as long as the writer has a question."""

from dataclasses import replace

from assistant.core.answers import Draft
from assistant.core.budget import BudgetSpent
from assistant.core.events import Thought
from assistant.core.intent import Intent
from assistant.prompts.answers import SHAPES
from assistant.turn.checking import Checker
from assistant.understand.queries import for_engine
from assistant.verify.settle import Verdict
from assistant.write.writer import Writer


async def search_and_write(
    intent: Intent, writer: Writer, checker: Checker, rounds: int
) -> tuple[Draft, Verdict] | None:
    """The last draft of which something is confirmed, or else the last. None if there was nothing to read."""
    gatherer, shape = checker.gatherer, SHAPES[intent.shape]
    room = writer.policy.characters(shape.evidence(local=intent.is_local))
    if intent.language != "en":
        await checker.offer_models(intent.question)
    sources, result = await gatherer.gather(intent, room), None
    for left in reversed(range(rounds if sources else 0)):
        if shape.newest_first:
            sources.sort(key=lambda source: source.published or "", reverse=True)
        shown = gatherer.evidence.render(sources, dated=intent.recent or writer.policy.capable)
        draft = await writer.from_sources(intent, shown, shape, checker.stream(intent.question))
        verdict = await checker.check(draft, intent.question)
        if verdict.answered or not (result and result[1].answered):
            result = draft, verdict
        if not (left and draft.open_question) or draft.open_question in gatherer.queries:
            break
        writer.emit(Thought(f"That leaves a question open, so I am looking up: {draft.open_question}"))
        queries = (for_engine(draft.open_question),)
        step = replace(intent, question=draft.open_question, queries=queries, sides=(), personal=False)
        try:
            writer.model.budget.check()
            found = [source for source in await gatherer.gather(step, room) if source not in sources]
        except BudgetSpent:
            break
        if not found:
            break
        # The server has the earlier passages in its cache, so they cost nothing while the window holds them.
        if sum(len(source.text) for source in [*sources, *found]) > writer.policy.room:
            cited = {source.url for source in verdict.sources}
            sources = [source for source in sources if source.url in cited]
        sources += found
    return result
