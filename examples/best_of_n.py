"""Tries rival edits side by side, and promotes the best if it is clean and passes the tests.

usage: python best_of_n.py WORKSPACE TEST-COMMAND EDIT-FILE...
"""

import secrets
import sys
from pathlib import Path

from shadowd_client import Refused, connect

workspace, tests, *replies = sys.argv[1:]
group = f"best-of-{secrets.token_hex(3)}"

with connect() as daemon:
    base = daemon.open(workspace)  # forks share its snapshot, so all are judged on equal terms
    rivals = {}
    for reply in map(Path, replies):
        shadow = base.fork(group=group)
        try:
            shadow.apply(reply.read_bytes())
            rivals[shadow.id] = reply.name
        except Refused as refusal:
            print(f"{reply.name}: refused: {refusal.message}")
            shadow.close(purge=True)
    base.close(purge=True)
    if not rivals:
        sys.exit("No edit applies.")

    ranking = daemon.compare(group, tests, keep_base=["tests/"], timeout=600).ranking
    for rival in ranking:
        print(f"{rivals[rival.id]}: {rival.errors} new errors, tests exit {rival.run.exit_code}")
    best = ranking[0]
    if not (best.clean and best.run.passed) or best.suppressions:
        sys.exit(f"None is good enough. `shadowctl compare {group}` shows them.")
    promotion = daemon.shadow(best.id).promote(if_revision=best.revision)
    print(f"Promoted {rivals[best.id]}. `shadowctl undo {promotion.id}` takes it back.")
    daemon.close_shadows(*rivals)
