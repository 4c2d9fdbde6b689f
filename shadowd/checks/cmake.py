"""The build of a CMake project."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace

from shadowd.checks.step import CheckStep, StepSearch
from shadowd.executor.base import FILES
from shadowd.paths import RelPath, is_within, join, relative
from shadowd.project.sources import matcher

_READS = (
    "CMakeLists.txt",
    "*.cmake",
    "*.in",
    "*.c",
    "*.h",
    "*.cc",
    "*.cpp",
    "*.cxx",
    "*.hh",
    "*.hpp",
    "*.hxx",
    "*.inc",
    "*.inl",
)
_CACHES = ("*/CMakeCache.txt", "build/*/CMakeCache.txt", "out/build/*/CMakeCache.txt")
# The tag keeps the folder out of the shadow. Options must not last from one tree to the next.
_AFRESH = b"""
file(WRITE .shadowd-cmake/CACHEDIR.TAG "Signature: 8a477f597d28d172789f06886806bc55")
file(REMOVE .shadowd-cmake/CMakeCache.txt)
execute_process(COMMAND ${CMAKE_COMMAND} -S . -B .shadowd-cmake RESULT_VARIABLE failed)
if(NOT failed)
  execute_process(COMMAND ${CMAKE_COMMAND} --build .shadowd-cmake -j ${jobs} RESULT_VARIABLE failed)
endif()
if(failed)
  message(FATAL_ERROR "The build failed.")
endif()
"""


def find_cmake(search: StepSearch) -> Iterator[CheckStep]:
    folders, jobs = search.folders("CMakeLists.txt"), str(os.cpu_count() or 1)
    for root in folders:
        is_inner = any(root != outer and is_within(root, outer) for outer in folders)
        if not is_inner and re.search(rb"(?i)\bproject\s*\(", search.read(join(root, _READS[0]))):
            tool = replace(search.project.on_path("cmake", "install CMake"), supplied=True)
            reads = matcher(tuple(f"/{join(root, '**')}/{name}" for name in _READS))
            words = tool.program, f"-Djobs={jobs}", "-P", f"{FILES}/build.cmake"
            if configured := _configured(search, root):
                words = tool.program, "--build", configured, f"-j{jobs}"
            yield CheckStep(
                "cmake", root, words, tool, reads, reads, files={"build.cmake": _AFRESH}
            )


def _configured(search: StepSearch, root: RelPath) -> str:
    """The user's build folder. It names the real sources, so only a mounted view can use it."""
    folder, mounts = search.project.workspace / root, search.project.host.sandbox.abilities.mounts
    own = os.fsencode(f"CMAKE_HOME_DIRECTORY:INTERNAL={folder}\n")
    caches = (file for pattern in _CACHES for file in sorted(folder.glob(pattern)) if mounts)
    found = (file for file in caches if file.is_file() and own in file.read_bytes())
    return next((f"./{relative(file.parent, folder)}" for file in found), "")
