PYTHON ?= python3
BIN := .venv/bin
# Two processes shorten the tests; each starts a server and a browser of its own.
TEST_FLAGS ?= -n 2 --dist loadfile

.PHONY: run test lint benchmark pins

run: .venv/.run
	$(BIN)/prognos

test: .venv/.dev
	$(BIN)/pytest $(TEST_FLAGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/.dev
	$(BIN)/python -m benchmarks

# Needs uv. The pins hold for every platform and every supported Python.
pins:
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml -o requirements.txt
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml \
		--extra dev -c requirements.txt -o requirements-dev.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -r requirements.txt
	$(BIN)/python -m pip install --quiet --no-deps -e .
	touch $@

.venv/.dev: requirements-dev.txt .venv/.run
	$(BIN)/python -m pip install --quiet -r requirements-dev.txt
	touch $@
