"""The words of a PDF page and their places, as PDFium reports them."""

import ctypes
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from typing import Any

import pypdfium2.raw as pdfium

from assistant.formats.layout import CELL_GAP, RIGHT_TO_LEFT, Piece
from assistant.formats.marks import TICKED, UNTICKED, comment, raised

# PDFium gives a hyphen at the end of a line as \x02, with no line break after it.
_WORD = re.compile(r"[^\s\x00\x02]+\x02?")
_PLAIN = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\x02": "-", "\xad": "-"})
_LEFT_TO_RIGHT_RUN = re.compile(r"[A-Za-zÀ-ɏ\d]+(?:(?:[.,:/@-]|(?<=[A-Za-z]) )[A-Za-zÀ-ɏ\d]+)*")
_LAM_ALEF = re.compile("\u0644[\u0622\u0623\u0625\u0627]")
_NOT_COMMENTS = {getattr(pdfium, f"FPDF_ANNOT_{kind}") for kind in ("LINK", "POPUP", "WIDGET", "FREETEXT")}
_MARKINGS = range(pdfium.FPDF_ANNOT_HIGHLIGHT, pdfium.FPDF_ANNOT_STRIKEOUT + 1)
_UNSEEN = pdfium.FPDF_ANNOT_FLAG_HIDDEN | pdfium.FPDF_ANNOT_FLAG_NOVIEW
_ENTRY = pdfium.FPDFAnnot_GetStringValue
_MIRRORED = str.maketrans("()[]", ")(][")


def page_pieces(page: Any, form: Any) -> list[list[Piece]]:
    """One list for each direction in which text is turned, the fullest first."""
    turned: defaultdict[int, list[list[Piece]]] = defaultdict(list)
    with closing(page.get_textpage()) as textpage:
        glyphs = _Glyphs(textpage.raw)
        for turn, word in glyphs.words():
            runs = turned[turn]
            if runs and _follows(runs[-1][-1], word):
                runs[-1].append(word)
            else:
                runs.append([word])
    turned[0] += ([typed] for typed in _typed(page, form))
    return sorted(([_piece(run) for run in runs] for runs in turned.values()), key=len, reverse=True)


class _Glyphs:
    def __init__(self, textpage: Any) -> None:
        self._page = textpage
        self._box = pdfium.FS_RECTF()
        codes = (
            pdfium.FPDFText_GetUnicode(textpage, at) for at in range(pdfium.FPDFText_CountChars(textpage))
        )
        self._text = "".join(chr(code) if code <= 0x10FFFF else " " for code in codes)

    def words(self) -> Iterator[tuple[int, Piece]]:
        """Right-to-left words come as they are drawn, from left to right."""
        for word in _WORD.finditer(self._text):
            start, end = word.span()
            turn = round(pdfium.FPDFText_GetCharAngle(self._page, start) / (math.pi / 2)) % 4
            if RIGHT_TO_LEFT.search(word[0]):
                glyphs = sorted((self._glyph(at, turn) for at in range(start, end)), key=lambda g: g.left)
                yield turn, _spanning(_as_drawn(glyphs), glyphs)
                continue
            first, last = self._glyph(start, turn), self._glyph(end - 1, turn)
            text = word[0]
            if text[-1].isalnum() and last.height < 0.85 * first.height:
                # Small digits after a number are a footnote mark or an exponent, and must not lengthen it.
                small = next(
                    at for at in range(start, end) if self._glyph(at, turn).height < 0.85 * first.height
                )
                if text[small - start - 1].isdigit():
                    text = text[: small - start] + raised(text[: small - start], text[small - start :])
            yield turn, Piece(text, first.left, first.top, max(first.right, last.right), first.bottom)

    def _glyph(self, at: int, turn: int) -> Piece:
        pdfium.FPDFText_GetLooseCharBox(self._page, at, box := self._box)
        left, top, right, bottom = box.left, -box.top, box.right, -box.bottom
        for _ in range(turn):
            left, top, right, bottom = top, -right, bottom, -left
        return Piece(self._text[at], left, top, right, max(bottom, top + 1))


def _as_drawn(glyphs: list[Piece]) -> str:
    """The letters of a ligature share a box. PDFium gives lam-alef either way round, and it has only one."""
    shapes = ("".join(g.text for g in same) for _, same in groupby(glyphs, key=lambda glyph: glyph.left))
    return "".join(shape[::-1] if _LAM_ALEF.fullmatch(shape) else shape for shape in shapes)


def _follows(last: Piece, word: Piece) -> bool:
    # In accounts a dollar sign stands at the edge of the next cell.
    if word.text == "$" and not last.text[-1].isalpha():
        return False
    gap = max(word.left - last.right, last.left - word.right)
    return word.is_level_with(last) and gap < CELL_GAP * min(word.height, last.height)


def _piece(words: list[Piece]) -> Piece:
    text = " ".join(word.text for word in words)
    if RIGHT_TO_LEFT.search(text):
        text = _spoken_order(" ".join(word.text for word in sorted(words, key=lambda word: word.left)))
    elif not text.isascii():
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return _spanning(text.translate(_PLAIN), words)


def _spanning(text: str, parts: list[Piece]) -> Piece:
    longest = max(parts, key=lambda part: len(part.text))
    return Piece(text, min(p.left for p in parts), longest.top, max(p.right for p in parts), longest.bottom)


def _spoken_order(drawn: str) -> str:
    letters = RIGHT_TO_LEFT.pattern
    if 2 * len(RIGHT_TO_LEFT.findall(drawn)) > sum(map(str.isalpha, drawn)):
        text = _LEFT_TO_RIGHT_RUN.sub(lambda run: run[0][::-1], drawn[::-1])
        if text.find(")") < text.find("("):
            text = text.translate(_MIRRORED)
    else:
        text = re.sub(f"{letters}+(?: {letters}+)*", lambda run: run[0][::-1], drawn)
    return unicodedata.normalize("NFKC", text)


def page_comments(page: Any) -> list[str]:
    """Notes, and what was written on a highlight or a stamp, each with the words that it marks."""
    found = []
    for kind, note, box in _annotations(page):
        if kind not in _NOT_COMMENTS and (text := _string(_ENTRY, note, b"Contents")):
            marked = ""
            if kind in _MARKINGS:
                with closing(page.get_textpage()) as textpage:
                    marked = textpage.get_text_bounded(box.left, box.bottom, box.right, box.top)
            found.append(comment(text, _string(_ENTRY, note, b"T"), marked.strip()[:200]))
    return found


def page_links(page: Any, pdf: Any) -> list[tuple[str, str]]:
    """For each link to an address, in the order of the text: the page's text up to the link's end, and the address."""
    found = []
    with closing(page.get_textpage()) as textpage:
        boxes = [textpage.get_charbox(at) for at in range(textpage.count_chars())]
        middles = [((left + right) / 2, (bottom + top) / 2) for left, bottom, right, top in boxes]
        for kind, link, box in _annotations(page):
            if kind != pdfium.FPDF_ANNOT_LINK:
                continue
            action = pdfium.FPDFLink_GetAction(pdfium.FPDFAnnot_GetLink(link))
            size = pdfium.FPDFAction_GetURIPath(pdf, action, None, 0)
            pdfium.FPDFAction_GetURIPath(pdf, action, address := ctypes.create_string_buffer(size + 1), size)
            low, high = sorted((box.bottom, box.top))
            inside = [
                at for at, (x, y) in enumerate(middles) if box.left <= x <= box.right and low <= y <= high
            ]
            if address.value and inside:
                found.append(
                    (textpage.get_text_range(0, inside[-1] + 1), address.value.decode(errors="replace"))
                )
    return sorted(found, key=lambda link: len(link[0]))


def _annotations(page: Any) -> Iterator[tuple[int, Any, Any]]:
    for index in range(pdfium.FPDFPage_GetAnnotCount(page)):
        annotation = pdfium.FPDFPage_GetAnnot(page, index)
        try:
            if not pdfium.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
                pdfium.FPDFAnnot_GetRect(annotation, box := pdfium.FS_RECTF())
                yield pdfium.FPDFAnnot_GetSubtype(annotation), annotation, box
        finally:
            pdfium.FPDFPage_CloseAnnot(annotation)


def _typed(page: Any, form: Any) -> Iterator[Piece]:
    """What was typed or ticked in a form, or typed onto the page, at its place."""
    for kind, field, box in _annotations(page):
        text = _value(form, field) if form and kind == pdfium.FPDF_ANNOT_WIDGET else ""
        if kind == pdfium.FPDF_ANNOT_FREETEXT:
            text = _string(_ENTRY, field, b"Contents")
        if text:
            top = -max(box.top, box.bottom) + max(0, min(abs(box.top - box.bottom), 24) - 12) / 2
            yield Piece(text, box.left, top, box.right, top + 12)


def _value(form: Any, field: Any) -> str:
    kind = pdfium.FPDFAnnot_GetFormFieldType(form, field)
    if kind in (pdfium.FPDF_FORMFIELD_CHECKBOX, pdfium.FPDF_FORMFIELD_RADIOBUTTON):
        return TICKED if pdfium.FPDFAnnot_IsChecked(form, field) else UNTICKED
    return _string(pdfium.FPDFAnnot_GetFormFieldValue, form, field)


def _string(getter: Any, *arguments: Any) -> str:
    size = getter(*arguments, None, 0)
    getter(*arguments, buffer := (ctypes.c_ushort * (size // 2))(), size)
    return " ".join(bytes(buffer).decode("utf-16-le", "replace").rstrip("\0").split())
