"""Colours, and which set to start with."""

import os
from dataclasses import replace

from textual.theme import BUILTIN_THEMES, Theme

DARK = Theme(
    name="assistant-dark",
    primary="#7aa2f7",
    secondary="#7dcfff",
    accent="#bb9af7",
    success="#9ece6a",
    warning="#e0af68",
    error="#f7768e",
    foreground="#d5daf0",
    background="#16181f",
    surface="#1e212b",
    panel="#2a2e3d",
    variables={"footer-key-foreground": "#7aa2f7", "scrollbar": "#3b4261", "scrollbar-background": "#16181f"},
)
LIGHT = Theme(
    name="assistant-light",
    primary="#2a5cc4",
    secondary="#0b7285",
    accent="#7444c0",
    success="#2b7a33",
    warning="#9a5b00",
    error="#c0283f",
    foreground="#22252e",
    background="#fbfbf9",
    surface="#eff0f2",
    panel="#dfe2e8",
    dark=False,
    variables={"footer-key-foreground": "#2a5cc4", "scrollbar": "#c3c8d4", "scrollbar-background": "#fbfbf9"},
)
# For NO_COLOR. Only an ANSI theme leaves the terminal's own colours alone; the others would turn grey.
PLAIN = replace(
    BUILTIN_THEMES["ansi-dark"],
    name="assistant-plain",
    variables=BUILTIN_THEMES["ansi-dark"].variables
    | {"input-cursor-text-style": "reverse", "block-cursor-text-style": "reverse"},
)


def starting_theme(*, no_color: bool) -> str:
    if no_color:
        return PLAIN.name
    chosen = os.environ.get("TEXTUAL_THEME", "")
    if chosen in (*BUILTIN_THEMES, DARK.name, LIGHT.name):
        return chosen
    light_terminal = os.environ.get("COLORFGBG", "").rpartition(";")[2] in ("7", "15")
    return LIGHT.name if light_terminal else DARK.name
