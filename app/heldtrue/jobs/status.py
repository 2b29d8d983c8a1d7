"""How the daemon is doing, as far as one token may know."""

import msgspec
from sqlalchemy import func, select

from heldtrue.jobs.daemon import Daemon
from heldtrue.jobs.progress import Stage
from heldtrue.ledger.access import Token
from heldtrue.ledger.scope import Scope
from heldtrue.ledger.tables import READABLE, Source, State
from heldtrue.ledger.vaults import all_vaults
from heldtrue.recall.memory import Freshness
from heldtrue.recall.reach import reach_of
from heldtrue.review.queue import count_by_state


class Status(msgspec.Struct):
    idle: bool
    notes: int
    claims: dict[State, int]
    degraded: list[str]
    vaults: list[str]
    commits: dict[str, str]  # for each Git vault, the one in service
    progress: Stage | None
    index: Freshness


def status_of(daemon: Daemon, token: Token) -> Status:
    idle = daemon.is_idle()
    faults = daemon.degraded(for_agent=token.role == "agent")
    with daemon.ledger.read() as session:
        vaults = all_vaults(session)
        sources = None
        if token.role == "agent":
            own = {
                i for name in token.profiles for i in reach_of(session, token, name).whole.vaults
            }
            if len(own) < len(vaults):
                vaults = [vault for vault in vaults if vault.id in own]
                sources = select(Source.id).where(Source.vault_id.in_(own))
        scope = Scope(tuple((vault.id, "") for vault in vaults))
        notes = select(func.count()).where(
            Source.kind == "note", Source.status.in_(READABLE), Source.vault_id.in_(scope.vaults)
        )
        return Status(
            idle=idle,
            notes=session.scalar(notes) or 0,
            claims=count_by_state(session, sources),
            degraded=daemon.memory.degraded(session, scope) + faults,
            vaults=[vault.name for vault in vaults],
            commits={vault.name: vault.commit for vault in vaults if vault.commit},
            progress=None if idle else daemon.progress.stage,
            index=daemon.memory.freshness(session),
        )
