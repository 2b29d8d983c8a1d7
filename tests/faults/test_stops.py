"""SIGTERM at awkward moments."""

import time
from collections import Counter

import pytest

from faults.story import chapters, ledger_in, live_cleanly
from harness import eventually

pytestmark = pytest.mark.sqlite


def test_sigterm_at_each_stage_of_a_first_start_stops_it_cleanly(victim, story, clean):
    story[0].write(victim.vault)
    # Each of these appears a little later in a start than the one before.
    for file in ("lock", "ledger.db-wal", "index", "daemon.json", "index/position.json"):
        victim.launch()
        eventually((victim.data / file).exists)
        assert victim.stop() == 0, file
    assert "Traceback" not in victim.log.read_text()
    victim.start()
    victim.live(story[1])
    victim.live(story[2])
    victim.check_against(clean)


def test_a_restart_halfway_resumes_and_embeds_nothing_twice(victim, bench):
    story = chapters(size=80)
    first, second = next(story), next(story)
    victim.start()
    embedded, hold = victim.log.with_name("embedded"), victim.log.with_name("hold")
    embedded.touch()
    hold.touch()
    first.write(victim.vault)
    victim.api("sync", {})
    eventually(embedded.read_text)
    victim.process.terminate()
    eventually(lambda: not victim._is_ready())
    time.sleep(1)  # from closing its port to telling ingestion
    hold.unlink()
    victim.process.join()
    assert victim.process.exitcode == 0
    assert {source[-1] for source in ledger_in(victim.data)["sources"]} == {True, False}

    before = len(embedded.read_text().splitlines())
    victim.start()
    times = Counter(embedded.read_text().splitlines())
    assert 0 < before < len(times)
    assert set(times.values()) == {1}
    victim.live(second)
    live_cleanly(bench, first)
    live_cleanly(bench, second)
    victim.check_against(ledger_in(bench.data))
    assert "Traceback" not in victim.log.read_text()
