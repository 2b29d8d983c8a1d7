"""What commands print, and what they ask of the person at the terminal."""

import getpass
import json
import os
import sys
from typing import Any

from heldtrue.errors import Refused


def ask_password(prompt: str = "Reviewer password: ") -> str:
    if password := os.environ.get("HELDTRUE_PASSWORD"):
        return password
    if not sys.stdin.isatty():
        raise Refused("This needs the reviewer's password, at a terminal or in HELDTRUE_PASSWORD.")
    return getpass.getpass(prompt)


def show(text: str) -> None:
    """Notes can hold escape sequences, which a terminal would obey."""
    print("".join(c if c.isprintable() or c in "\n\t" or c > "\x9f" else "\ufffd" for c in text))


def show_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def say_while_waiting(doing: str) -> None:
    """For a person alone, before work that takes many seconds in a large vault."""
    if sys.stderr.isatty():
        print(f"{doing}…", file=sys.stderr)


def agrees(question: str) -> bool:
    return input(f"{question} [y/N] ").strip().lower() in ("y", "yes")
