import pytest

from shadowd.edits.prompt import RULES, format_for
from tests.edits.support import apply
from tests.edits.test_notebooks import LOAD, notebook
from tests.support import write

MODELS = {
    "v4a": "gpt-4.1 gpt-4.1-mini GPT-5 gpt-5.2-codex gpt-6 codex-mini o4-mini openai/gpt-5-nano",
    "pairs": "claude-sonnet-4-5 claude gemini-2.5-pro grok-4 deepseek-v3 gpt-4o llama-3.1-405b",
    "diff": "gpt-4-turbo gpt-4-turbo-2024-04-09 gpt-4-1106-preview",
    "whole": "llama-3.2-3b qwen2.5-coder:7b deepseek-r1:8b gpt-3.5-turbo gpt-35-turbo unheard-of",
}


@pytest.mark.parametrize("expected", MODELS)
def test_each_family_is_asked_for_its_format(expected):
    names = MODELS[expected].split()
    assert {name: format_for(name, tools=False) for name in names} == dict.fromkeys(names, expected)
    assert format_for(names[0], tools=True) == {"pairs": "json"}.get(expected, expected)


@pytest.mark.parametrize("name", RULES)
def test_the_example_in_each_instruction_applies(name):
    old = {
        "pairs": "the lines as they are now\n",
        "json": "the text as it is\n",
    }.get(
        name,
        "def the_enclosing_function():\nan unchanged line\na removed line\nan unchanged line\n",
    )
    result = apply({"path/to/file.py": old, "path/to/old_file.py": ""}, RULES[name])
    assert result.formats == [name]
    assert "path/to/file.py" in result.files


def test_prompt_paste_try(shared, ws):
    page = "# Use\r\n\r\n```sh\r\nrun\r\n```\r\n".encode("utf-16")
    write(
        ws,
        {
            "src/a.py": "x = 1\n",
            "src/logo.png": b"\0",
            "README.md": page,
            "n.ipynb": notebook(LOAD).encode(),
        },
    )
    shadow = shared.daemon.open(ws)
    done = shared.run("prompt", shadow.id, "src", "README.md", "n.ipynb", "--model", "Claude Opus")
    text = done.stdout.decode()
    assert "<<<<<<< SEARCH" in text and '<VSCode.Cell id="load"' in text and "stdout" not in text
    assert b"src/logo.png is a binary file" in done.stderr
    assert shared.json("prompt", shadow.id, "src/logo.png", status=3)["error"]["code"] == "not_text"

    # A model that answers with the files as it was shown them changes only what it meant to.
    answer = text.partition("## How to answer")[0].replace("x = 1", "x = 2")
    reply = shared.json("try", "--promote", stdin=answer, cwd=ws)
    assert [file["path"] for file in reply["files"]] == ["src/a.py"]
