PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --disable-pip-version-check --constraint constraints.txt
RUNNABLE := .venv/.runnable
INSTALLED := .venv/.installed

# The shell leaves the tilde in `VAULT=~/Notes` alone; `heldtrue` expands it. Through the
# environment, a name with spaces or quotes arrives whole.
export VAULT

.PHONY: install run test test-postgres lint check-wheel pins

install: $(INSTALLED)

$(RUNNABLE): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Heldtrue needs Python 3.11 or later. Name one with PYTHON=...")'
	$(PYTHON) -m venv .venv
	@echo "Installing. The first time takes a few minutes."
	@$(PIP) --no-deps --retries 0 --index-url https://download.pytorch.org/whl/cpu torch \
		|| echo "No CPU build of torch could be had, so the larger default build is used."
	$(PIP) --editable .
	@touch $@

$(INSTALLED): $(RUNNABLE)
	@echo "Installing the tools for tests and checks."
	@$(PIP) --quiet --editable '.[dev]'
	@touch $@

run: $(RUNNABLE)
ifdef VAULT
	$(BIN)/heldtrue serve "$$VAULT"
else
	@test -d .demo/vault || (mkdir -p .demo && cp -R examples/vault .demo/vault)
	$(BIN)/heldtrue serve .demo/vault --data .demo/data
endif

test: install
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

test-postgres: install
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --postgres

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

check-wheel: install
	$(BIN)/python .ci/check_wheel.py

pins:
	$(PYTHON) -m venv --clear build/pins
	build/pins/bin/pip install --quiet --no-deps --index-url https://download.pytorch.org/whl/cpu \
		"$$(grep '^torch==' constraints.txt)"
	build/pins/bin/pip install --quiet --editable '.[dev]'
	build/pins/bin/pip freeze --exclude-editable | sed 's/+cpu$$//' > constraints.txt
