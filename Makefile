# Needs only make and Python 3.11 or later. `make PYTHON=python3.12` picks the interpreter.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: all test pytest lint bench notebooks

all: .venv/has-book
	$(BIN)/tdverify check
	$(BIN)/tdverify book

# The front page is run by tests/proof/test_claims.py, which already has every verdict.
test: lint pytest

pytest: .venv/has-test
	$(BIN)/pytest -n auto --dist loadscope --nbval --nbval-current-env --nbval-sanitize-with tests/nbval.cfg tests notebooks --ignore notebooks/index.ipynb

lint: .venv/has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: .venv/has-bench
	$(BIN)/python -m benchmarks
	$(BIN)/python -m benchmarks.search
	$(BIN)/python -m benchmarks.proofs

notebooks: .venv/has-book
	$(BIN)/python -m verify.book.refresh

# .venv/has-EXTRA records that the project and that extra are installed.
.venv/has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --no-compile --disable-pip-version-check --editable ".[$*]"
	touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("tdverify needs Python 3.11 or later: make PYTHON=...")'
	$(PYTHON) -m venv .venv
