"""Puts ten small tasks on examples/shop to a model: python -m benchmarks.ask CONFIG_TOML"""

import shutil
import sys
from pathlib import Path

from benchmarks.harness import bench, git

_SHOP = Path(__file__).resolve().parent.parent / "examples/shop"
_START = """
from shop import prices
from shop.cart import Cart
cart = Cart(); cart.add("tea", 2.5); cart.add("jam", 5.0)
"""
_SAME = "assert cart.to_pay() == 9.0"
# A task, or else an uncommitted change to mend, and a test that the model does not see.
_TASKS: list[tuple[str | tuple[str, str, str], str]] = [
    ("Add a method count() to Cart that returns the number of items.", "assert cart.count() == 2"),
    (
        "Add a method remove(name) to Cart that removes that item.",
        "cart.remove('tea'); assert cart.to_pay() == 6.0",
    ),
    (
        "Make Cart.add raise ValueError if the price is negative.",
        "import pytest; pytest.raises(ValueError, cart.add, 'a', -1); cart.add('b', 0)",
    ),
    (
        "Add a function net(gross) to prices.py that returns a price without its tax.",
        "assert round(prices.net(12.0), 2) == 10.0",
    ),
    (
        "Give total a parameter tax, with TAX as its default.",
        "assert prices.total([10.0], tax=0.5) == 15.0",
    ),
    ("Rename the constant TAX to TAX_RATE.", "assert prices.TAX_RATE and 'TAX' not in dir(prices)"),
    (
        "Rename the function total to gross.",
        "assert prices.gross([10.0]) == 12.0 and 'total' not in dir(prices)",
    ),
    (
        "Rename the field items of Cart to lines.",
        "assert len(cart.lines) == 2 and not hasattr(cart, 'items')",
    ),
    (("shop/prices.py", "def total", "def with_tax"), "assert prices.with_tax([10.0]) == 12.0"),
    (("shop/cart.py", "items.values()", "items.keys()"), _SAME),
]


def main() -> None:
    print("| Task | Rounds | Passed `check` | Right |\n" + "| --- " * 4 + "|")
    with bench() as given:
        shutil.copy(sys.argv[1], given.scratch / "home/config.toml")
        for number, (task, test) in enumerate(_TASKS):
            root = shutil.copytree(_SHOP, given.scratch / str(number))
            for words in (["init"], ["add", "--all"], ["commit", "--message", "shop"]):
                git(root, *words)
            if isinstance(task, tuple):
                (file := root / task[0]).write_text(file.read_text().replace(*task[1:]))
            asked = given.daemon.ask(root, task if isinstance(task, str) else "")
            command = [sys.executable, "-c", f"{_START}{_SAME}\n{test}"]
            right = asked.passed and given.daemon.shadow(asked.ranking[0].id).run(command).passed
            rounds = ", ".join(f"{each.number}: {each.outcome}" for each in asked.rounds)
            print(f"| {task} | {rounds} | {asked.passed} | {right} |", flush=True)
            print(*(each.reply for each in asked.rounds), sep="\n", file=sys.stderr, flush=True)


if __name__ == "__main__":
    main()
