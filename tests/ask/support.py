"""A small project with tests, and answers about it."""

PRICES = "def total(prices: list[int]) -> int:\n    return sum(prices)\n"
CART = "from prices import total\n\n\ndef bill() -> int:\n    return total([1, 2])\n"
TEST = "from cart import bill\n\n\ndef test_bill():\n    assert bill() == 3\n"
FILES = {"prices.py": PRICES, "cart.py": CART, "test_cart.py": TEST, "pytest.ini": "[pytest]\n"}
FILES[".gitignore"] = ".env\nlocal/\n"
KEY = "sk-of-the-stand-in"


def pair(path, old, new):
    return f"{path}\n```\n<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n```\n"


def body(old, new):
    return pair("prices.py", f"    return {old}", f"    return {new}")


GOOD = body("sum(prices)", "sum(prices, 0)")
WRONG = body("sum(prices)", "sum(prices) + 1")
RENAME = pair("prices.py", PRICES.split("\n")[0], "def added(prices: list[int]) -> int:")


def outcomes(reply):
    return [each["outcome"] for each in reply["rounds"]]
