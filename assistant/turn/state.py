"""Everything that the stages of one turn work with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from assistant.config import Settings
from assistant.core.approval import Approver
from assistant.core.documents import Document
from assistant.core.events import Emit
from assistant.core.intent import Attached, Intent, Message
from assistant.core.trajectory import Trajectory
from assistant.memory.fact_search import FactSearch
from assistant.memory.facts import Fact
from assistant.memory.forgetting import Eraser
from assistant.memory.history import History
from assistant.memory.memory import Memory
from assistant.models.model import Model
from assistant.models.policy import Policy
from assistant.models.preamble import preamble
from assistant.models.prompt import Part
from assistant.privacy.gate import PrivacyGate
from assistant.retrieve.evidence import Evidence
from assistant.retrieve.research import Research
from assistant.verify.verifier import Verifier

if TYPE_CHECKING:
    from assistant.sandbox.sandbox import Sandbox


@dataclass
class Turn:
    """`memory`, `eraser` and `sandbox` are None where they are switched off. `attended`: a person can be asked."""

    message: Message
    history: History
    settings: Settings
    model: Model
    research: Research
    verifier: Verifier
    emit: Emit
    approve: Approver
    conversation: str | None = None
    memory: Memory | None = None
    eraser: Callable[[], Eraser] | None = None
    sandbox: "Callable[[], Sandbox] | None" = None
    saves: bool = True
    attended: bool = False

    # Filled in as the turn goes on.
    intent: Intent = Intent("chat", "")
    documents: Sequence[Document] = ()
    private: bool = False
    facts_shown: list[Fact] | None = None
    queries: list[str] = field(default_factory=list)
    trajectory: Trajectory = field(default_factory=Trajectory)

    def __post_init__(self) -> None:
        self.policy = Policy.of(self.model.profile)
        self.gate = PrivacyGate(self.message, self.history)
        self.evidence = Evidence(self.emit)

    @property
    def question(self) -> str:
        return self.intent.question

    @property
    def facts(self) -> FactSearch | None:
        return self.memory.fact_search if self.memory and self.settings.memory else None

    @property
    def attached(self) -> Attached:
        """What came with this message, or else with earlier ones."""
        return self.message.attached or self.history.attached

    @property
    def files(self) -> Sequence[Path]:
        return [file for file in self.attached.files if file.is_file()]

    def read_private(self, text: str) -> None:
        """Called by whatever shows the model the user's own text."""
        self.gate.withhold(text)
        self.private |= bool(text)

    def opening(self) -> list[Part]:
        """What the server has cached. A side call that began otherwise would evict it."""
        return [*preamble(self.settings.instructions), *self.history.cached_parts(self.model.profile.window)]

    def prompt(self, *parts: Part, conversation: bool = True) -> list[Part]:
        """The shared opening, which the server has cached. A question that stands alone needs no conversation."""
        earlier = self.history.parts(self.model.profile.window) if conversation else []
        return [*preamble(self.settings.instructions), *earlier, *parts]
