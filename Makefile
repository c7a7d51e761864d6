PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed

export HF_HUB_DISABLE_TELEMETRY = 1

.PHONY: demo test lint serve constraints

demo: $(INSTALLED)
	$(BIN)/manyways demo

test: $(INSTALLED)
	$(BIN)/pytest

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

serve: $(INSTALLED)
	$(BIN)/manyways serve

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("manyways needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --constraint constraints.txt --editable '.[service,math-verify,dev]'
	touch $@

# Pins what the environment holds now. Dropping torch's +cpu or +cu suffix lets each machine pick its build.
constraints:
	echo '# The versions that the tests ran on. Written by `make constraints`.' > constraints.txt
	$(BIN)/pip list --format freeze --exclude-editable --exclude pip --exclude setuptools \
		| sed 's/+.*//' | grep -vE '^(nvidia|cuda|triton)' >> constraints.txt
