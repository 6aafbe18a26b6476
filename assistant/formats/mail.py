"""Saved e-mail: one message, or a mailbox of them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from email import message_from_bytes, policy
from email.utils import parsedate_to_datetime
from typing import Any

from assistant.core.documents import Document
from assistant.core.errors import AssistantError
from assistant.core.wording import count
from assistant.formats import limits
from assistant.formats.file import File
from assistant.formats.text import decode, visible
from assistant.text.plain import one_line

_SEPARATOR = re.compile(rb"(?m)^From \S+ +\w{3} \w{3} +\d.*\n")
_NOT_READ = "Attached, not read: "


def read(file: File) -> Document:
    limits.check_size(len(file.data), limits.TEXT_BYTES, "mail")
    data = file.data if b"\n" in file.data else file.data.replace(b"\r", b"\n")  # Old Macs' mailboxes.
    parts = (part.lstrip() for part in _SEPARATOR.split(data.removeprefix(b"\xef\xbb\xbf")))
    try:
        messages = [message_from_bytes(part, policy=policy.default) for part in parts if part]
        text = visible("\n\n".join(_message_text(message, len(messages) > 1) for message in messages))
        title = one_line(messages[0].get("Subject", "")) if len(messages) == 1 else ""
        latest = max(map(_day, messages), default="")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise AssistantError("damaged", "it is a damaged e-mail. Save it again as .eml.") from None
    notices = (f"Not read: {count(unread, 'attachment')}.",) if (unread := text.count(_NOT_READ)) else ()
    return Document(file.url, title, text, latest or None, notices=notices)


def _date(message: Any) -> str:
    """As it was written, since one impossible date must not spoil a mailbox."""
    written = next((value for name, value in message.raw_items() if name.lower() == "date"), "")
    return one_line(written.encode(errors="ignore").decode())


def _day(message: Any) -> str:
    with suppress(ValueError, OverflowError):
        return str(parsedate_to_datetime(_date(message)).date())
    return ""


def _message_text(message: Any, is_one_of_many: bool) -> str:
    """A heading that starts with a day gives that date to the passages under it."""
    subject = one_line(message.get("Subject", ""))
    if is_one_of_many:
        subject = ": ".join(filter(None, [_day(message), subject or "No subject"]))
    # The message's own headings come under its subject.
    body = re.sub(r"(?m)^#{1,4} (?=\S)", r"##\g<0>", "\n\n".join(filter(None, _parts(message))))
    return "\n\n".join(filter(None, [subject and f"## {subject}", _head(message), body]))


def _head(message: Any) -> str:
    fields = {name: message[name] for name in ("From", "To", "Cc")} | {"Date": _date(message)}
    return "\n".join(f"{name}: {value}" for name, value in fields.items() if value)


def _parts(part: Any) -> Iterator[str]:
    """All that a mail program shows, in order: text may go on after a picture."""
    kind = part.get_content_type()
    if kind == "message/rfc822":
        inner = part.get_content()
        yield from (f"Forwarded: {inner.get('Subject', '')}", _head(inner), *_parts(inner))
    elif kind == "multipart/alternative":
        # The last form is the one that is shown. The plain one may only say so.
        forms = [form for form in part.iter_parts() if form.get_content_type() != "text/calendar"]
        yield from next(filter(any, (list(_parts(form)) for form in reversed(forms))), ())
    elif part.is_multipart():
        yield from (text for child in part.get_payload() for text in _parts(child))
    elif kind in ("text/plain", "text/html") and not part.is_attachment():
        text = decode(part.get_payload(decode=True), part.get_content_charset()).strip()
        if kind == "text/html":
            from assistant.formats.html import whole_text

            text = whole_text(text)
        yield text
    elif name := part.get_filename() or (part.is_attachment() and kind):
        yield _NOT_READ + one_line(name)
