"""What the everyday commands say to somebody who has not read the manual."""

from importlib.metadata import version

import pytest

from harness import free_port
from heldtrue.cli.main import main


@pytest.mark.parametrize(
    ("arguments", "said"), [([], "To begin"), (["--version"], f"heldtrue {version('heldtrue')}")]
)
def test_the_bare_command_helps_and_knows_its_version(arguments, said, capsys):
    with pytest.raises(SystemExit, match="0"):
        main(arguments)
    assert said in capsys.readouterr().out


def test_a_daemon_that_is_down_is_named_with_the_way_to_start_it(run, monkeypatch):
    monkeypatch.setenv("HELDTRUE_URL", f"http://127.0.0.1:{free_port()}")
    assert run("status", 1).endswith("(Connection refused). `heldtrue serve` starts it.\n")


def test_an_explanation_is_a_table_that_fits_a_terminal(run):
    said = run("recall 'Which port is the Atlas staging database on?' --explain")
    table = said.partition("Chance")[2].partition("\n\n")[0].splitlines()
    assert "served: The Atlas staging database listens on port 5433." in table[1]
    assert max(map(len, table)) <= 80
    assert "/ask?prompt=Which+port" in said


def test_why_points_to_the_reviewers_view_of_what_an_agent_may_not_see(run):
    assert "--all" in run("why ht:999", 1)
    assert "--all" not in run("why ht:999 --all", 1)


@pytest.mark.parametrize("is_terminal", [True, False])
def test_long_work_is_announced_only_to_a_person(tmp_path, capsys, monkeypatch, is_terminal):
    (tmp_path / "Atlas.md").write_text("Atlas uses Postgres.\n")
    monkeypatch.setattr("sys.stderr.isatty", lambda: is_terminal)
    main(["lint", str(tmp_path), "--json"])
    output = capsys.readouterr()
    assert output.out.startswith("{")
    assert output.err == "Reading every note…\n" * is_terminal
