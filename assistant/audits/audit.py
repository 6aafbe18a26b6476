"""The audit itself: read what the draft cites, then check each sentence against its own sources."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace

from assistant.app.services import Services
from assistant.audits.citations import Sentence, sentences_of
from assistant.audits.drafts import Draft
from assistant.audits.findings import Audit, CitingClaim, Finding
from assistant.audits.sources import Cited, read_cited
from assistant.core.answers import Claim, Source
from assistant.core.approval import Approver
from assistant.core.errors import AssistantError, UsageError
from assistant.core.events import Emit, Event, Notice, Progress
from assistant.core.remedies import Remedy
from assistant.text import sentences as splitting
from assistant.text.words import terms
from assistant.verify.grounds import by_page, grounds_in
from assistant.verify.missing import fetch_missing
from assistant.verify.verifier import Verifier

MOST_ADDRESSES = 500


async def audit(services: Services, draft: Draft, emit: Emit, approve: Approver) -> Audit:
    """Only the cited addresses are requested, and the indexes of papers. `approve` is asked before a download."""
    notices: list[str] = []

    def report(event: Event) -> None:
        if isinstance(event, Notice):
            notices.append(event.text)
        emit(event)

    sentences = await asyncio.to_thread(sentences_of, draft.text)
    addresses = list(dict.fromkeys(address for sentence in sentences for address in sentence.addresses))
    if not addresses:
        raise UsageError("The draft cites no web address or DOI, so there is no source to follow.")
    if len(addresses) > MOST_ADDRESSES:
        raise UsageError(f"The draft cites over {MOST_ADDRESSES} addresses. Check it in parts.")
    if services.settings.offline:
        raise AssistantError("offline", "Cited sources cannot be read while offline.", Remedy("go_online"))
    for notice in draft.notices:
        report(Notice(notice))

    cited = await read_cited(addresses, services.settings, services.fetcher, report)
    documents = {source.document.url: source.document for source in cited.values() if source.document}
    if not documents:
        report(Notice("No source at all could be read. If they open in a browser, check the connection."))
    for document in documents.values():
        for notice in document.notices:
            report(Notice(f"{document.url}: {notice}"))
    texts = [draft.text, *(document.text for document in documents.values())]
    await fetch_missing(texts, services.verifier, approve, report)
    if lacking := await asyncio.to_thread(services.verifier.lacks, *texts):
        report(Notice(f"The {lacking} is missing, so some of this was compared only word for word."))

    checker, findings = _Checker(cited, services.verifier), []
    for done, sentence in enumerate(sentences):
        emit(Progress("Checking", done, len(sentences)))
        finding = Finding(sentence, await asyncio.to_thread(checker.claims, sentence))
        if finding.claims or not sentence.listed:
            findings.append(finding)
    return Audit(draft, findings, checker.sources, notices)


class _Checker:
    def __init__(self, cited: Mapping[str, Cited], verifier: Verifier) -> None:
        self._cited = cited
        self._verifier = verifier
        self._quoted: list[Source] = []

    @property
    def sources(self) -> list[Source]:
        """The pages that were quoted, numbered in order of use."""
        return by_page(self._quoted)

    def claims(self, sentence: Sentence) -> list[CitingClaim]:
        """Its sound sources are read together, since each may hold a part of it."""
        sound, claims = [], []
        for address in sentence.addresses:
            source = self._cited[address]
            if source.retracted_by:
                claims.append(self._retracted(sentence, address))
            elif source.document:
                sound.append(address)
            else:
                claims.append(self._unread(sentence, address))
        return [self._read(sentence, sound), *claims] if sound and not sentence.listed else claims

    def _read(self, sentence: Sentence, addresses: Sequence[str]) -> CitingClaim:
        """It is `cited` to the address that decided it, or else to the first."""
        text = sentence.statement.text
        documents = {
            address: document for address in addresses if (document := self._cited[address].document)
        }
        grounds = grounds_in(list(documents.values()), text, "")
        [claim] = self._verifier.check_all([sentence.statement], grounds)
        quoted = [source for source in grounds.sources if source.n in claim.sources]
        deciding = (a for source in quoted for a, document in documents.items() if document.url == source.url)
        address, nearest = next(deciding, addresses[0]), ""
        outcome: str = claim.verdict
        if outcome not in ("supported", "contradicted"):
            outcome, nearest = "not in that source", _nearest(text, grounds.sources)
            if failure := self._cited[address].failure:
                outcome = "source not read"
                claim = replace(claim, reason=f"its abstract does not say this, and {failure}")
        claim = replace(claim, sources=self._numbers(quoted))
        return CitingClaim(
            **vars(claim), cited=address, source_state="read", outcome=outcome, nearest=nearest
        )

    def _retracted(self, sentence: Sentence, address: str) -> CitingClaim:
        """A retracted paper supports nothing, though its words are still quoted."""
        source = self._cited[address]
        readable = source.document and not sentence.listed
        claim = self._read(sentence, [address]) if readable else self._unread(sentence, address)
        return replace(
            claim,
            supported=False,
            verdict="contradicted" if claim.verdict == "contradicted" else "unsupported",
            reason=f"retracted, according to {' and '.join(source.retracted_by)}",
            source_state="retracted",
            outcome="paper retracted",
        )

    def _unread(self, sentence: Sentence, address: str) -> CitingClaim:
        source = self._cited[address]
        claim = Claim(sentence.statement.text, [], False, reason=source.failure)
        outcome = "source dead" if source.gone else "source not read"
        return CitingClaim(**vars(claim), cited=address, source_state="dead", outcome=outcome)

    def _numbers(self, quoted: Sequence[Source]) -> list[int]:
        self._quoted += quoted
        pages = {(source.url, source.page) for source in quoted}
        return [page.n for page in self.sources if (page.url, page.page) in pages]


def _nearest(text: str, passages: Sequence[Source]) -> str:
    wanted = terms(text)
    shared = {
        said: len(wanted & terms(said)) for passage in passages for said in splitting.sentences(passage.text)
    }
    return max(filter(shared.__getitem__, shared), key=shared.__getitem__, default="")
