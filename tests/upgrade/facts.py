"""All that a store holds, as a client sees it. Fixtures record this: add keys, and change none."""

KEEP = 'idle_timeout = "3000d"\nkeep_closed = "36500d"\nkeep_promotions = "36500d"\n'


def facts(daemon):
    found = {
        "history": [[p.id, p.name, p.changed_files, bool(p.undone_at)] for p in daemon.history()]
    }
    for info in [*daemon.status().shadows, *daemon.restorable()]:
        shadow = daemon.restore(info.id)
        review, log = shadow.review(), shadow.log().revisions
        found[info.id] = [
            [info.name, info.group, info.state == "closed", info.revision, info.parent_id],
            {f.path: [f.kind, shadow.read(f.path).hex()] for f in shadow.ls().files},
            [[entry.action, [file.path for file in entry.files]] for entry in log],
            [[hunk.id, hunk.state] for hunk in (*review.hunks, *review.rejected)],
        ]
        if info.state == "closed":
            shadow.close()
    return found
