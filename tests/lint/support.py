from tests.support import change, write

SHOP = {
    "shop/__init__.py": "",
    "shop/prices.py": "def total(prices):\n    return sum(prices)\n",
    "shop/cart.py": "from shop.prices import total\n\nprint(total([1]))\n",
}
RENAME = {"shop/prices.py": "def amount(prices):\n    return sum(prices)\n"}
BROKEN_CART = ["shop/cart.py:1 missing-module-member"]


def brief(findings, *, notes=False):
    """The errors and warnings, or with `notes` the rest, as "path:line code"."""
    return [
        f"{f.path}:{f.line} {f.code}" for f in findings if (f.severity == "information") == notes
    ]


def lint(daemon, ws, files, edits, **options):
    shadow = daemon.open(write(ws, files))
    change(shadow, edits)
    return shadow.lint(**options)


def check(daemon, ws, files, edits, expected):
    report = lint(daemon, ws, files, edits)
    assert brief(report.introduced) == expected
    assert (report.complete, report.clean) == (True, not expected), report
    return report
