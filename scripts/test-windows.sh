#!/bin/sh
# Runs tests/windows under Windows Python in Wine, on a wheel of the working tree.
set -eu
cd "$(dirname "$0")/.."
top=$PWD/.cache/windows
export WINEPREFIX="$top/wine" WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=' LC_ALL=C.UTF-8
python=$WINEPREFIX/drive_c/python
site=$python/Lib/site-packages
wheels() {
    .venv/bin/python -m pip install --quiet --upgrade --no-compile --no-deps --only-binary :all: \
        --platform win_amd64 --python-version 3.11 --target "$site" "$@"
}
trap 'wineserver --kill || true' EXIT

if ! cmp -s requirements.lock "$top/installed"; then
    rm -rf "$top"
    mkdir -p "$top"
    wine winecfg -v win10 2>/dev/null
    CONDA_OVERRIDE_WIN=10 micromamba create --quiet --yes --prefix "$python" --platform win-64 \
        --override-channels --channel conda-forge python=3.11 nodejs=22
    # micromamba also makes this twin of Lib, which Windows could not tell apart.
    rm -rf "$python/lib"
    # pip would judge the lock's markers by this machine.
    grep -Ev '^(buf-bin|mypy|playwright|grpcio-tools|types-)|!= .win32' requirements.lock |
        sed 's/ ;.*win32.*//' >"$top/requirements.txt"
    wheels --requirement "$top/requirements.txt"
    # Wine 8 lacks the library from which Rust programs, ruff and ty among them, take random bytes.
    printf 'LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$top/random.def"
    library=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
    [ -e "$library" ] || x86_64-w64-mingw32-ld --shared --entry 0 "$top/random.def" -o "$library"
    cp "$site/bin/ruff.exe" "$site/bin/ty.exe" "$python/Scripts"
    cp requirements.lock "$top/installed"
fi

rm -f "$top"/*.whl
.venv/bin/python -m build --wheel --no-isolation --outdir "$top" >/dev/null 2>&1
wheels "$top"/*.whl

# Wine 8 cannot make a junction, but shows a Unix link to a folder as one.
rm -rf "$top/links"
mkdir -p "$top/links/ours" "$top/links/theirs"
ln -s ../theirs "$top/links/ours/junction"

# Python under Wine needs pipes for its standard streams, and sh keeps only the last status.
unset TMPDIR TEMP TMP VIRTUAL_ENV
{
    : | WINEPATH='C:\python;C:\python\Library\bin' WINE_LINKS="$top/links" \
        wine "$python/python.exe" -m pytest --confcutdir tests/windows -p no:cacheprovider \
        tests/windows "$@" 2>&1 && echo 0 >"$top/status" || echo 1 >"$top/status"
} | cat
exit "$(cat "$top/status")"
