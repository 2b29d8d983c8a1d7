"""Keep a note's claims through a new title that leaves their meaning as it was."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from posixpath import basename, splitext

from sqlalchemy.orm import Session

from heldtrue.extraction.candidates import describe
from heldtrue.ledger.claims import add_evidence
from heldtrue.ledger.evidence import citation, locate, statements_by_key
from heldtrue.ledger.lifecycle import restate
from heldtrue.ledger.notes import note_of, parsed
from heldtrue.ledger.tables import Claim, Evidence, Source
from heldtrue.vault.note import Note, Statement

_TITLE = re.compile(r"^# (.*)$", re.MULTILINE)
# These are no ornament: "C#", "~~Atlas~~", "Use Redis?", "❌ Redis".
_TELLING = "#%~?？✅✔✓☑☐❌❎✖✗❓🚫⛔⚠👍👎🔴🟢"


def follow_title(
    session: Session, source: Source, note: Note, cited: Sequence[tuple[Evidence, Claim]]
) -> bool:
    """Cite anew the sentences whose evidence went only with the title, and say if there were any.

    The old evidence is kept, for a copy of the note and for the day that the old title returns.
    """
    if source.author == "agent":
        return False  # the write gate tells by keys alone whether a plan would revive an approval
    lost = defaultdict(list)
    for evidence, claim in cited:
        went_now = all(key in source.worths for key in evidence.key.split())
        if went_now and not (evidence.stands or evidence.by_agent):
            lost[evidence.version].append((evidence, claim))
    held = {(claim.id, evidence.key) for evidence, claim in cited}
    kept = []
    for version, losses in lost.items():
        successors = _successors(note_of(session, source, version), note)
        for evidence, claim in losses:
            if not (quoted := locate(evidence.key, successors, by_agent=False)):
                continue
            columns = citation(source, note.text, quoted)
            if (claim.id, columns["key"]) not in held:
                add_evidence(session, claim, columns)
                kept.append(claim.id)
    restate(session, kept)
    return bool(kept)


def _successors(old: Note, new: Note) -> dict[str, Statement]:
    """By its key under the old title, each statement that says the same under the new one."""
    if _title(old) == _title(new):
        return {}
    title = _plain(_title(new) or new.title)
    is_restyled = title == _plain(_title(old) or old.title)
    # A renamed note may be about something else now, unless a sentence names its own subject.
    is_renamed = new.role == "note" and title == _plain(splitext(basename(new.path))[0])
    if not (is_restyled or is_renamed):
        return {}
    was, now, quotable = _untitled_keys(old), _untitled_keys(new), statements_by_key(new)
    same = {
        untitled: statement
        for key, untitled in now.items()
        if (statement := quotable.get(key)) and (is_restyled or describe(new, statement).standalone)
    }
    return {key: same[untitled] for key, untitled in was.items() if untitled in same}


def _title(note: Note) -> str:
    return found[1] if (found := _TITLE.search(note.text)) else ""


def _plain(title: str) -> list[str]:
    """Its words, less case, punctuation and emoji."""
    kept = [
        " " if _is_ornament(character) else character
        for character in unicodedata.normalize("NFC", title.casefold())
    ]
    return "".join(kept).split()


def _is_ornament(character: str) -> bool:
    category = unicodedata.category(character)
    is_mark = category[0] == "P" or category in ("So", "Sk", "Cf") or character == "\ufe0f"
    return is_mark and character not in _TELLING


def _untitled_keys(note: Note) -> dict[str, str]:
    """For each statement's key, the one that it would have if the note had no title."""
    untitled = parsed(note.path, _TITLE.sub(lambda title: "***".ljust(len(title[0])), note.text, 1))
    key_at = {statement.start: statement.key for statement in untitled.statements}
    return {s.key: key_at[s.start] for s in note.statements if s.start in key_at}
