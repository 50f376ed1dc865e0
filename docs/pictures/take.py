#!/usr/bin/env python3
"""Makes pictures of the real program:  docs/pictures/take.py build/weir docs/pictures/*.keys

Each script drives weir in tmux, in a copy of samples/. It has one step a line, and # starts a comment line:

    size 120 36       the terminal's columns and lines; before `start`
    start COMMAND     a shell command, with weir on its PATH
    press KEY...      keys by their tmux names: r, Enter, Down, C-r
    type TEXT
    wait PATTERN      until the screen matches this regular expression
    sleep SECONDS
    save NAME.svg     beside the script; with `light` after it, on a light background
    print             the screen as text, on standard output
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import screen_svg

SAMPLES = Path(__file__).resolve().parents[2] / "samples"
WAIT_SECONDS = 30


class Terminal:
    """A tmux server of its own, with its own state and settings, so that pictures never show the user's."""

    def __init__(self, program: Path, folder: Path) -> None:
        self.folder = folder
        self.columns, self.lines = 80, 24
        self.environment = {
            "PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(folder),
            "LANG": "C.UTF-8",
        }
        shutil.copytree(SAMPLES, folder / "samples")
        (folder / ".tmux.conf").write_text("set -g status off\nset -g default-terminal tmux-256color\n")

    def tmux(self, *arguments: str, check: bool = True) -> str:
        command = ["tmux", "-u", "-S", str(self.folder / "socket"), "-f", str(self.folder / ".tmux.conf"), *arguments]
        result = subprocess.run(command, env=self.environment, check=check, capture_output=True, encoding="utf-8")
        return result.stdout

    def start(self, command: str) -> None:
        size = ["-x", str(self.columns), "-y", str(self.lines)]
        self.tmux("new-session", "-d", *size, "-c", str(self.folder / "samples"), f"{command}; cat")

    def text(self) -> str:
        return self.tmux("capture-pane", "-p")

    def wait_for(self, pattern: str) -> None:
        deadline = time.monotonic() + WAIT_SECONDS
        while not re.search(pattern, self.text()):
            if time.monotonic() > deadline:
                sys.exit(f"the screen never matched {pattern}:\n{self.text()}")
            time.sleep(0.05)

    def picture(self, light: bool) -> str:
        capture = self.tmux("capture-pane", "-p", "-e", "-N")
        return screen_svg.render(capture, self.columns, self.lines, screen_svg.LIGHT if light else screen_svg.DARK)


def perform(terminal: Terminal, script: Path, line: str) -> None:
    step, _, rest = line.partition(" ")
    match step, rest.split():
        case "size", [columns, lines]:
            terminal.columns, terminal.lines = int(columns), int(lines)
        case "start", _:
            terminal.start(rest)
        case "press", keys:
            for key in keys:
                terminal.tmux("send-keys", key)
                # Straight after Escape, a key would read as Alt and that key.
                time.sleep(0.15 if key == "Escape" else 0.02)
        case "type", _:
            terminal.tmux("send-keys", "-l", "--", rest)
        case "wait", _:
            terminal.wait_for(rest)
        case "sleep", [seconds]:
            time.sleep(float(seconds))
        case "save", [name, *options]:
            (script.parent / name).write_text(terminal.picture("light" in options), encoding="utf-8")
        case "print", []:
            print(terminal.text(), end="")
        case _:
            sys.exit(f"{script}: cannot read the step: {line}")


def play(program: Path, script: Path) -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        terminal = Terminal(program, Path(folder))
        try:
            for line in script.read_text(encoding="utf-8").splitlines():
                if line and not line.startswith("#"):
                    perform(terminal, script, line)
        finally:
            terminal.tmux("kill-server", check=False)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    for path in sys.argv[2:]:
        play(Path(sys.argv[1]).resolve(), Path(path))
