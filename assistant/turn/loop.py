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
    sources, result = await gatherer.gather(intent, room), None
    for left in reversed(range(rounds if sources else 0)):
        shown = gatherer.evidence.render(sources, dated=intent.recent or writer.policy.capable)
        draft = await writer.from_sources(intent, shown, shape, checker.stream(intent.question), may_ask=True)
        verdict = await checker.check(draft, intent.question)
        if verdict.answered or not (result and result[1].answered):
            result = draft, verdict
        if not left or (not draft.open_question and _is_an_answer(verdict)):
            break
        try:
            writer.model.budget.check()
            question = draft.open_question or await writer.what_is_open(intent, shown, shape, draft)
            if not question or question in gatherer.queries:
                break
            writer.emit(Thought(f"That leaves a question open, so I am looking up: {question}"))
            step = replace(
                intent, question=question, queries=(for_engine(question),), sides=(), personal=False
            )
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


def _is_an_answer(verdict: Verdict) -> bool:
    """Another search cannot mend one weak sentence among good ones. It can when all are true but beside the point."""
    return verdict.grounded or (verdict.answered and not all(claim.supported for claim in verdict.claims))
