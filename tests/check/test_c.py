"""C, by its `compile_commands.json` in `lint`, and by its CMake build in `check`."""

import subprocess

import pytest

from tests.check.support import found, shadow_of
from tests.support import require, state, write

pytestmark = pytest.mark.tools

FILES = {
    ".gitignore": "build\n",
    "CMakeLists.txt": "cmake_minimum_required(VERSION 3.16)\nproject(a C)\n"
    "add_executable(a main.c sum.c)\n",
    "sum.h": "int sum(int a, int b);\n",
    "all.h": '#include "sum.h"\n',
    "sum.c": '#include "sum.h"\nint sum(int a, int b) { return a + b; }\n',
    "main.c": '#include "all.h"\nint main(void) { return sum(0, 0); }\n',
}
SIGNATURE = dict.fromkeys(("sum.h", "sum.c"), ("int b", "int b, int c"))
BODY = {"sum.c": ("a + b", "b + a")}


@pytest.mark.parametrize("is_configured", [True, False])
def test_cmake(able, ws, is_configured):
    require("cmake")
    write(ws, FILES)
    if is_configured:
        words = ["cmake", "-B", "build", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
        subprocess.run(words, cwd=ws, check=True, capture_output=True)
        assert found(shadow_of(able, ws, FILES, SIGNATURE).lint()) == [("main.c", 2, "cc")]
    before = state(ws, times=True)
    assert shadow_of(able, ws, FILES, BODY).lint().clean == is_configured
    assert ("main.c", 2, "cmake") in found(shadow_of(able, ws, FILES, SIGNATURE).check())
    missing = shadow_of(able, ws, FILES, {"CMakeLists.txt": ("sum.c", "sum.c none.c")}).check()
    assert found(missing)[0] == ("CMakeLists.txt", 3, "cmake")
    assert "none.c" in missing.introduced[0].message
    assert shadow_of(able, ws, FILES, BODY).check().clean
    assert state(ws, times=True) == before
