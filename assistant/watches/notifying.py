"""Telling the user of a change that was found while they were away: on the desktop, or at an Apprise address."""

import html
import os
import subprocess
import sys

from assistant.config import Settings
from assistant.text.plain import one_line

DESKTOP = "desktop"
_SECONDS = 20
_DESKTOP_CHARACTERS = 300
# Both scripts take the text from the environment, so that none of it is ever code.
_APPLESCRIPT = """use framework "Foundation"
use scripting additions
set variables to current application's NSProcessInfo's processInfo's environment
display notification ((variables's objectForKey:"NOTICE_BODY") as text) \
with title ((variables's objectForKey:"NOTICE_TITLE") as text)"""
_POWERSHELL = """Add-Type -AssemblyName System.Windows.Forms, System.Drawing
$icon = New-Object System.Windows.Forms.NotifyIcon
$icon.Icon = [System.Drawing.SystemIcons]::Information
$icon.Visible = $true
$icon.ShowBalloonTip(10000, $env:NOTICE_TITLE, $env:NOTICE_BODY, 'Info')
Start-Sleep 10
$icon.Dispose()"""


def notify(settings: Settings, title: str, body: str) -> dict[str, str]:
    """Send a notice to each place in the setting `notify`. Returns why it failed, by place. This blocks.

    An address holds a secret, so its place is named by its scheme alone.
    """
    title, failures = one_line(title, 120), {}
    for place in settings.notify:
        if place == DESKTOP:
            failures[place] = _on_the_desktop(title, one_line(body, _DESKTOP_CHARACTERS))
        elif why := "offline mode is on" if settings.offline else _through_apprise(place, title, body):
            failures[place.partition(":")[0]] = why
    return {place: why for place, why in failures.items() if why}


def _desktop_command(title: str, body: str) -> list[str]:
    if sys.platform == "darwin":
        return ["osascript", "-e", _APPLESCRIPT]
    if sys.platform == "win32":
        return ["powershell", "-NoProfile", "-Command", _POWERSHELL]
    # The body of such a notice is markup, with backslash escapes.
    markup = html.escape(body, False).replace("\\", "\\\\")
    return ["notify-send", "--app-name=assistant", "--", title, markup]


def _on_the_desktop(title: str, body: str) -> str:
    command, variables = _desktop_command(title, body), {"NOTICE_TITLE": title, "NOTICE_BODY": body}
    try:
        subprocess.run(command, env=os.environ | variables, capture_output=True, check=True, timeout=_SECONDS)
    except (OSError, subprocess.SubprocessError):
        return f"{command[0]} is missing, or there is no desktop"
    return ""


def _through_apprise(address: str, title: str, body: str) -> str:
    import apprise

    sender = apprise.Apprise()
    if not sender.add(address):
        return "Apprise does not understand the address"
    if not sender.notify(title=title, body=body, body_format=apprise.NotifyFormat.TEXT):
        return "the service could not be reached, or refused it"
    return ""
