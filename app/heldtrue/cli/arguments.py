"""Every command and its options. `run` names the function in this package that carries it out."""

from argparse import Action, ArgumentParser, BooleanOptionalAction
from typing import Any


class _ShowVersion(Action):
    def __call__(self, parser: ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version  # slow to import, and help must be quick

        print(f"heldtrue {version('heldtrue')}")
        parser.exit()


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        "heldtrue",
        description="Governed long-term memory for AI agents.",
        epilog="To begin: `heldtrue serve VAULT`, and then `heldtrue connect claude`.",
    )
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    _add_daemon_commands(commands)
    _add_agent_commands(commands)
    _add_asking_commands(commands)
    _add_vault_commands(commands)
    _add_auditing_commands(commands)
    _add_data_commands(commands)
    return parser


def _command(commands: Any, name: str, run: str, summary: str) -> ArgumentParser:
    command: ArgumentParser = commands.add_parser(name, help=summary, description=summary)
    command.set_defaults(run=run)
    command.add_argument("--data", metavar="DIR", help="the data folder")
    command.add_argument("--config", metavar="FILE", help="the settings file")
    return command


def _group(commands: Any, name: str, summary: str) -> Any:
    group = commands.add_parser(name, help=summary, description=summary)
    return group.add_subparsers(metavar="ACTION", required=True)


def _add_json(command: ArgumentParser) -> None:
    command.add_argument("--json", action="store_true", help="print JSON")


def _add_reviewer(command: ArgumentParser) -> None:
    command.add_argument("--reviewer", default="owner", metavar="NAME", help="whose password")


def _add_daemon_commands(commands: Any) -> None:
    serve = _command(commands, "serve", "serve:serve", "run the daemon and the review desk")
    serve.add_argument("vault", nargs="?", metavar="VAULT", help="a folder of Markdown notes")
    serve.add_argument("--host", help="the address to listen on (default 127.0.0.1)")
    serve.add_argument("--port", type=int, help="the port to listen on (default 8763)")
    serve.add_argument("--no-jobs", action="store_true", help="leave ingestion to the workers")

    worker = _command(commands, "worker", "serve:work", "ingest for replicas that share PostgreSQL")
    worker.add_argument("--host", help="the address of its probes (default 127.0.0.1)")
    worker.add_argument("--port", type=int, help="the port of its probes (default 8763)")
    _command(commands, "migrate", "migrate:migrate", "bring the ledger's schema up to date")

    password = _group(commands, "password", "the reviewer's password")
    reset = _command(password, "reset", "password:reset", "set a new one, with the daemon stopped")
    _add_reviewer(reset)
    _command(password, "hash", "password:print_hash", "hash one for the password_hash setting")


def _add_asking_commands(commands: Any) -> None:
    _add_json(_command(commands, "status", "ask:status", "show how ingestion and review stand"))

    recall = _command(commands, "recall", "ask:recall", "show what an agent would be given")
    recall.add_argument("prompt")
    recall.add_argument("--budget", type=int, default=2000, metavar="CHARS")
    recall.add_argument("--cwd", metavar="DIR", help="keep to this directory's project")
    recall.add_argument("--as-of", metavar="TIME", help="what was approved then, in ISO 8601")
    recall.add_argument("--explain", action="store_true", help="show what was held back, and why")

    search = _command(commands, "search", "ask:search", "search the notes, reviewed or not")
    search.add_argument("query")
    search.add_argument("--limit", type=int, default=10)
    search.add_argument("--mode", choices=("hybrid", "lexical", "dense"), default="hybrid")

    evaluate = _command(commands, "eval", "evaluate:evaluate", "measure recall on your questions")
    evaluate.add_argument("cases", metavar="CASES", help="a JSON Lines file")

    for command in (recall, search, evaluate):
        command.add_argument("--profile", metavar="NAME")
        command.add_argument("--vault", dest="only_vault", metavar="NAME")
        command.add_argument("--folder", default="", metavar="PATH")
        _add_json(command)


def _add_vault_commands(commands: Any) -> None:
    vault = _group(commands, "vault", "the vaults that the daemon follows")
    add = _command(vault, "add", "vaults:add", "follow another vault")
    add.add_argument("path", metavar="VAULT", help="a folder; with --ref, a Git remote")
    add.add_argument("--ref", help="the branch or tag to follow; HEAD for the default branch")
    add.add_argument("--profile", metavar="NAME", help="add it to this profile, or create that")
    _add_reviewer(add)
    accept = _command(vault, "accept", "vaults:accept", "accept a force-push that is held back")
    accept.add_argument("name", metavar="NAME")
    accept.add_argument("commit", metavar="COMMIT", help="as `heldtrue vault list` shows it")
    _add_reviewer(accept)
    listing = _command(vault, "list", "vaults:list_all", "list them")
    _add_reviewer(listing)
    _add_json(listing)


def _add_agent_commands(commands: Any) -> None:
    connect = _command(commands, "connect", "connect:connect", "give an agent memory")
    connect.add_argument("--url", help="the daemon's, if it is on another machine")
    connect.add_argument("--profile", action="append", metavar="NAME", help="what it may reach")
    connect.add_argument("--sensitive", action=BooleanOptionalAction, help="allow sensitive notes")
    _add_reviewer(connect)
    disconnect = _command(commands, "disconnect", "connect:disconnect", "undo `connect`")
    mcp = _command(commands, "mcp", "mcp:mcp", "serve MCP on standard input and output")
    mcp.add_argument("--cwd", metavar="DIR", help="the project's directory (default: this one)")
    for command in (connect, disconnect, mcp):
        command.add_argument("client", choices=("claude", "codex", "gemini", "cursor"))
    for command in (connect, disconnect):
        command.add_argument("-y", "--yes", action="store_true", help="do not ask")
    _command(commands, "rules", "connect:rules", "print a short text for AGENTS.md")
    _add_json(_command(commands, "doctor", "doctor:doctor", "find faults and say how to mend them"))

    service = _group(commands, "service", "start the daemon at login")
    install = _command(service, "install", "service:install", "start it now and at every login")
    install.add_argument("--host", help="the address to listen on")
    install.add_argument("--port", type=int, help="the port (default: the one it last ran on)")
    install.add_argument("--print", action="store_true", help="only print the service's file")
    _command(service, "uninstall", "service:uninstall", "stop it and remove the service")


def _add_data_commands(commands: Any) -> None:
    _command(commands, "backup", "data:backup", "copy the ledger, even while the daemon runs")
    restore = _command(
        commands, "restore", "data:restore", "go back to a backup (stop the daemon first)"
    )
    restore.add_argument("file", metavar="BACKUP", help="a file, or a name in the backups folder")

    export = _command(commands, "export", "data:export", "write the whole ledger as JSON Lines")
    export.add_argument("file", metavar="FILE", help="or - for standard output")
    export.add_argument("--markdown", action="store_true", help="approved memory instead")
    export.add_argument("--sensitive", action="store_true", help="with its sensitive claims")
    taking = _command(
        commands, "import", "data:import_ledger", "fill an empty ledger from an export"
    )
    taking.add_argument("file", metavar="FILE", help="an export, or - for standard input")

    reindex = _command(commands, "reindex", "data:reindex", "rebuild the search index")
    erase = _command(commands, "erase", "erase:erase", "remove a claim's or source's text for good")
    erase.add_argument("target", choices=("claim", "source"))
    erase.add_argument("id", type=int, metavar="ID", help="the number in its page's address")
    erase.add_argument("--reason", default="", help="for the audit")
    erase.add_argument("-y", "--yes", action="store_true", help="do not ask")

    for command in (restore, export, reindex, erase):
        _add_reviewer(command)


def _add_auditing_commands(commands: Any) -> None:
    why = _command(commands, "why", "why:why", "show where a claim came from, and where it went")
    why.add_argument("claim", metavar="ID", help="12, ht:12 or [ht:12]")
    why.add_argument("--all", action="store_true", help="ask for the password, and show everything")
    why.add_argument("--profile", metavar="NAME")
    _add_reviewer(why)

    audit = _group(commands, "audit", "the log of events")
    verify = _command(audit, "verify", "audit:verify", "check the chain, and the ledger against it")
    verify.add_argument("--head", default="", metavar="HASH", help="an earlier head to look for")

    lint = _command(commands, "lint", "lint:lint", "report what to mend in a vault")
    lint.add_argument("vault", nargs="?", metavar="VAULT", help="a folder of Markdown notes")

    for command in (why, verify, lint):
        _add_json(command)
