"""Erasing: plan what will go, ask once, and carry it out.

What was named goes with every copy that came from it. What only repeats its words is offered as a mention, and is
not touched unless the user ticks it. Planning changes nothing. Every method but `erase` blocks.
"""

import asyncio
import json
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from assistant.core.approval import Approver
from assistant.library import removal as removals
from assistant.library.exclusions import Exclusions
from assistant.library.library import Library
from assistant.library.places import is_within
from assistant.library.removal import Removal
from assistant.library.vectors import VectorIndex
from assistant.library.zim import file_path
from assistant.memory import contents, forgetting
from assistant.memory.conversations import Conversations
from assistant.memory.copies import Copies
from assistant.memory.erasure import Erased as Erased
from assistant.memory.erasure import Erasure as Erasure
from assistant.memory.erasure import Mention
from assistant.memory.facts import Facts
from assistant.memory.mentions import Mentions
from assistant.memory.outputs import Outputs, is_upload
from assistant.memory.spaces import Spaces
from assistant.memory.traces import Gist, Wording, distinctive_sentences, quotable
from assistant.store.database import Store
from assistant.text.plain import one_line
from assistant.watches.storage import Watch, Watches


class Eraser:
    def __init__(self, store: Store, library: Library, vectors: VectorIndex) -> None:
        self._store, self._library, self._vectors = store, library, vectors
        self._conversations, self._facts, self._watches = Conversations(store), Facts(store), Watches(store)
        self.outputs = Outputs(store.home)

    async def erase(self, erasure: Erasure, approve: Approver) -> Erased:
        """Ask the one question, and do as the user answers."""
        approval = await approve(erasure.question)
        if not approval.granted:
            return Erased()
        ticked = [mention.key for at, mention in enumerate(erasure.mentions) if at in approval.ticked]
        return await asyncio.to_thread(self.carry_out, erasure, ticked)

    def plan_facts(self, ids: Iterable[int | str]) -> Erasure:
        """Their earlier versions go with them, and so does the turn in which the user asked to remember each."""
        named = [self._facts.get(id) for id in ids]
        erasure = Erasure({fact.id: fact.text for fact in named})
        versions = (version for fact in named for version in (fact, *self._facts.earlier_versions(fact.id)))
        erasure.facts = list(dict.fromkeys(versions))
        erasure.wording = Wording(fact.text for fact in erasure.facts)
        for fact in erasure.facts:
            erasure.going.append(f"{'The memory' if fact in named else 'Its earlier version'} “{fact.text}”")
            if (turn := forgetting.turn_stating(fact, self._conversations)) and turn.id not in erasure.turns:
                erasure.turns.add(turn.id)
                erasure.going.append(f"The message “{one_line(turn.message, 100)}”, and its answer")
        return self._completed(erasure, [Gist(fact.text) for fact in erasure.facts])

    def plan_conversation(self, id: str) -> Erasure:
        """Facts learnt in it stay: they are items of their own, which the user asked to keep."""
        found = self._conversations.get(self._conversations.resolve(id))
        erasure = Erasure({found.id: found.title}, conversations={found.id})
        messages = [turn.message for turn in self._conversations.turns(found.id)]
        erasure.wording = Wording(sentence for said in messages for sentence in distinctive_sentences(said))
        learnt = [Gist(fact.text) for fact in self._facts.items() if fact.conversation == found.id]
        return self._completed(erasure, learnt)

    def plan_removal(self, names: Iterable[int | str]) -> Erasure:
        """For ids, addresses, files and folders. A name that means nothing is an error."""
        self._store.require_writable()
        erasure = Erasure()
        self._take_in_documents(erasure, names)
        removal = erasure.removal
        erasure.names.update(removal.names.items())
        erasure.names.update((name, "its copies in saved answers") for name in removal.elsewhere)
        erasure.going += [
            f"The folder {folder}, which is no longer kept in step" for folder in removal.folders
        ]
        erasure.going += [f"The library's copy of “{title}”" for title in removal.names.values()]
        erasure.going += [f"Every saved copy of {name}" for name in removal.elsewhere]
        self._completed(erasure)
        if removal.paths:
            erasure.going.append("Your own files are not touched.")
        for twin in filter(None, map(self._library.stored, contents.same_in_library(removal, self._store))):
            line = f"The library's copy of {one_line(str(file_path(twin.url)), 400)}, an identical file"
            erasure.mentions.append(Mention("document", twin.id, twin.title, line))
        return erasure

    def plan_watch(self, id: int | str) -> Erasure:
        self._store.require_writable()
        watch = self._watches.get(id)
        erasure = Erasure({watch.id: watch.question}, [f"The watch “{watch.question}”"], watches={watch.id})
        if watch.conversation:
            title = self._conversations.get(watch.conversation).title
            line = f"What it has found, in the conversation “{title}”"
            erasure.mentions.append(Mention("conversation", watch.conversation, title, line))
        return erasure

    def plan_space(self, name: str) -> Erasure:
        self._store.require_writable()
        space = Spaces(self._store).removable(name)
        going = [f"The space “{space.name}”. Its documents and conversations stay."]
        return Erasure({space.name: space.name}, going, spaces={space.name})

    def carry_out(self, erasure: Erasure, ticked: Collection[str] = ()) -> Erased:
        """`ticked` are the keys of the mentions that go too. The user's own files are never touched."""
        store, library = self._store, self._library
        chosen = [mention for mention in erasure.mentions if mention.key in ticked]
        store.require_room()
        self._take_in_mentions(erasure, chosen)
        if erasure.removal.documents:
            self._vectors.prepare_to_erase()
        with store.erasing():
            forgetting.take_in_dependents(erasure, store, self.outputs)
            forgetting.forget(erasure, library)
            for watch in erasure.watches:
                store.change("DELETE FROM watches WHERE id = ?", watch)
            for space in erasure.spaces:
                store.change("DELETE FROM spaces WHERE name = ?", space)
            removals.carry_out(library, erasure.removal)
            self._keep_watches_off(erasure.removal)
            # Before the commit: after a kill, the item is still there to be erased again.
            self.outputs.delete([*sorted(erasure.files), *contents.unowned_derived(store)])
            for conversation in erasure.conversations:
                self.outputs.delete_folder(conversation)
        if erasure.removal.documents:
            self._vectors.erase_deleted()
        kept = [m for m in erasure.mentions if m not in chosen and not _has_gone(m, erasure)]
        return Erased(erasure.names, sorted(erasure.files), chosen, kept)

    def sweep_uploads(self) -> None:
        """Delete the attached files that came with no saved message. Call it while no message is on its way."""
        if self._store.read_only:
            return
        saved = self._store.rows("SELECT value FROM turns, json_each(attachments, '$.files')")
        # By the end of the path, as the home folder may have been moved.
        attached = {Path(path).parts[-2:] for (path,) in saved}
        self.outputs.delete(f for f in self.outputs.files() if is_upload(f) and f.parts[-2:] not in attached)

    def _completed(self, erasure: Erasure, gists: Sequence[Gist] = ()) -> Erasure:
        """Name what goes with the things that were named, and find the mentions."""
        self._store.require_writable()
        forgetting.take_in_dependents(erasure, self._store, self.outputs)
        titles = {conversation.id: conversation.title for conversation in self._conversations.items()}
        erasure.going += [f"The conversation “{titles[id]}”" for id in sorted(erasure.conversations)]
        erasure.going += [f"The file {file}" for file in sorted(erasure.files)]
        turns = list(Copies(self._library, erasure).in_turns())
        quoting = dict.fromkeys(turn.conversation for turn in turns if turn.clean != turn.saved)
        erasure.going += [
            f"What the conversation “{conversation.title}” quotes of it" for conversation in quoting
        ]
        mentions = Mentions(self._library, erasure, gists)
        erasure.mentions += mentions.in_turns(turns)
        erasure.mentions += list(mentions.in_titles({mention.id for mention in erasure.mentions}))
        erasure.mentions += mentions.in_files(self.outputs)
        for watch in self._watches.items():
            is_about = bool(_paths_lost(watch, erasure.removal))
            said = "\n".join([watch.question, *(str(step.arguments) for step in watch.search.intent.steps)])
            if is_about or watch.conversation in erasure.conversations or mentions.is_in(said):
                line = f"The watch “{one_line(watch.question, 200)}”"
                if is_about:
                    line += ", which stops reading it"
                erasure.mentions.append(Mention("watch", watch.id, watch.question, line))
        return erasure

    def _take_in_documents(self, erasure: Erasure, names: Iterable[int | str]) -> None:
        library, removal = self._library, erasure.removal
        removals.take_in(library, map(str, names), self._is_cited, removal)
        erasure.digests = contents.digests_of(removal, self._store)
        written = self.outputs.files()
        erasure.files |= {f for f in written if contents.digest_of(f) in erasure.digests}
        texts = [library.document(id).text for id in removal.documents if library.stored(id)]
        erasure.texts = {" ".join(text.split()) for text in texts}
        # Of a file that was edited or deleted, only the cited copies still tell what it said.
        for turn in Copies(library, erasure).in_turns():
            if turn.saved.answer and turn.clean.answer:
                texts += [s.text for s in turn.saved.answer.sources if s not in turn.clean.answer.sources]
                # By the end of the path, as the home folder may have been moved.
                charts = {Path(f).parts[-2:] for f in {*turn.saved.answer.files} - {*turn.clean.answer.files}}
                erasure.files |= {f for f in written if f.parts[-2:] in charts}
        erasure.wording = Wording(quotable(texts))

    def _keep_watches_off(self, removal: Removal) -> None:
        """A watch reads its paths whether or not the library holds them, and stores what it finds."""
        for watch in self._watches.items():
            is_in_error = any(name in (watch.error or "") for name in (*removal.paths, *removal.urls))
            if (lost := _paths_lost(watch, removal)) or is_in_error:
                self._watches.withdraw(watch, lost)
            for path in removal.paths:
                if any(is_within(path, place) for place in watch.search.paths if place not in lost):
                    Exclusions(self._store).add(path)

    def _take_in_mentions(self, erasure: Erasure, chosen: Sequence[Mention]) -> None:
        for mention in chosen:
            match mention.kind:
                case "turn":
                    erasure.turns.add(int(mention.id))
                case "title":
                    erasure.titles.add(str(mention.id))
                case "conversation":
                    erasure.conversations.add(str(mention.id))
                case "watch":
                    erasure.watches.add(int(mention.id))
                case "file":
                    erasure.files.add(Path(str(mention.id)))
                case "document":
                    self._take_in_documents(erasure, [mention.id])

    def _is_cited(self, url: str) -> bool:
        """Whether a conversation drew on this address, or on a file below it."""
        endings = ['"', "#"]
        if url.startswith("file:"):
            endings.append("/")
            file = file_path(url)
            if contents.was_read(file, self._store):
                return True
            # A kill can leave an upload that belongs to no turn.
            if (content := contents.digest_of(file)) and content in map(
                contents.digest_of, self.outputs.files()
            ):
                return True
        opening = '"url": ' + json.dumps(url, ensure_ascii=False)[:-1]
        cites = "SELECT 1 FROM turns WHERE instr(answer, ?) LIMIT 1"
        return any(self._store.value(cites, opening + ending) for ending in endings)


def _paths_lost(watch: Watch, removal: Removal) -> list[str]:
    return [path for path in watch.search.paths if removal.covers(Path(path).as_uri())]


def _has_gone(mention: Mention, erasure: Erasure) -> bool:
    """Whether it was part of another mention, which was ticked."""
    return mention.conversation in erasure.conversations or Path(str(mention.id)) in erasure.files
