import os
import sys

import pytest

from tests.support import ROOT, Link, change, write

TOOLS = ROOT / "tests/lint/tools/node_modules"
WEB = "../web/node_modules"
"""From TOOLS."""
SITE = f"lib/python{sys.version_info.major}.{sys.version_info.minor}/site-packages"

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


def node_modules(ws, **packages):
    """Links packages from `make tools` into a workspace, each under the name given."""
    for name, source in packages.items():
        if not (TOOLS / source).exists():
            (pytest.fail if os.environ.get("CI") else pytest.skip)(
                "`make tools` installs " + source
            )
        write(ws, {f"node_modules/{name.replace('_', '-')}": Link((TOOLS / source).resolve())})


def web_modules(ws, *names):
    node_modules(ws, **{name: f"{WEB}/{name}" for name in names})
