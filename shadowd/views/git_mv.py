"""Lets `git mv` move a folder in an overlay, which renames only the folders that it has made."""

import shlex
import shutil
from pathlib import Path

# `mv` falls back on copying, after which the folder is the overlay's own.
_SCRIPT = """#!/bin/sh
case " $* " in *" mv "*) (
    while [ "$1" != mv ]; do
        case $1 in -C) cd "$2" && shift 2 ;; -c) shift 2 ;; -*) shift ;; *) false ;; esac || exit
    done
    while shift && [ $# -gt 1 ]; do
        case $1 in /*) folder=${1%/} ;; *) folder=./${1%/} ;; esac
        if [ -d "$folder" ] && [ ! -L "$folder" ] && [ -z "$(find "$folder" -name .git)" ]; then
            mv "$folder" "$folder.$$" && mv "$folder.$$" "$folder"
        fi
    done
) 2>/dev/null ;; esac
exec GIT "$@"
"""


def write_git(folder: Path, search_path: str) -> None:
    """The folder then goes first on the command's PATH."""
    folder.mkdir(exist_ok=True)
    if git := shutil.which("git", path=search_path):
        (script := folder / "git").write_text(_SCRIPT.replace("GIT", shlex.quote(git)))
        script.chmod(0o755)
