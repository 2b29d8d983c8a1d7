"""`heldtrue lint`. It reads the folder itself, and needs no daemon."""

from argparse import Namespace
from pathlib import Path

import msgspec

from heldtrue.cli.client import settings_of
from heldtrue.cli.terminal import say_while_waiting, show, show_json
from heldtrue.errors import Refused
from heldtrue.review.health import examine
from heldtrue.vault.manifest import ManifestError, read_manifest
from heldtrue.vault.projects import ProjectSummary
from heldtrue.vault.rules import load_rules


def lint(options: Namespace) -> int:
    settings = settings_of(options)
    root = Path(settings.vault or ".").expanduser()
    say_while_waiting("Reading every note")
    try:
        health = examine(root, load_rules(read_manifest(root)), settings.project_roots)
    except (OSError, ManifestError) as error:
        cause = getattr(error, "strerror", error)
        raise Refused(f"Cannot read the vault {root}: {cause}") from None
    faults = len(health.findings) + len(health.unreadable)
    if options.json:
        show_json(msgspec.to_builtins(health))
    else:
        for finding in health.findings:
            show(f"{finding.path}:{finding.line}: {finding.kind}: {finding.detail}")
        for path, cause in health.unreadable.items():
            show(f"{path}:1: unreadable: {cause}")
        for project in health.projects:
            _show_project(project)
        show(f"\nNotes in {root.resolve()}: {health.notes:,}. To mend: {faults:,}.")
    return 1 if faults else 0


def _show_project(project: ProjectSummary) -> None:
    show(f"\n{project.name} ({project.status or 'no status'})")
    for path in project.handoffs:
        show(f"  open handoff: {path}")
    for name, mentions in (("blocker", project.blockers), ("follow-up", project.follow_ups)):
        for mention in mentions:
            show(f"  {name}: {mention.text} ({mention.path}:{mention.line})")
