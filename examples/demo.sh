#!/bin/sh
# The main job, on a copy of examples/shop, with a daemon of its own that is stopped at the end.
set -eu
examples=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d /tmp/shadowd-demo.XXXXXX)
export SHADOWD_HOME="$scratch/home"
trap 'cd /; shadowctl stop >/dev/null; rm -rf "$scratch"' EXIT
trap 'exit 130' HUP INT TERM
cp -R "$examples/shop" "$examples/edits" "$scratch"
cd "$scratch/shop"

say() { printf '\n# %s\n' "$1"; }

# Shows a command, runs it, and fails unless it exits with the status given first.
step() {
    expected=$1
    shift
    printf '$ %s\n' "$*"
    "$@" && status=0 || status=$?
    [ "$status" = "$expected" ] || { echo "exit status $status, not $expected" >&2; exit 1; }
}

unconfined=
if shadowctl doctor | grep -q 'sandbox  *none'; then
    say "This machine has no sandbox, so the example's tests run without one."
    unconfined=--sandbox=none
fi

say "An agent tidies the rounding. No linter objects, but a test breaks. Only that one is run."
step 1 shadowctl try ../edits/rounding.diff --check $unconfined

say "For work in steps, open a shadow of the project."
step 0 shadowctl open . --name rename

say "It renames a function in prices.py. That breaks cart.py, which it never touched."
step 1 shadowctl apply rename ../edits/rename.patch --lint

say "It fixes the caller, and checks the whole change."
step 0 shadowctl apply rename ../edits/fix.diff
step 0 shadowctl check rename $unconfined

say "The real folder has not changed by a byte."
step 0 diff -r "$examples/shop" .

say "Review the change, and promote it."
step 0 shadowctl diff rename
step 0 shadowctl promote rename
step 0 grep -rn total_with_tax shop

say "Second thoughts? Undo it."
step 0 shadowctl undo rename
step 0 diff -r "$examples/shop" .
