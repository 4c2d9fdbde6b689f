"""The example project, and changes to it."""

from tests.support import ROOT

EDITS = ROOT / "examples/edits"
CART = (ROOT / "examples/shop/shop/cart.py").read_text()
PRICES = (ROOT / "examples/shop/shop/prices.py").read_text()
RENAMED = {"shop/prices.py": PRICES, "shop/cart.py": CART}
RENAMED = {path: text.replace("total", "gross") for path, text in RENAMED.items()}


def taxed(rate):
    return {"shop/prices.py": PRICES.replace("0.2", rate)}
