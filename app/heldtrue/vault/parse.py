"""Parse one note into statements with exact spans."""

import re
import unicodedata
from bisect import bisect_right
from itertools import accumulate

from heldtrue.vault import traits
from heldtrue.vault.agent_marks import agent_mask
from heldtrue.vault.blocks import read_blocks
from heldtrue.vault.body import Body, Draft, Scope
from heldtrue.vault.echoes import echo_mask
from heldtrue.vault.frontmatter import Property, read_frontmatter
from heldtrue.vault.note import Link, Note, Statement
from heldtrue.vault.traits import first_date, values_of
from heldtrue.vault.visible import Visible
from heldtrue.vault.wording import digest, level

MAX_WARNINGS = 10

_WIKILINK = re.compile(r"\[\[([^\[\]|]+)(?:\|([^\[\]]*))?\]\]")
# A no-break space, as Option-Space types it, looks like the space that a marker needs.
_MARKER_SPACE = re.compile(r"^([ \t>]*+(?:#{1,6}|[-+*]|\d{1,9}[.)]|[\w-]{1,80}:))\xa0", re.M)
# These steer an editor or a plugin, and say nothing.
_SETTINGS = {"kanban-plugin", "cssclass", "cssclasses"}


def parse_note(path: str, text: str) -> Note:
    """`text` has its secrets masked and its lines ended by "\\n"."""
    source = _MARKER_SPACE.sub(r"\1 ", text) if "\xa0" in text else text
    front = read_frontmatter(source)
    warnings = [front.fault] if front.fault else []
    properties = _by_name(front.properties)

    drawing = "excalidraw-plugin" in properties or path.lower().endswith(".excalidraw.md")
    if drawing:
        warnings.append("An Excalidraw drawing has no statements.")
    drafts = [] if front.fault or drawing else _property_drafts(front.properties)
    visible = Visible(source, len(text) if drawing else front.end)
    blocks, body_links = read_blocks(visible.data, warnings)
    body = Body(visible, blocks, len(front.properties))
    is_board = "kanban-plugin" in properties  # only its cards are the author's words
    drafts += [d for d in body.drafts if (d.scope.depth or not is_board) and not _has_gap(d, text)]
    warnings += [*visible.warnings, *sorted(body.warnings)]

    *folders, file_name = path.split("/")
    name = file_name.rpartition(".")[0] or file_name
    facts = traits.stated_facts(properties, body.drafts)
    retired = traits.retirement(facts)
    dates = [*values_of(properties, "date"), name, *values_of(facts, *traits.CREATED)]
    date = first_date(dates, warnings)
    lines = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    echoes, agents = echo_mask(text), agent_mask(text)
    links = [
        Link(link[1].partition("#")[0].strip(), bisect_right(lines, link.start()), True)
        for link in _WIKILINK.finditer(text, 0, front.end)
    ] + [
        Link(target, bisect_right(lines, visible.span(start, start + 1)[0]))
        for target, start in body_links
    ]
    return Note(
        path=path,
        text=text,
        title=", ".join(properties.get("title", ())) or body.title or name,
        aliases=tuple(values_of(properties, "aliases", "alias")),
        properties=properties,
        date=date,
        updated=first_date(values_of(facts, *traits.UPDATED), warnings),
        verified=first_date(values_of(facts, *traits.VERIFIED), warnings),
        retired=retired,
        role=traits.role(folders, name, facts, date is not None),
        author=traits.authorship(facts),
        project=next(iter(properties.get("project", ())), ""),
        privacy=traits.privacy_level(properties.get("privacy", ()), warnings),
        statements=tuple(_statement(draft, lines, echoes, agents, retired) for draft in drafts),
        links=tuple(links),
        warnings=tuple(dict.fromkeys(warnings))[:MAX_WARNINGS],
    )


def _by_name(properties: list[Property]) -> dict[str, tuple[str, ...]]:
    named: dict[str, list[str]] = {}
    for entry in properties:
        named.setdefault(entry.name.lower(), []).extend(map(_shown, entry.values))
    return {name: tuple(values) for name, values in named.items()}


def _shown(value: str) -> str:
    return _WIKILINK.sub(lambda link: link[2] or link[1], value) if "[[" in value else value


def _property_drafts(properties: list[Property]) -> list[Draft]:
    drafts = []
    for block, (name, values, start, end) in enumerate(properties):
        values = tuple(value for value in values if "<%" not in value and "{{" not in value)
        if values and name.lower() not in _SETTINGS:
            text = f"{name}: {', '.join(map(_shown, values))}"
            targets = [link[1] for link in _WIKILINK.finditer(" ".join(values)) if link[2]]
            words = level(text) + "".join(f" <{unicodedata.normalize('NFC', t)}>" for t in targets)
            drafts.append(Draft(start, end, text, words, "property", block, Scope(), name.lower()))
    return drafts


def _has_gap(draft: Draft, text: str) -> bool:
    """Without the Templater code that stands in it, the sentence says something else."""
    return text.find("<%", draft.start, draft.end) >= 0 and "<%" not in draft.text


def _statement(
    draft: Draft, lines: list[int], echoes: bytearray, agents: bytearray, retired: str
) -> Statement:
    start, end, text, words, form, block, scope, label, antecedent, box = draft
    key = digest(
        scope.context,
        label and level(label),
        box.lower(),
        antecedent and level(antecedent),
        retired,
        ">" if scope.quoted else "",
        "```" if form == "code" else "",
        words,
    )
    return Statement(
        start=start,
        end=end,
        start_line=bisect_right(lines, start),
        end_line=bisect_right(lines, end - 1),
        text=text,
        form=form,
        block=block,
        depth=scope.depth,
        headings=scope.headings,
        lead_in=scope.lead_in,
        label=label,
        antecedent=antecedent,
        box=box and ("x" if box in "xX" else " "),
        echo=echoes.find(1, start, end) >= 0,
        words=words,
        key=key,
        by_agent=agents.find(1, start, end) >= 0,
    )
