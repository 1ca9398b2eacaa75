"""Setting up a shell to complete the command's words."""

import os
from pathlib import Path

import click
import platformdirs
from click.shell_completion import get_completion_class

from .. import UsageError

# Each shell's start-up file, from the home folder, and the word with which it runs a script.
_START_UP = {
    "bash": (".bashrc", "source"),
    "zsh": (".zshrc", "autoload -Uz compinit; (( $+functions[compdef] )) || compinit; source"),
    "fish": (".config/fish/config.fish", "source"),
    "powershell": ("Documents/WindowsPowerShell/profile.ps1", "."),
}


def install_completion(app: click.Command) -> Path:
    """Write the script for the user's shell, and return the start-up file that now runs it."""
    shell = Path(os.environ.get("SHELL", "powershell" if os.name == "nt" else "")).stem
    if shell not in _START_UP or not (completion := get_completion_class(shell)):
        raise UsageError(f"Completion is for {', '.join(_START_UP)}. Set SHELL to one of those.")
    script = platformdirs.user_data_path("sixsums", ensure_exists=True) / f"complete-{shell}"
    script = script.with_suffix(".ps1" if shell == "powershell" else "")
    script.write_text(completion(app, {}, "sixsums", "_SIXSUMS_COMPLETE").source(), encoding="utf-8")
    start_up, line = Path.home() / _START_UP[shell][0], f'\n{_START_UP[shell][1]} "{script}"\n'.encode()
    start_up.parent.mkdir(parents=True, exist_ok=True)
    if not start_up.exists() or line not in start_up.read_bytes():
        with start_up.open("ab") as file:
            file.write(line)
    return start_up
