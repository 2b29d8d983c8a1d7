import io
import json
import os
import unicodedata

import pypdf
import pytest
from pypdf.generic import ContentStream, DictionaryObject, NameObject

from heldtrue.vault import formats
from heldtrue.vault.files import all_paths, look, read_text, scan, stamp
from heldtrue.vault.formats import Unreadable
from heldtrue.vault.manifest import Manifest
from heldtrue.vault.parse import parse_note
from heldtrue.vault.rules import load_rules

NFD = unicodedata.normalize("NFD", "Café.md")


@pytest.fixture
def root(tmp_path):
    (tmp_path / "vault").mkdir()
    return tmp_path / "vault"


def put(root, *names, data=b"Atlas is up."):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)


def listed(root, **manifest):
    return {file.path: file for file in scan(root, load_rules(Manifest(**manifest)))}


def statuses(root, **manifest):
    return {path: file.status for path, file in listed(root, **manifest).items()}


def read(root, name, data):
    put(root, name, data=data)
    return parse_note(name, read_text(root, name, 100_000))


def pdf(*pages):
    def names(**entries):
        return DictionaryObject({NameObject(f"/{k}"): v for k, v in entries.items()})

    writer = pypdf.PdfWriter()
    font = names(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    for text in pages:
        page = writer.add_blank_page(600, 800)
        page[NameObject("/Resources")] = names(Font=names(F1=font))
        content = ContentStream(None, writer)
        content.set_data(f"BT /F1 12 Tf 50 700 Td ({text}) Tj ET".encode())
        page.replace_contents(content)
    writer.write(stream := io.BytesIO())
    return stream.getvalue()


def test_odd_names_are_one_readable_source_each(root):
    put(root, NFD, "🔥.md", "?.md", "Loud.MD", "a b/c.md", ".git/d.md", ".e.md", "f.png")
    found = listed(root)
    assert set(found) == {"Café.md", "🔥.md", "?.md", "Loud.MD", "a b/c.md"}
    for file in found.values():
        assert (file.status, read_text(root, file.disk_path, 99)) == ("active", "Atlas is up.")


def test_both_unicode_spellings_of_a_name_give_one_active_source(root):
    put(root, NFD, "Café.md")
    assert [path for path, status in statuses(root).items() if status == "active"] == ["Café.md"]


def test_a_name_that_is_not_utf8_is_reported(root):
    put(root, os.fsdecode(b"caf\xe9.md"))
    (file,) = listed(root, exclude=("Private/",)).values()
    assert (file.status, file.cause) == ("unreadable", "Its name is not UTF-8.")
    assert all_paths(root) == [file.path]


def test_windows_bytes_read_as_clean_ones_and_secrets_are_masked(root):
    assert (
        read(root, "a.md", b"\xef\xbb\xbfA.\r\npassword: x\r\n").text == "A.\npassword: [secret]\n"
    )


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.md", "One\nCafé".encode("cp1252"), r"not UTF-8 \(line 2\)"),
        ("a.md", "One".encode("utf-16"), "save it as UTF-8"),
        ("a.md", "One".encode("utf-16-le"), "NUL bytes"),
        ("a.md", b"a" * 100_001, "larger than the limit of 100,000 bytes"),
        ("a.canvas", b"{", "not a valid canvas"),
        ("a.canvas", b'{"a":' + b"[" * 90_000, "not a valid canvas"),
        ("a.pdf", b"%PDF-1.7 and no more", "The PDF cannot be read"),
        ("a.pdf", pdf(""), "may be a scan"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_cannot_be_taken_in_names_the_cause(root, name, data, cause):
    with pytest.raises(Unreadable, match=cause):
        read(root, name, data)


def test_a_bad_file_has_a_cause_and_stops_no_other(root):
    put(root, "good.md", ".Cloud.md.icloud")
    put(root, "big.md", data=b"a" * 21)
    os.mkfifo(root / "pipe.md")
    assert {path: file.cause for path, file in listed(root, max_note_bytes=20).items()} == {
        "Cloud.md": "iCloud has not downloaded it.",
        "big.md": "It is larger than the limit of 20 bytes (max_note_bytes).",
        "good.md": "",
        "pipe.md": "It is not a regular file.",
    }
    for name in ("pipe.md", "gone.md"):
        with pytest.raises(Unreadable):
            read_text(root, name, 20)


def test_links_are_reported_and_never_followed(root):
    put(root, "Private/a.md", "../outside/b.md")
    links = {"out": "../outside", "out.md": "../outside/b.md", "self.md": "self.md", "up": "."}
    for name, target in {**links, "alias.md": "Private/a.md"}.items():
        (root / name).symlink_to(target)
    found = listed(root)
    assert [path for path, file in found.items() if file.status == "active"] == ["Private/a.md"]
    assert "out of the vault" in found["out/"].cause and "out of the vault" in found["out.md"].cause
    assert "loops" in found["self.md"].cause and "loops" in found["up/"].cause
    assert "link to Private/a.md" in found["alias.md"].cause
    for name in ("out.md", "out/b.md", "../outside/b.md"):
        with pytest.raises(Unreadable, match="out of the vault"):
            read_text(root, name, 99)


def test_a_missing_vault_is_an_error_and_not_an_empty_one(root):
    with pytest.raises(FileNotFoundError):
        listed(root / "unmounted")


def test_looking_at_one_file_agrees_with_the_scan(root):
    put(root, "a.md", "b/c.txt", NFD, ".obsidian/d.md", "e.png", "../f.md")
    rules = load_rules(Manifest())
    for file in scan(root, rules):
        assert look(root, rules, file.disk_path) == file
    for name in (".obsidian/d.md", "e.png", "../f.md", "gone.md", "b"):
        assert look(root, rules, name) is None


def test_the_stamp_follows_the_file(root):
    put(root, "a.md")
    first = stamp(root, "a.md")
    assert first == listed(root)["a.md"].stamp
    put(root, "a.md", data=b"Atlas is down.")
    assert stamp(root, "a.md") not in ("", first)
    assert stamp(root, "gone.md") == ""


def test_other_formats_are_read_only_where_a_glob_names_them(root):
    put(root, "Docs/a.md", "Docs/b.txt", "Docs/c.pdf", "d.pdf", "e.canvas")
    found = statuses(root, include=("Docs/", "Docs/*.pdf", "*.canvas"))
    assert [p for p in found if found[p] == "active"] == ["Docs/a.md", "Docs/c.pdf", "e.canvas"]
    assert "include" in listed(root)["Docs/b.txt"].cause


def test_markdown_under_its_long_suffix_is_listed_with_how_to_have_it_read(root):
    put(root, "a.markdown")
    assert "`include` glob" in listed(root)["a.markdown"].cause
    assert listed(root, include=("*.markdown",))["a.markdown"].status == "active"


def test_a_text_file_is_read_in_sentences(root):
    note = read(root, "a.txt", b"Atlas is up.\r\nIt is fast.")
    assert [(s.text, s.start_line) for s in note.statements] == [
        ("Atlas is up.", 1),
        ("It is fast.", 2),
    ]


def test_a_canvas_is_read_card_by_card_from_the_top(root):
    cards = [{"text": "Buses are late.", "y": 9}, {"text": "# Boats\nAll sail."}, {"file": "b.md"}]
    note = read(root, "a.canvas", json.dumps({"nodes": cards, "edges": []}).encode())
    assert [(s.headings, s.text) for s in note.statements] == [
        (("Boats",), "All sail."),
        ((), "Buses are late."),
    ]


def test_a_pdf_is_cited_by_page(root):
    note = read(root, "a.pdf", pdf("Atlas is up.", "", "password: hunter22"))
    assert [(s.headings, s.text) for s in note.statements] == [
        (("Page 1",), "Atlas is up."),
        (("Page 3",), "password: [secret]"),
    ]


def test_a_pdf_with_too_many_pages_is_refused(root):
    with pytest.raises(Unreadable, match="more than 500 pages"):
        formats.as_markdown("a.pdf", pdf(*["a"] * (formats.MAX_PDF_PAGES + 1)), 10**6)


def test_all_paths_has_attachments_and_excluded_notes_but_nothing_hidden(root):
    put(root, NFD, "Templates/a.md", "img/b.png", ".obsidian/app.json", ".c.pdf.icloud")
    (root / "up").symlink_to(".")
    assert all_paths(root) == ["Café.md", "Templates/a.md", "c.pdf", "img/b.png"]
