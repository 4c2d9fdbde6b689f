import re

import pytest

from tests.lint.languages import LANGUAGES
from tests.lint.support import SHOP, node_modules
from tests.support import change, eventually, gone, refused, write


def place_of(text, word):
    before = text[: text.rindex(word)]
    return before.count("\n") + 1, len(before.rpartition("\n")[2]) + 1


@pytest.mark.tools
@pytest.mark.parametrize("name", ["ty", "typescript 7", "typescript 5", "gopls", "clangd"])
def test_every_server_answers_about_the_shadows_code(daemon, ws, name):
    language = LANGUAGES[name]
    language.set_up(ws)
    if name == "typescript 5":
        node_modules(ws, typescript_language_server="typescript-language-server")
    shadow = daemon.open(write(ws, language.files))
    (library,), app = language.rename, next(p for p in language.files if "app." in p)
    word = "Total" if name == "gopls" else "total"
    emoji = "'😀', " if name == "ty" else "/*😀*/ "
    text = re.sub(
        rf"(?s)(.*?)((?:lib\.)?{word}(?!.*{word}))", rf"\1{emoji}\2", language.files[app], count=1
    )
    shadow.write(app, text := "\n" + text.replace("\n", "\r\n"))
    at = (app, *place_of(text, word))

    (found,) = shadow.nav("definition", *at).locations
    assert (found.path, found.line, found.column) == (
        library,
        *place_of(language.files[library], word),
    )
    assert at in [
        (f.path, f.line, f.column) for f in shadow.nav("references", *found_at(found)).locations
    ]
    assert word in shadow.nav("hover", *at).text
    assert word in [symbol.name for symbol in shadow.nav("symbols", library).locations]
    assert library in [symbol.path for symbol in shadow.nav("symbols", query=word).locations]

    result = shadow.rename_symbol(*found_at(found), "Other")
    assert (result.revision, {file.path for file in result.files}) == (2, {app, library})
    assert shadow.read(app).decode() == text.replace(word, "Other")


def found_at(location):
    return location.path, location.line, location.column


def test_the_cli_and_what_it_refuses(shared, ws):
    shadow = shared.daemon.open(
        write(ws, SHOP | {"a.txt": "x\n", "use.py": "import json\njson.loads\n"})
    )
    said = shared.json("nav", shadow.id, "definition", f"{ws}/shop/cart.py:3:7")
    assert [(found["path"], found["line"]) for found in said["locations"]] == [
        ("shop/prices.py", 1)
    ]
    assert (
        shared.run("nav", shadow.id, "symbols", "total").stdout
        == b"shop/prices.py:1:1  function total\n"
    )
    assert shadow.nav("definition", "use.py", 2, 7).locations[0].path.startswith("/")
    assert shared.run("nav", shadow.id, "hover", "shop/cart.py").returncode == 2
    assert refused(shadow.nav, "hover", "a.txt").code == "no_server"
    assert refused(shadow.nav, "hover", "use.py", 9, 1).code == "bad_argument"
    for place, name in (
        (("shop/cart.py", 3, 7), "a b"),
        (("shop/cart.py", 2, 1), "b"),
        (("use.py", 2, 7), "b"),
    ):
        assert refused(shadow.rename_symbol, *place, name).code == "bad_argument"
    assert shadow.info().revision == 0


def test_grep(shared, ws):
    files = {
        "a": "old\n",
        "d/wide": "x\r\nNew.\r\n".encode("utf-16"),
        "bin": b"\0new",
        "key": "new",
    }
    shadow = shared.daemon.open(write(ws, files | {".shadowignore": "key"}))
    change(shadow, {"a": "😀 new new\n", "slow": "a" * 40 + "!"})

    def grep(*arguments, **options):
        return list(map(found_at, shadow.grep(*arguments, **options).locations))

    assert grep("new") == [("a", 1, 3)]
    assert grep(r"^new\.$", ignore_case=True) == [("d/wide", 2, 1)]
    assert grep(".", "d", fixed=True) == [("d/wide", 2, 4)]
    assert shadow.grep(".", limit=2).truncated
    assert refused(grep, "(").code == "bad_argument"
    assert shared.run("grep", shadow.id, "-i", "NEW", "d").stdout == b"d/wide:2:1  New.\n"


@pytest.mark.tools
def test_a_server_that_watches_the_disk_does_not_see_another_shadows_files(home, ws):
    (language := LANGUAGES["typescript 5"]).set_up(ws)
    node_modules(ws, typescript_language_server="typescript-language-server")
    asking, other = (home.daemon.open(write(ws, language.files)) for _ in range(2))

    def servers():
        below = home.process().children(recursive=True)
        return [p for p in below if not gone(p) and "tsserver" in " ".join(p.cmdline())]

    asking.nav("symbols", "app.ts")
    assert servers()
    other.write("lib.ts", "export const other = 1\n")
    other.lint()
    eventually(lambda: not servers())
    assert asking.nav("definition", "app.ts", 1, 10).locations[0].path == "lib.ts"
