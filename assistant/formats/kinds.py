"""The formats that can be read. Importing this costs nothing.

A new format is a module here with a function `read(file: File) -> Document`, and a line in FORMATS.
"""

from typing import NamedTuple


class Format(NamedTuple):
    """It is known by how its bytes `start`, a `member` of its ZIP archive, its `media` type or its suffix."""

    module: str
    suffixes: str
    media: str = ""
    start: bytes = b""
    member: str = ""


LANGUAGES = {
    **dict.fromkeys((".py", ".pyi"), "python"),
    **dict.fromkeys((".js", ".mjs", ".cjs", ".jsx"), "javascript"),
    **dict.fromkeys((".ts", ".tsx"), "typescript"),
    **dict.fromkeys((".c", ".h"), "c"),
    **dict.fromkeys((".cc", ".cpp", ".cxx", ".hpp"), "cpp"),
    **dict.fromkeys((".sh", ".bash", ".zsh"), "sh"),
    **dict.fromkeys((".json", ".jsonl"), "json"),
    **dict.fromkeys((".yaml", ".yml"), "yaml"),
    **dict.fromkeys((".ini", ".cfg", ".conf"), "ini"),
    ".rs": "rust",
    ".rb": "ruby",
    ".cs": "csharp",
    ".kt": "kotlin",
    ".pl": "perl",
    ".ps1": "powershell",
    ".hs": "haskell",
    ".ex": "elixir",
    ".jl": "julia",
    ".tf": "hcl",
    **{f".{name}": name for name in ("go", "java", "php", "swift", "scala", "lua", "r", "dart", "sql")},
    **{f".{name}": name for name in ("toml", "css", "scss", "vue", "xml", "zig", "proto")},
}
PICTURES = (".png", ".jpg", ".jpeg", ".heic", ".heif", ".avif", ".tif", ".tiff", ".webp", ".bmp", ".gif")
# These take a model and minutes, so `assistant.media` reads them.
VIDEOS = (".mp4", ".m4v", ".mov", ".webm", ".mkv", ".avi", ".wmv", ".3gp", ".mpg", ".mpeg", ".ogv")
RECORDINGS = (
    ".mp3",
    ".m4a",
    ".wav",
    ".flac",
    ".ogg",
    ".oga",
    ".opus",
    ".aac",
    ".wma",
    ".aiff",
    ".amr",
    *VIDEOS,
)
_PICTURE_START = rb"\x89PNG|\xff\xd8\xff|II\*\x00|MM\x00\*|RIFF....WEBP|BM....\x00{4}|GIF8[79]a|....ftyp(?:hei[cx]|mif1|avif)"
FORMATS = (
    Format("text", ".md .markdown .mdx .rst .org .adoc .tex", "text/markdown"),
    PLAIN := Format("text", ".txt .text"),
    Format("source", " ".join(LANGUAGES)),
    Format("notebook", ".ipynb"),
    Format("delimited", ".csv .tsv", "text/csv text/tab-separated-values"),
    HTML := Format("html", ".html .htm .xhtml", "text/html application/xhtml+xml"),
    Format("pdf", ".pdf", "application/pdf", start=rb"\s*%PDF-"),
    Format("rtf", ".rtf", start=rb"\s*\{\\rtf"),
    Format("mail", ".eml .mbox", "message/rfc822"),
    Format("saved_page", ".mhtml .mht .webarchive", "multipart/related application/x-mimearchive"),
    Format("subtitles", ".srt .vtt", "text/vtt application/x-subrip"),
    Format("docx", ".docx", member="word/"),
    Format("xlsx", ".xlsx .xlsm", member="xl/"),
    Format("pptx", ".pptx", member="ppt/"),
    Format("epub", ".epub", member="META-INF/container.xml"),
    Format("opendocument", ".odt .odp .ods", member="content.xml"),
    Format("picture", " ".join(PICTURES), start=_PICTURE_START),
)
KIND_OF_SUFFIX = {suffix: kind for kind in FORMATS for suffix in kind.suffixes.split()}
SHEETS = (".csv", ".tsv", ".xlsx", ".xlsm", ".ods")
