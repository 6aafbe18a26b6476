"""Tells a changed fact from the same one in other words. Every function blocks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from assistant.core.answers import Answer, Claim, Source
from assistant.core.documents import Document
from assistant.core.errors import AssistantError
from assistant.sheets.wording import result_in
from assistant.text.claims import likest
from assistant.text.sentences import sentences
from assistant.verify.grounds import grounds_in
from assistant.verify.literal import missing_figures
from assistant.verify.markup import Statement
from assistant.verify.verifier import Verifier
from assistant.watches.changes import Change
from assistant.watches.sources import Reread, cited_by, confirmed


@dataclass
class Comparison:
    """Of the `old` answer with its sources as they are now."""

    old: Answer
    reread: Reread
    verifier: Verifier
    question: str = ""

    def with_sources(self) -> list[Change]:
        """No model has answered again, so what is said now is given in the source's own words."""
        changes = []
        for claim in confirmed(self.old):
            if not self._holds(claim):
                self._require_reached(claim)
                changes.append(self._replacement(claim) or self._gone(claim))
        return changes

    def with_answer(
        self, new: Answer, unseen: Sequence[Source], familiar: Sequence[Document]
    ) -> tuple[list[Change], list[Claim]]:
        """The changes, and the old claims that stand.

        `unseen` is the evidence that was not there last time, and `familiar` is what the pages said then.
        """
        before, said = confirmed(self.old), [claim for claim in new.claims if claim.supported]
        news = [claim for claim in said if self._is_news(claim, before, unseen, familiar)]
        changes, standing = [], []
        for claim in before:
            # A page that nobody updates goes on saying what a newer one has overtaken.
            successor = next((other for other in news if self._denies(other.text, claim.text)), None)
            if not successor and (any(self._implies(o.text, claim.text) for o in said) or self._holds(claim)):
                standing.append(claim)
                continue
            if not successor:
                self._require_reached(claim)
                successor = likest(claim.text, news)
            if successor:
                changes.append(_change(claim.text, successor, new))
            else:
                changes.append(self._replacement(claim) or self._gone(claim))
        told = {change.now for change in changes}
        return [*changes, *(_change(None, claim, new) for claim in news if claim.text not in told)], standing

    def _is_news(
        self, claim: Claim, before: Sequence[Claim], unseen: Sequence[Source], familiar: Sequence[Document]
    ) -> bool:
        """A model that merely chooses to say something else has no news."""
        fresh = " ".join(word for source in unseen for word in source.text.split())
        if not any(line in fresh for line in claim.quote.splitlines()):
            return False
        if self._implies(" ".join(old.text for old in before), claim.text):
            return False
        was_cited = self.verifier.check(claim.text, self.old.sources, self.question).supported
        return not (was_cited or self._is_said_in(familiar, claim))

    def _holds(self, claim: Claim) -> bool:
        documents = list(self.reread.documents.values())
        return self.reread.still_says(claim, self.old) or self._is_said_in(documents, claim)

    def _is_said_in(self, documents: Sequence[Document], claim: Claim) -> bool:
        grounds = grounds_in(documents, claim.text, self.question)
        return self.verifier.check_all([Statement(claim.text)], grounds)[0].supported

    def _implies(self, premise: str, statement: str) -> bool:
        if not premise or missing_figures(statement, premise):
            return False
        relation = self.verifier.relation(premise, statement)
        return statement in premise or bool(relation and relation.entail == max(relation))

    def _denies(self, premise: str, statement: str) -> bool:
        return bool((relation := self.verifier.relation(premise, statement)) and relation.denies)

    def _replacement(self, claim: Claim) -> Change | None:
        """The sentence that has taken the quote's place, if it says otherwise."""
        known = " ".join(word for source in self.old.sources for word in source.text.split())
        documents = [
            self.reread.documents[url] for url in cited_by(claim, self.old) if url in self.reread.documents
        ]
        grounds = grounds_in(documents, f"{claim.text} {claim.quote}", "")
        lines = {" ".join(line.split()): s.url for s in grounds.sources for line in sentences(s.text)}
        closest = likest(claim.quote, [Claim(line, [], False) for line in lines if line not in known])
        if closest and self._denies(closest.text, claim.text):
            return Change("changed", claim.text, closest.text, closest.text, lines[closest.text])
        return None

    def _gone(self, claim: Claim) -> Change:
        return Change("gone", claim.text, None, claim.quote, cited_by(claim, self.old)[0])

    def _require_reached(self, claim: Claim) -> None:
        for url in cited_by(claim, self.old):
            if url in self.reread.failures:
                raise AssistantError("unreachable", self.reread.failures[url])


def _change(was: str | None, claim: Claim, answer: Answer) -> Change:
    return Change("changed" if was else "new", was, claim.text, claim.quote, cited_by(claim, answer)[0])


def is_computed(answer: Answer) -> bool:
    """A table, or a query's result: values that need no model to compare them."""
    return bool(answer.table or answer.query)


def all_as_new(answer: Answer) -> list[Change]:
    """What an answer says, for when there is no earlier one to compare it with."""
    changes = between_values(Answer(""), answer) or [
        _change(None, claim, answer) for claim in answer.claims if claim.supported and cited_by(claim, answer)
    ]
    return changes or [
        Change("new", None, answer.answer, "", answer.sources[0].url if answer.sources else "")
    ]


def between_values(old: Answer, new: Answer) -> list[Change]:
    before, after = dict(_values(old)), dict(_values(new))
    changes = [replace(c, kind="gone", was=c.now, now=None) for key, c in before.items() if key not in after]
    for key, change in after.items():
        if key not in before:
            changes.append(change)
        elif before[key].now != change.now:
            changes.append(replace(change, kind="changed", was=before[key].now))
    return changes


def _values(answer: Answer) -> Iterator[tuple[tuple[str, int], Change]]:
    if answer.query:
        yield ("", 0), Change("new", None, result_in(answer.sources[0]), "", answer.sources[0].url)
    for row in answer.table.rows if answer.table else ():
        for at, cell in enumerate(row.cells):
            if cell.confirmed and answer.table:
                said = f"{row.title}, {answer.table.columns[at]}: {cell.text}"
                yield (row.url, at), Change("new", None, said, cell.quote, row.url)
