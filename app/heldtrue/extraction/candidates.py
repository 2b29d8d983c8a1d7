"""A statement as a reviewer and an agent will read it."""

import re
from dataclasses import dataclass

from heldtrue.extraction.options import outcome_of
from heldtrue.extraction.subjects import names_own_subject, subject_of
from heldtrue.extraction.wording import basis_of, kind_of, marks_of, pattern, risk_of
from heldtrue.ledger.tables import Basis, Kind, Risk
from heldtrue.vault.note import Note, Statement

LONGEST_CLAIM = 1000
_NEARBY = 4000

_BOOKKEEPING = pattern(
    r"(?:id|uid|uuid|title|alias(?:es)?|tags?|labels|categor(?:y|ies)|css[ _-]?class(?:es)?|publish"
    r"|permalink|slug|layout|template|draft|cover|image|banner|icon|ordinal|order|up|related|date"
    r"|(?:date[ _-]?|last[ _-]?)?(?:created|updated|modified|verified)(?:[ _-]?(?:date|at|on))?"
    r"|agent|privacy|project|type|kanban-plugin)"
)
_URL = re.compile(r"\b(?:https?|obsidian)://\S+")
_CODE = re.compile(r"`[^`]*`")
_FORMULA = re.compile(r"\$\$[^$]*\$\$")
_PLACEHOLDER = re.compile(r"\{\{[^{}]*\}\}|<%|%>")
_PRONOUN = pattern(
    r"(?:\w+,? )??(?P<word>it|its|they|their|this|these|that|those|he|his|she|her)\b(?:['’]\w+)?"
)


@dataclass(frozen=True, slots=True)
class Candidate:
    text: str
    subject: str
    kind: Kind
    basis: Basis
    risk: Risk
    marks: tuple[str, ...]
    standalone: bool  # the same words in another note are the same fact


def can_be_claim(statement: Statement) -> bool:
    text = statement.text
    if statement.form == "code" or statement.echo or len(text) > LONGEST_CLAIM:
        return False
    if statement.form in ("property", "field") and _BOOKKEEPING.fullmatch(statement.label):
        return False
    if _PLACEHOLDER.search(_CODE.sub("", text)):
        return False
    return any(character.isalnum() for character in _URL.sub("", _FORMULA.sub("", text)))


def describe(note: Note, statement: Statement) -> Candidate:
    text = _reading(statement)
    outcome = outcome_of(note, statement)
    headings = tuple(
        step for step in (*statement.headings, statement.lead_in) if step != note.title
    )
    kind = kind_of(text, headings)
    if note.retired or outcome == "not chosen":
        kind = "rejected_alternative"
    elif outcome == "considered" and kind != "rejected_alternative":
        kind = "fact"
    elif statement.box == " ":
        kind = "status"
    elif outcome == "chosen" and kind == "fact":
        kind = "decision"
    subject = subject_of(note, statement, note.retired or outcome or "")
    in_context = note.retired or outcome or statement.box or statement.antecedent
    around = note.text[max(statement.start - _NEARBY, 0) : statement.end + _NEARBY]
    return Candidate(
        text=text,
        subject=subject,
        kind=kind,
        basis=basis_of(text, note_verified=note.verified is not None),
        risk=risk_of(text),
        # The subject is injected too, so a heading can carry the same tricks as a sentence.
        marks=marks_of(f"{text}\n{subject}"),
        standalone=not in_context and statement.form != "row" and names_own_subject(text, around),
    )


def classify(text: str) -> Candidate:
    """Describe a sentence that comes from no note."""
    return Candidate(
        text=text,
        subject="",
        kind=kind_of(text),
        basis=basis_of(text),
        risk=risk_of(text),
        marks=marks_of(text),
        standalone=names_own_subject(text),
    )


def _reading(statement: Statement) -> str:
    text, label = statement.text, statement.label
    if statement.antecedent:
        said = text.removeprefix(f"{label}: ")
        text = text.removesuffix(said) + _resolved(said, statement.antecedent)
    if label and not text.casefold().startswith(label.casefold()):
        text = f"{label}: {text}"
    if statement.box:
        text = f"{'To do' if statement.box == ' ' else 'Done'}: {text}"
    return text


def _resolved(text: str, antecedent: str) -> str:
    """A bare "this" stands for the whole sentence before, which reads best where it was."""
    pronoun = _PRONOUN.match(text)
    if not pronoun:
        return text
    if pronoun["word"].lower() in ("this", "that"):
        return f"{antecedent}{'' if antecedent[-1] in '.!?:' else '…'} {text}"
    return f"{pronoun[0]} [{antecedent}]{text[pronoun.end() :]}"
