PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: setup tools demo test test-tools test-install check bench stubs lock wheel

setup: $(READY)

$(READY): pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.lock
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	@touch $@

# The linters that the tests run, besides those that .ci/run takes from Debian. Needs npm and micromamba.
tools:
	cd tests/lint/tools && npm ci --silent --no-audit --no-fund --ignore-scripts
	test -x .cache/go/bin/gopls || micromamba create --quiet --yes --prefix "$(CURDIR)/.cache/go" \
		--override-channels --channel conda-forge go gopls

demo: $(READY)
	@PATH="$(CURDIR)/$(BIN):$$PATH" sh examples/demo.sh

test: $(READY)
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4 -m "not tools"

test-tools: $(READY)
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4 -m tools

test-install: $(READY)
	sh scripts/test-install.sh

check: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buf lint proto
	$(BIN)/python scripts/generate.py --check

bench: $(READY)
	$(BIN)/python -m benchmarks

stubs: $(READY)
	$(BIN)/python scripts/generate.py

wheel: $(READY)
	$(BIN)/python -m build --wheel --no-isolation

# Needs uv.
lock:
	uv pip compile --quiet --universal --python-version 3.11 --no-annotate --all-extras \
		--group dev --custom-compile-command 'make lock' --output-file requirements.lock pyproject.toml
