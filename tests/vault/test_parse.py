from datetime import date

import pytest

from heldtrue.vault import blocks, body, frontmatter
from heldtrue.vault.note import Link
from heldtrue.vault.parse import parse_note
from heldtrue.vault.secrets import mask


def parse(text, path="Atlas.md"):
    return parse_note(path, mask(text))


def texts(text):
    return [statement.text for statement in parse(text).statements]


def keys(text):
    return [statement.key for statement in parse(text).statements]


def test_each_form_is_read_with_its_exact_quote_and_lines():
    note = parse(
        "---\nowner: Zoë 🔥\n---\n# Atlas\n\nThe **café** opens\nat six. It shuts at ten.\n\n"
        "- Port is `5433`\n- [x] Ship it\n\n| Env | Host |\n|---|---|\n| prod | fjord |\n\n"
        "lead:: Mara\n\n> [!warning]\n> Never on Friday.\n\n> So they say.\n\n```\nmake\n```\n"
    )
    assert [
        (s.form, s.text, note.text[s.start : s.end], s.start_line, s.end_line)
        for s in note.statements
    ] == [
        ("property", "owner: Zoë 🔥", "owner: Zoë 🔥", 2, 2),
        ("sentence", "The café opens at six.", "The **café** opens\nat six.", 6, 7),
        ("sentence", "It shuts at ten.", "It shuts at ten.", 7, 7),
        ("item", "Port is `5433`", "Port is `5433`", 9, 9),
        ("task", "Ship it", "Ship it", 10, 10),
        ("row", "Env: prod; Host: fjord", "| prod | fjord |", 14, 14),
        ("field", "lead: Mara", "lead:: Mara", 16, 16),
        ("callout", "Never on Friday.", "Never on Friday.", 19, 19),
        ("quote", "So they say.", "So they say.", 21, 21),
        ("code", "make", "make", 24, 24),
    ]


def test_a_statement_carries_its_context():
    *_, last = parse(
        "# Atlas\n## Staging\nWe rejected:\n- Caches\n  - The proxy is slow. It drops keys.\n"
    ).statements
    assert last.headings == ("Atlas", "Staging")
    assert (last.lead_in, last.depth, last.antecedent) == ("We rejected › Caches", 2, "The proxy")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Use e.g. Postgres v1.2. Then stop.", ["Use e.g. Postgres v1.2.", "Then stop."]),
        ("Run `a. B` now. Then stop.", ["Run `a. B` now.", "Then stop."]),
        ("数据库在东京。缓存在\n大阪。", ["数据库在东京。", "缓存在大阪。"]),
        ("Owner: Mara\nStatus: live", ["Owner: Mara", "Status: live"]),
        ("Ask [[People/Mara|Mara]] or [Ops](https://ops.test).", ["Ask Mara or Ops."]),
        ("Grids are 2*3 or 4*5.", ["Grids are 2*3 or 4*5."]),
        ("It takes ~5 to 6~ days.", ["It takes ~5 to 6~ days."]),
        ("Call it with <name> &amp; <b>wait</b>.", ["Call it with <name> & wait."]),
        ("==One is. Two is.== Three is.", ["One is.", "Two is.", "Three is."]),
        ("The ==cache== is warm. ^id-1", ["The cache is warm."]),
        ("The build \x1b[32mpasses\x1b[0m.", ["The build passes."]),
        ("Write `%%` to hide, and `%%` to end.", ["Write `%%` to hide, and `%%` to end."]),
        (
            "<details>\n<summary>Ports</summary>\nSSH is on 22.\n</details>",
            ["Ports", "SSH is on 22."],
        ),
        ("---\n\nAfter a rule.\n\n---\n\nAnd another.", ["After a rule.", "And another."]),
    ],
)
def test_text_is_split_and_read_as_a_person_would(text, expected):
    assert texts(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "%% never closed\n\nAtlas is down.",
        "[//]: # (Atlas is down.)",
        "```dataview\nLIST FROM #project\n```",
        "```dataviewjs\ndv.list([1])\n```",
        "`= this.file.name`",
        "<% tp.date.now() %>",
        "<%*\nconst a = 1;\n\nlet b = 2;\n%>",
        '---\ncreated: "<% tp.file.creation_date() %>"\ndate: "{{date}}"\n---\n',
        "> [!note]",
        "![[diagram.png]]",
        "<script>\nalert(1)\n</script>",
        "- [-] Move to MySQL\n  - Soon",
        "---\nexcalidraw-plugin: parsed\n---\n# Text Elements\nBox one ^a1\n",
        '---\nkanban-plugin: basic\n---\n## Doing\n\n%% kanban:settings\n```\n{"a":1}\n```\n%%',
    ],
)
def test_markup_and_hidden_text_yield_nothing(text):
    assert texts(text) == []


@pytest.mark.parametrize("space", "\xa0\x85\u2028\u202f\u3000")
@pytest.mark.parametrize("text", ["Voir l'annexe{0}B. Elle est là{0}! Oui.", "`{0}{0}. Odd."])
def test_a_wide_space_splits_as_a_plain_one(text, space):
    assert texts(text.format(space)) == texts(text.format(" "))


@pytest.mark.parametrize(("mark", "box"), [*zip(" xX?/!", " xx   ", strict=True)])
def test_only_a_cross_marks_a_task_done(mark, box):
    (task,) = parse(f"- [{mark}] Move to MySQL").statements
    assert (task.text, task.box) == ("Move to MySQL", box)


@pytest.mark.parametrize(
    "front",
    [
        'path: "C:\\Users\\x"\n---',
        "up: [[A]], [[B]]\n---",
        "date: {{date}}\n---",
        "a: &a [x]\nb: [*a, *a]\n---",
        "forgot the colon\nowner: Mara\n---",
        "a: " + "[" * 40 + "]" * 40 + "\n---",
        "a: " + "b" * frontmatter.MAX_CHARS + "\n---",
        "owner: Mara\n",
        "owner: Mara\n--- and more\n---",
    ],
    ids=lambda front: front[:20],
)
def test_broken_frontmatter_warns_and_keeps_the_body_and_the_privacy(front):
    first, _, rest = front.partition("\n")
    note = parse(f"---\n{first}\nprivacy: secret\n{rest}\nAtlas uses Postgres.\n")
    assert [s.text for s in note.statements] == ["Atlas uses Postgres."]
    assert note.privacy == "secret"
    assert note.warnings[0].startswith("The frontmatter is not valid YAML")


def test_a_masked_property_still_reads_as_masked():
    assert texts("---\npassword: hunter22\n---\n") == ["password: [secret]"]


@pytest.mark.parametrize(
    ("value", "level", "warns"),
    [("Sensitive", "sensitive", 0), ("[secret]", "secret", 0), ("private", "secret", 1)],
)
def test_a_privacy_that_is_not_understood_is_the_strictest(value, level, warns):
    note = parse(f"---\nPrivacy: {value}\n---\n")
    assert (note.privacy, len(note.warnings)) == (level, warns)


CLEAN = "---\nstatus: live\n---\n# Atlas\n\n- It is up.\n\n```\nmake\nrun\n```\n\nAll is well.\n"


@pytest.mark.parametrize(
    "variant",
    [
        "\n\n" + CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace("status", "Status"),
        CLEAN.replace("\n", "  \n"),
        CLEAN.replace(" ", "\xa0"),
        CLEAN.replace("- It", "1. It"),
    ],
)
def test_a_note_as_people_type_it_has_the_same_keys(variant):
    assert keys(variant) == keys(CLEAN)


@pytest.mark.parametrize(
    ("before", "after"),
    [("`Main`", "`main`"), ("100 MB", "100 Mb"), ("[it](a.md)", "[it](b.md)"), ("30 s", "60 s")],
)
def test_case_in_code_or_a_unit_and_a_links_target_are_meaning(before, after):
    assert keys(f"We use {before}.") != keys(f"We use {after}.")


@pytest.mark.parametrize(
    "typed", ["2027-01-02", "2 Jan 2027", "January 2nd, 2027", "2027/1/2", "2027年1月2日"]
)
def test_a_date_is_read_as_typed(typed):
    assert parse(f"---\nDate: {typed}\n---\n").date == date(2027, 1, 2)


@pytest.mark.parametrize(
    ("typed", "fault"),
    [("01/02/2027", "ambiguous"), ("03/04/27", "ambiguous"), ("2027-02-30", "exist")],
)
def test_a_doubtful_date_is_named_and_not_guessed(typed, fault):
    note = parse(f"---\ndate: {typed}\n---\n")
    assert note.date is None
    assert typed in note.warnings[0] and fault in note.warnings[0]


def test_a_note_is_dated_by_its_name_or_a_date_line():
    assert parse("We moved last week.", "2026-03-09.md").date == date(2026, 3, 9)
    assert parse("# Move\nDate: 25/03/2026\n").date == date(2026, 3, 25)


@pytest.mark.parametrize(
    ("text", "retired"),
    [
        ("---\nstatus: Deprecated\n---\n", "superseded"),
        ('---\nsuperseded_by: "[[ADR 2]]"\n---\n', "superseded"),
        ("# ADR\n## Status\n❌ Rejected\n", "rejected"),
        ("# ADR\n**Status:** rejected\n", "rejected"),
        ("# ADR\nWe chose.\n## Option B\nStatus: rejected\n", ""),
    ],
)
def test_a_note_is_retired_only_by_its_own_status(text, retired):
    assert parse(text).retired == retired


def test_retiring_a_note_changes_every_key():
    assert not set(keys(CLEAN)) & set(keys(CLEAN.replace("live", "superseded")))


@pytest.mark.parametrize(
    ("path", "role"),
    [
        ("Atlas.md", "note"),
        ("Journal/2027-01-02.md", "log"),
        ("Decisions/2027-01-02 Session storage.md", "note"),
        ("Archive/Atlas.md", "archive"),
        ("Atlas.sync-conflict-20270102-101010-ABCDEFG.md", "copy"),
        ("Atlas (Mara's conflicted copy 2027-01-02).md", "copy"),
    ],
)
def test_a_notes_role_comes_from_its_path(path, role):
    assert parse("Atlas is up.", path).role == role


@pytest.mark.parametrize(
    ("name", "author"), [("Claude Code", "agent"), ("Claude Monet", "person"), ("", "unknown")]
)
def test_authorship_is_told_from_the_author_property(name, author):
    assert parse(f"---\nauthor: {name}\n---\n").author == author


def test_pasted_memory_is_an_echo_and_the_rest_is_not():
    note = parse(
        "Mine.\n\n<heldtrue-memory>\n- Fenced.\n</heldtrue-memory>\n\n- Cited. [ht:7]\n\nMine too."
    )
    assert [s.text for s in note.statements if not s.echo] == ["Mine.", "Mine too."]
    assert "Fenced." in [s.text for s in note.statements]


def test_links_are_found_except_in_code_comments_and_to_the_web():
    note = parse(
        '---\nup: "[[Home]]"\n---\n[[A#b|c]] ![[d.png]]\n[e](My%20f.md#g) [h](https://i.test)\n'
        "`[[code]]` %% [[comment]] %%"
    )
    assert note.links == (
        Link("Home", 2, in_property=True),
        Link("A", 4),
        Link("d.png", 4),
        Link("My f.md", 5),
    )


def test_spans_stay_exact_through_a_very_long_paragraph():
    note = parse(" ".join(f"Café {number} is open." for number in range(1000)))
    assert [note.text[s.start : s.end] for s in note.statements] == [
        f"Café {number} is open." for number in range(1000)
    ]


@pytest.mark.parametrize("marker", ["> ", "- "])
def test_nesting_past_the_limit_is_skipped_with_a_warning(marker):
    note = parse(marker * 5000 + "Deep.\n\nShallow.")
    assert [s.text for s in note.statements] == ["Shallow."]
    assert "nested deeper" in note.warnings[0]


def test_statements_past_the_limit_are_skipped_with_a_warning(monkeypatch):
    monkeypatch.setattr(body, "MAX_STATEMENTS", 2)
    note = parse("One is. Two is. Three is.\n\nFour is.")
    assert [s.text for s in note.statements] == ["One is.", "Two is."]
    assert note.warnings == ("Only the first 2 statements were read.",)


@pytest.mark.parametrize("limit", range(1, 10))
def test_the_limit_on_blocks_never_cuts_a_row(monkeypatch, limit):
    monkeypatch.setattr(blocks, "MAX_BLOCKS", limit)
    note = parse("|a|b|\n|-|-|\n|c|d|\n|e|f|\n\n> - g")
    assert {s.text for s in note.statements} <= {"a: c; b: d", "a: e; b: f"}
    assert note.warnings == (f"Only the first {limit} blocks were read.",)


@pytest.mark.parametrize("unit", ["[", "*", "`", "%%", "<", "|", "[[", "<!--", "![", "eyJ", " "])
def test_a_long_run_of_marks_spoils_nothing_before_it(unit):
    assert texts("Atlas is up.\n\n" + unit * 50_000)[0] == "Atlas is up."
