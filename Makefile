PYTHON ?= python3
BIN := .venv/bin
IN_PARALLEL := -n auto --maxprocesses 4 --dist worksteal

.PHONY: run check test lint

run: .venv/.run
	@if [ -n "$$DISPLAY$$WAYLAND_DISPLAY" ]; then sh scripts/system_packages.sh run || true; fi
	@$(BIN)/ranet $(ARGS)

# With an empty hub and no screen, a test that needs either fails here until it is marked as heavy.
check: lint
	HF_HUB_CACHE=.venv/no-models HF_ENDPOINT=none: QT_QPA_PLATFORM=none OMP_NUM_THREADS=1 \
		$(BIN)/pytest $(IN_PARALLEL) -m 'not heavy' $(ARGS)

# The window's tests play video in real time and take the keyboard, so they run alone.
test: lint
ifdef ARGS
	sh scripts/with_display.sh $(BIN)/pytest $(ARGS)
else
	OMP_WAIT_POLICY=PASSIVE $(BIN)/pytest $(IN_PARALLEL) --ignore tests/app/gui
	sh scripts/with_display.sh $(BIN)/pytest tests/app/gui
endif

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
