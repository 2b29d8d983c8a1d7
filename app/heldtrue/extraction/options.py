"""Which statements describe an option that was weighed, and how each option fared."""

import re
from bisect import bisect_left
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

from heldtrue.extraction.wording import pattern
from heldtrue.vault.note import Note, Statement

# "considered" is for a note that does not say, or not in a way that can be read with certainty.
Outcome = Literal["chosen", "not chosen", "considered"]

_REJECTED_SECTION = pattern(
    r"^\W*(?:rejected|discarded|dismissed|abandoned|ruled out|not chosen|decided against)\W*$"
    r"|^\W*(?:(?:what )?we(?: are|['’]re) not doing|not doing|won['’]t do)\W*$"
    r"|\b(?:rejected|discarded|dismissed|abandoned) (?:option|alternative|idea|approach|design)"
    r"|\b(?:option|alternative|idea|approache?|design|what)s? (?:\w+ ){0,2}(?:rejected|ruled out)"
    r"|\bverworfen|\bdescartad[ao]s|\brejetées|却下|不採用|否决"
)
_OPTIONS_SECTION = pattern(
    r"^\W*(?:(?:design|other) )?alternative[sn]?\W*$|\bpros and cons of the options\b"
    r"|\b(?:option|alternative|approache?)s? (?:\w+ ){0,2}consider"
    r"|\b(?:considered|evaluated) (?:option|alternative|approach)|\balternative (?:option|approach)"
    r"|^\W*(?:we )?(?:also )?considered\W*$"
)
_BARE_OPTIONS = pattern(r"\W*(?:\w+ )?options\W*")
_NUMBERED = pattern(r"\b(?:option|alternative|approach) ([a-z]|\d{1,2})\b")
_NUMBER = pattern(r"^(?:(?:option|alternative) )?\(?([a-z]|\d{1,2})(?:[.):]| [-–—])")
_LIST_NUMBER = re.compile(r"(\d+)[.)] +\W*$")
_DECISION_HEADING = pattern(r"\W*(?:\d+\W+)?(?:the )?(?:decision(?: outcome)?|recommendation)\W*")
_VERDICT = pattern(
    r"\W*(?:decision|recommendation|chosen|selected)(?: option| approach)?\s?[:：]\s*"
    r"|(?:\w+ ){1,2}(?:chose|picked|went with) "
)
_WON = r"(?:chosen|selected|recommended|preferred|accepted|adopted)"
_CHOSEN = pattern(rf"(?:^|[(\[]|[:—–-] ){_WON}(?: option| approach)?\s*(?:[)\]:.,;—–-]|$)")
_REFUSED = pattern(r"(?:^|[(\[]|[:—–-] )(?:rejected|not chosen)\s*(?:[)\]:.,;—–-]|$)")
_NAME_END = re.compile(r"[:,(—–]| - ")
_OTHERS_FOLLOW = pattern(r"\b(?:over|instead of|rather than|because|not)\b")


@dataclass(eq=False)
class _Option:
    name: str
    number: str
    refused: bool
    statements: list[Statement] = field(default_factory=list)

    def says(self, cue: re.Pattern[str], sign: str) -> bool:
        """Below the option's name, a tick or a cross is only one of its pros or cons."""
        texts = (self.name, *(statement.text for statement in self.statements))
        return sign in self.name or any(map(cue.search, texts))


@dataclass(frozen=True)
class _Keyed:
    """Lets a note be a cache key at no cost, so that asking of each statement stays linear."""

    identity: int
    note: Note = field(compare=False)


def outcome_of(note: Note, statement: Statement) -> Outcome | None:
    """None for a statement that is no part of an option."""
    return _outcomes(_Keyed(id(note), note)).get(statement.start)


@lru_cache(maxsize=4)
def _outcomes(keyed: _Keyed) -> dict[int, Outcome]:
    verdicts = _verdicts(keyed.note)
    starts = list(verdicts)
    choices = _choices(keyed.note, verdicts)
    openings = [options[0].statements[0].start for _, options in choices] + [len(keyed.note.text)]
    outcomes: dict[int, Outcome] = {}
    for index, (section, options) in enumerate(choices):
        # A verdict follows its options; only a note's single verdict may also come before them.
        first, last = (bisect_left(starts, opening) for opening in openings[index : index + 2])
        own = starts[first:last] or (starts if len(starts) == 1 else [])
        running = [o for o in options if not o.refused and not o.says(_REFUSED, "❌")]
        chosen = {option for option in running if option.says(_CHOSEN, "✅")}
        chosen = chosen or (_named_by(verdicts[own[0]], running) if own else set())
        # With no verdict beside them, "alternatives" are those to what the note goes on to do.
        settled = chosen or (first == last and "alternative" in section.lower())
        undecided = set() if settled else set(running)
        for option in options:
            lost: Outcome = "considered" if option in undecided else "not chosen"
            for statement in option.statements:
                outcomes[statement.start] = "chosen" if option in chosen else lost
    return outcomes


def _verdicts(note: Note) -> dict[int, str]:
    """What follows each "Chosen:" or opens each "Decision" section, by where it starts."""
    verdicts = {}
    headings: tuple[str, ...] = ()
    for index, statement in enumerate(note.statements):
        opens, headings = statement.headings != headings, statement.headings
        if said := _VERDICT.match(statement.text):
            verdicts[statement.start] = statement.text[said.end() :]
        elif opens and headings and _DECISION_HEADING.fullmatch(headings[-1]):
            opening = note.statements[index : index + 2]
            verdicts[statement.start] = " ".join(s.text for s in opening if s.headings == headings)
    return verdicts


def _choices(note: Note, verdicts: dict[int, str]) -> list[tuple[str, list[_Option]]]:
    """Each section of options. An option is a heading in it, or else an item, row or paragraph."""
    choices: dict[tuple[str, ...], dict[str | int, _Option]] = {}
    choice: tuple[str, ...] = ()
    item, item_depth, item_headings, verdict_block = -1, 0, None, -1
    for statement in note.statements:
        trail = (*statement.headings, statement.lead_in)
        opens = (i for i, step in enumerate(trail) if _opens_options(step, bool(verdicts)))
        section = next(opens, None)
        if statement.start in verdicts and not statement.depth:
            verdict_block = statement.block
        if section is None or statement.block == verdict_block:
            item_headings = None
            continue
        below = statement.headings[section if _NUMBERED.match(trail[section]) else section + 1 :]
        if below:
            choice = statement.headings[: -len(below)]
        elif statement.headings != item_headings or statement.depth <= item_depth:
            item, item_headings = statement.block, statement.headings
            item_depth, choice = max(statement.depth, 1), trail
        options = choices.setdefault(choice, {})
        key = below[0] if below else item
        if key not in options:
            name = below[0] if below else statement.text
            listed = _LIST_NUMBER.search(note.text, max(statement.start - 8, 0), statement.start)
            number = _number(name) or (listed[1] if listed else "")
            options[key] = _Option(name, number, any(map(_REJECTED_SECTION.search, trail)))
        options[key].statements.append(statement)
    return [(" ".join(trail[-2:]), list(found.values())) for trail, found in choices.items()]


@lru_cache(maxsize=256)
def _opens_options(step: str, decided: bool) -> bool:
    # "Options" and "Option 2" are as often flags, or ways to do a thing, unless one is decided on.
    if decided and (_BARE_OPTIONS.fullmatch(step) or _NUMBERED.match(step)):
        return True
    marked = _NUMBERED.match(step) and _REFUSED.search(step)
    return bool(marked or _REJECTED_SECTION.search(step) or _OPTIONS_SECTION.search(step))


def _number(text: str) -> str:
    found = _NUMBER.match(text) or _NUMBERED.match(text)
    return found[1].lower() if found else ""


def _named_by(verdict: str, options: list[_Option]) -> set[_Option]:
    """The option that a verdict names by its number, or else most fully by its words."""
    adopted = _OTHERS_FOLLOW.split(verdict)[0]
    mentioned = _NUMBERED.search(adopted)
    number = mentioned[1].lower() if mentioned else _number(adopted)
    if number and (named := {option for option in options if option.number == number}):
        return named
    said = _stems(adopted)
    names = [_stems(_NAME_END.split(_NUMBER.sub("", o.name))[0]) for o in options]
    shares = [len(name & said) / max(len(name), 1) for name in names]
    best = max([0.6, *shares])
    return {option for option, share in zip(options, shares, strict=True) if share == best}


def _stems(text: str) -> set[str]:
    return {word[:6] for word in re.findall(r"\w{2,}", text.lower())} - {"the", "use", "an", "to"}
