"""Saved e-mail: one message, or a mailbox of them."""

import re
from collections.abc import Iterator
from email import message_from_bytes, policy
from email.message import EmailMessage
from pathlib import PurePath
from typing import Any
from urllib.parse import quote

from assistant.core.documents import PAGE_BREAK, Document
from assistant.core.errors import AssistantError
from assistant.core.wording import count
from assistant.formats import limits
from assistant.formats.dates import iso_date
from assistant.formats.file import File, or_damaged
from assistant.formats.kinds import KIND_OF_SUFFIX, PICTURES
from assistant.formats.read import parse
from assistant.formats.text import decode, visible
from assistant.text.plain import one_line

_SEPARATOR = re.compile(rb"(?m)^From \S+ +\w{3} \w{3} +\d.*\n")
_NOT_READ = "Attached, not read: "
_ENCODED_MAIL = "application/x-encoded-mail"
_DEEPEST = 20  # Mails within mails.


class _Message(EmailMessage):
    def get_content_type(self) -> str:
        """Webmail encodes an attached message as it would any file. The parser must not take that for headers."""
        kind, encoding = super().get_content_type(), str(self.get("Content-Transfer-Encoding", "")).lower()
        is_encoded = encoding.strip() in ("base64", "quoted-printable")
        return _ENCODED_MAIL if kind == "message/rfc822" and is_encoded else kind


def _parsed(data: bytes) -> Any:
    return message_from_bytes(data, _Message, policy=policy.default)


@or_damaged("it is a damaged e-mail. Save it again as .eml.")
def read(file: File) -> Document:
    limits.check_size(len(file.data), limits.TEXT_BYTES, "mail")
    data = file.data if b"\n" in file.data else file.data.replace(b"\r", b"\n")  # Old Macs' mailboxes.
    parts = (part.lstrip() for part in _SEPARATOR.split(data.removeprefix(b"\xef\xbb\xbf")))
    messages, reader = [_parsed(part) for part in parts if part], _Parts(file)
    text = visible("\n\n".join(_message_text(message, reader, len(messages) > 1) for message in messages))
    title = one_line(messages[0].get("Subject", "")) if len(messages) == 1 else ""
    latest = max(filter(None, map(iso_date, map(_date, messages))), default=None)
    notices = (f"Not read: {count(unread, 'attachment')}.",) if (unread := text.count(_NOT_READ)) else ()
    return Document(file.url, title, text, latest, notices=notices)


def _date(message: Any) -> str:
    """As it was written, since one impossible date must not spoil a mailbox."""
    written = next((value for name, value in message.raw_items() if name.lower() == "date"), "")
    return one_line(written.encode(errors="ignore").decode())


def _message_text(message: Any, reader: "_Parts", is_one_of_many: bool) -> str:
    """A heading that starts with a day gives that date to the passages under it."""
    subject = one_line(message.get("Subject", ""))
    if is_one_of_many:
        subject = ": ".join(filter(None, [iso_date(_date(message)), subject or "No subject"]))
    body = _demoted("\n\n".join(filter(None, reader.texts(message))), 2)
    return "\n\n".join(filter(None, [subject and f"## {subject}", _head(message), body]))


def _head(message: Any) -> str:
    fields = {name: message[name] for name in ("From", "To", "Cc")} | {"Date": _date(message)}
    return "\n".join(f"{name}: {value}" for name, value in fields.items() if value)


def _demoted(text: str, levels: int) -> str:
    """With its headings under those of what holds it. A comment in a block of code is no heading."""
    parts = text.split("```")
    parts[::2] = [
        re.sub(r"(?m)^#{1,6}(?= \S)", lambda marks: "#" * min(len(marks[0]) + levels, 6), prose)
        for prose in parts[::2]
    ]
    return "```".join(parts)


class _Parts:
    """Reads the parts of one file's messages. Their attachments share the file's limit on text."""

    def __init__(self, file: File) -> None:
        self._file, self._size = file, 0

    def texts(self, part: Any, depth: int = 0) -> Iterator[str]:
        """All that a mail program shows, in order: text may go on after a picture."""
        kind, name = part.get_content_type(), one_line(part.get_filename() or "")
        if depth < _DEEPEST and (inner := _attached_mail(part, name)) is not None:
            yield from (f"Forwarded: {inner.get('Subject', '')}", _head(inner), *self.texts(inner, depth + 1))
        elif kind == "multipart/alternative":
            # The last form is the one that is shown. The plain one may only say so.
            forms = [form for form in part.iter_parts() if form.get_content_type() != "text/calendar"]
            yield from next(filter(any, (list(self.texts(form, depth)) for form in reversed(forms))), ())
        elif part.is_multipart():
            yield from (text for child in part.get_payload() for text in self.texts(child, depth))
        elif kind in ("text/plain", "text/html") and not part.is_attachment():
            text = decode(part.get_payload(decode=True), part.get_content_charset()).strip()
            if kind == "text/html":
                from assistant.formats.html import whole_text

                text = whole_text(text)
            yield text
        elif name or part.is_attachment():
            yield self._attachment(part, name or kind)

    def _attachment(self, part: Any, name: str) -> str:
        """Pictures are only named: most are logos, and each would take seconds."""
        suffix = PurePath(name).suffix.lower()
        is_document = suffix in KIND_OF_SUFFIX and suffix not in (*PICTURES, ".eml", ".mbox")
        if not is_document and part.get_content_type() != "application/pdf":
            return _NOT_READ + name
        # Senders call any file text/plain or application/octet-stream, so only the charset is believed.
        label = f"application/octet-stream; charset={part.get_content_charset('')}"
        try:
            document = parse(
                part.get_payload(decode=True), f"file:///{quote(name)}", label, deadline=self._file.deadline
            )
        except AssistantError as error:
            return f"{_NOT_READ}{name}, as {error.message.partition('. ')[0].rstrip('.')}."
        self._size += len(document.text)
        limits.check_size(self._size, limits.TEXT_BYTES, "text")
        text = _demoted(document.text.replace(PAGE_BREAK, "\n\n"), 1)
        return "\n\n".join([f"# Attached: {name}", text, *document.notices])


def _attached_mail(part: Any, name: str) -> Any:
    """None for a part that is no mail."""
    if part.is_multipart():
        return part.get_payload(0) if part.get_content_type() == "message/rfc822" else None
    is_mail = part.get_content_type() == _ENCODED_MAIL or name.lower().endswith(".eml")
    return _parsed(part.get_payload(decode=True)) if is_mail else None
