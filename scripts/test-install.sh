#!/bin/sh
# A built wheel, and the last commit by its git URL, must each do the job outside the checkout.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
"$root/.venv/bin/python" -m build --wheel --no-isolation --outdir . "$root" >build.log 2>&1 ||
    { cat build.log; exit 1; }
for source in ./*.whl "git+file://$root"; do
    "$root/.venv/bin/python" -m venv --clear env
    env/bin/pip install --quiet --constraint "$root/requirements.lock" "$source" pytest
    PATH="$scratch/env/bin:$PATH" sh "$root/examples/demo.sh" >demo.log 2>&1 ||
        { cat demo.log; exit 1; }
    (cd "$root" && INSTALLED="$scratch/env/bin" .venv/bin/pytest -q tests/test_docs.py -k readmes)
    echo "The demo and the README's commands run from $source"
done
