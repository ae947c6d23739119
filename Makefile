PYTHON ?= python3
BIN := .venv/bin

.PHONY: run check test lint

run: .venv/.run
	@if [ -n "$$DISPLAY$$WAYLAND_DISPLAY" ]; then sh scripts/system_packages.sh run || true; fi
	@$(BIN)/ranet $(ARGS)

# With an empty hub and no screen, a test that needs either fails here until it is marked as heavy.
check: lint
	HF_HUB_CACHE=.venv/no-models HF_ENDPOINT=none: QT_QPA_PLATFORM=none OMP_NUM_THREADS=1 \
		$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal -m 'not heavy' $(ARGS)

test: lint
	sh scripts/with_display.sh $(BIN)/pytest $(ARGS)

lint: .venv/.dev
	@sh scripts/system_packages.sh test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: make PYTHON=python3.11")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || sh scripts/system_packages.sh venv
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --editable .
	@touch $@

.venv/.dev: pyproject.toml requirements-dev.lock | $(BIN)/pip
	$(BIN)/pip install --editable '.[dev]' --constraint requirements-dev.lock
	@touch $@ .venv/.run
