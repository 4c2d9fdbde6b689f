PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
VSCODE := clients/vscode
# One more than there are cores, as tests often wait.
WORKERS := --numprocesses=$(shell expr $$(getconf _NPROCESSORS_ONLN) + 1) --maxprocesses=4
conda = micromamba create --quiet --yes --prefix "$(CURDIR)/.cache/$(1)" --override-channels --channel conda-forge

.PHONY: setup tools demo test test-faults test-tools test-remote test-long test-install test-vscode test-neovim test-windows vsix check baseline soak bench stubs lock wheel

setup: $(READY)

$(READY): pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.lock
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	$(BIN)/python -m compileall -q shadowd clients/cli clients/python
	@touch $@

# The linters, test runners and agents that the tests run, besides those that .ci/run takes from Debian. Needs npm and micromamba.
tools: .cache/go/bin/gopls .cache/grpcurl/bin/grpcurl .cache/sandbox/bin/uv
	for folder in lint/tools lint/tools/web hosts/tools; do \
		(cd tests/$$folder && npm ci --silent --no-audit --no-fund --ignore-scripts) || exit; \
	done

.cache/go/bin/gopls:
	$(call conda,go) go gopls

.cache/grpcurl/bin/grpcurl:
	$(call conda,grpcurl) grpcurl

.cache/sandbox/bin/uv:
	$(call conda,sandbox) postgresql uv

.cache/editor/bin/code-server:
	$(call conda,editor) code-server=4.114

.cache/neovim/bin/nvim:
	$(call conda,neovim) nvim=0.12

demo: $(READY)
	@PATH="$(CURDIR)/$(BIN):$$PATH" sh examples/demo.sh

test: $(READY)
	$(BIN)/pytest $(WORKERS) --dist=worksteal -m "not (tools or faults or remote or vscode or neovim)"

test-faults: $(READY)
	$(BIN)/pytest $(WORKERS) -m faults

test-tools: $(READY)
	$(BIN)/pytest $(WORKERS) -m tools

test-remote: $(READY)
	$(BIN)/pytest $(WORKERS) --dist=worksteal -m remote

# Those three in one run, which keeps the cores busy.
test-long: $(READY)
	$(BIN)/pytest $(WORKERS) -m "faults or tools or remote"

test-install: $(READY)
	sh scripts/test-install.sh

# Needs Chromium on PATH.
test-vscode: vsix .cache/editor/bin/code-server
	$(BIN)/pytest --numprocesses=2 --dist=worksteal -m vscode tests/vscode

test-neovim: $(READY) .cache/neovim/bin/nvim
	$(BIN)/pytest $(WORKERS) --dist=worksteal -m neovim tests/neovim

# Needs Wine and MinGW's linker.
test-windows: $(READY) $(VSCODE)/node_modules/.package-lock.json
	cd $(VSCODE) && PATH="$(CURDIR)/$(BIN):$$PATH" npm run --silent build-pipe-client
	sh scripts/test-windows.sh

$(VSCODE)/node_modules/.package-lock.json: $(VSCODE)/package-lock.json
	cd $(VSCODE) && npm ci --silent --no-audit --no-fund --ignore-scripts

vsix: $(READY) $(VSCODE)/node_modules/.package-lock.json
	mkdir -p dist
	cd $(VSCODE) && PATH="$(CURDIR)/$(BIN):$$PATH" npm run --silent package

check: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	for system in linux darwin win32; do $(BIN)/mypy --platform $$system --cache-dir .mypy_cache/$$system || exit; done
	$(BIN)/lint-imports
	$(BIN)/buf lint proto
	$(BIN)/buf breaking proto --against tests/upgrade/api.binpb
	$(BIN)/python scripts/generate.py --check

# Before a release: what every later one must stay compatible with.
baseline: $(READY)
	$(BIN)/buf build proto --exclude-source-info --output tests/upgrade/api.binpb
	$(BIN)/python -m tests.upgrade.make_fixture

soak: $(READY)
	$(BIN)/python -m tests.soak $(SOAK)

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
