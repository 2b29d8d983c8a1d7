"""Time a first ingestion of a vault, what it leaves for a reviewer meanwhile, and later changes."""

import argparse
import shutil
import tempfile
import time
from pathlib import Path

import psutil
from running import Running, questions, report, resident_mb, seconds, serving, spread, until


def first_ingestion(daemon: Running, vault: Path) -> None:
    asked = questions(vault, 2000)
    until(lambda: (status := daemon.api("status"))["notes"] and status["index"]["current"]
          and (status["progress"] or {}).get("name") != "Reading notes", 0.2)  # fmt: skip
    report("searchable by keyword", f"{daemon.age():.1f} s")
    until(lambda: len(daemon.queue(20)) == 20 or daemon.api("status")["idle"], 0.2)
    report("a queue of 20 to review", f"{daemon.age():.1f} s")
    decisions, recalls, peak = [], [], 0.0
    while not (status := daemon.api("status"))["idle"]:
        decisions.append(seconds(daemon.decide, daemon.queue(1)))
        recalls.append(seconds(daemon.api, "recall", {"prompt": asked.pop()}, "agent"))
        peak = max(peak, resident_mb(daemon.process.pid))
        time.sleep(0.5 if len(decisions) < 60 else 3)  # each approval costs a thorough check
    report("idle", f"{daemon.age():.1f} s; {status['notes']:,} notes, {status['claims']}")
    report("most memory during ingestion", f"{peak:.0f} MB")
    if len(decisions) > 1:
        report("a decision during ingestion", spread(decisions))
        report("a recall during ingestion", spread(recalls))


def later_changes(daemon: Running, vault: Path) -> None:
    def rescan() -> None:
        daemon.api("sync", {})
        daemon.settle(0.01)

    def save(note: Path, number: int) -> None:
        before = daemon.api("status")["claims"]["candidate"]
        fact = f"The Atlas gateway number {number} must never listen on port {9000 + number}."
        note.write_text(f"{note.read_text('utf-8')}\n\n## Rules\n\n{fact}\n", "utf-8")
        deadline = time.monotonic() + 10
        until(
            lambda: (
                daemon.api("status")["claims"]["candidate"] > before or time.monotonic() > deadline
            ),
            0.02,
        )

    report("a rescan with no change", spread([seconds(rescan) for _ in range(9)]))
    saves, notes = [], sorted(vault.rglob("*.md"))
    for number, note in enumerate(notes[:: max(len(notes) // 9, 1)][:9]):
        saves.append(seconds(save, note, number))
        daemon.settle()
    report("from a save to the queue", spread(saves))
    time.sleep(20)  # for the queue's order to be learnt, and the conflict model to end
    process = psutil.Process(daemon.process.pid)
    report("idle processor use", f"{process.cpu_percent(10):.1f}% of a core")
    report("idle memory", f"{resident_mb(daemon.process.pid):.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vault", type=Path, help="it is copied first")
    parser.add_argument("--keep", type=Path, help="leave the copy and its data here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        vault = shutil.copytree(options.vault, folder / "vault")
        time.sleep(2)  # a file younger than this is read twice
        with serving(vault, folder / "data") as daemon:
            first_ingestion(daemon, vault)
            later_changes(daemon, vault)


if __name__ == "__main__":
    main()
