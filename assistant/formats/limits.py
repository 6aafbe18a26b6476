"""How much is read. docs/files.md states the main figures, and points here for the rest."""

from assistant.core.errors import AssistantError

MB = 1024 * 1024

FILE_BYTES = 200 * MB
TEXT_BYTES = 50 * MB
HTML_BYTES = 20 * MB
HTML_TAGS = 1_000_000
HTML_DEPTH = 1000
UNPACKED_BYTES = 500 * MB
UNPACKED_TEXT_BYTES = 30 * MB
PDF_PAGES = 10_000
PICTURE_PIXELS, PICTURE_SIDE, PICTURE_PAGES = 110_000_000, 60_000, 1000
RECORDING_HOURS = 12
TABLE_COLUMNS = 1000

UNHEARD = "Only the page was read. Give its address to have the episode transcribed."
CUT_SHORT = "The page breaks off before its end, so the rest of it may be missing."


def too_large(what: str) -> AssistantError:
    return AssistantError("too_large", f"it has more than {what}. Split it into smaller parts.")


def check_size(size: int, limit: int, of: str) -> None:
    if size > limit:
        raise too_large(f"{limit // MB} MB of {of}")
