PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN := $(VENV)/bin
# Two processes shorten the tests; each starts a server and a browser of its own.
TEST_FLAGS ?= -n 2 --dist loadfile --no-loadscope-reorder

# Some machines set this, and each of the tests' many processes would then compile all that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: stub run test test-quick lint benchmark pins

run: $(VENV)/.run
	$(BIN)/prognos

test: $(VENV)/.dev
	$(BIN)/pytest $(TEST_FLAGS) $(TESTS)

test-quick: $(VENV)/.dev
	$(BIN)/pytest $(TEST_FLAGS) -m "not slow" $(TESTS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(VENV)/.dev
	$(BIN)/python -m benchmarks

# After a change to a setting, or to the first line of an analysis's docstring.
stub: .venv/.dev
	$(BIN)/python -m tests.write_stub

# Needs uv. Pins the latest release of each library, for every platform.
pins:
	uv pip compile --quiet --universal --upgrade --no-header --no-annotate pyproject.toml -o requirements.txt
	uv pip compile --quiet --universal --upgrade --no-header --no-annotate pyproject.toml \
		--extra dev -c requirements.txt -o requirements-dev.txt

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: pyproject.toml requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -r requirements.txt
	$(BIN)/python -m pip install --quiet --no-deps -e .
	touch $@

# The list is complete, so nothing needs resolving. Python compiles the third of it that is ever imported.
$(VENV)/.dev: pyproject.toml requirements-dev.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-deps --no-compile -r requirements-dev.txt
	$(BIN)/python -m pip install --quiet --no-deps -e .
	touch $@
