from tests.support import as_bytes, change, write


def ids(cases):
    return sorted(case.id for case in cases)


def found(report):
    return [(f.path, f.line, f.source) for f in report.introduced]


def edited(files, edits):
    """An edit is a file's content, None, or a pair of old and new text."""
    made = {}
    for path, edit in edits.items():
        if isinstance(edit, tuple):
            old = as_bytes(files[path])
            assert edit[0].encode() in old
            edit = old.replace(edit[0].encode(), edit[1].encode(), 1)
        made[path] = edit
    return made


def shadow_of(home, ws, files, edits, **options):
    """It writes the workspace if that is still empty."""
    shadow = home.daemon.open(ws if any(ws.iterdir()) else write(ws, files), **options)
    change(shadow, edited(files, edits))
    return shadow


def check(home, ws, files, edits, broken, **options):
    report = shadow_of(home, ws, files, edits).check(**options)
    assert ids(report.tests.introduced) == sorted(broken), report.tests
    assert not any(run.failed for run in report.tests.runners), report.tests
    return report


def dropped(report):
    return sorted(each.text for each in report.suppressions if each.kind == "test")
