PYTHON ?= python3
VENV ?= .venv
PIP_FLAGS ?=
BIN := $(VENV)/bin
SERVICE := $(VENV)/.service
INSTALLED := $(VENV)/.installed
TRAINERS := $(VENV)/trainers

export HF_HUB_DISABLE_TELEMETRY = 1

.PHONY: demo install test test-quick test-trainers lint serve constraints

demo: $(SERVICE)
	@$(BIN)/manyways demo

install: $(INSTALLED)

# Reordering would put files of few, slow tests last, where one process waits for the other.
test: $(INSTALLED)
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

test-quick: $(INSTALLED)
	$(BIN)/pytest --quiet --numprocesses 2 --dist loadfile -m 'not slow'

# Ray looks for other hosts, so these run in a network namespace that has only loopback.
test-trainers: $(TRAINERS)/.installed
	$(BIN)/manyways demo >/dev/null
	$(BIN)/hf download HuggingFaceTB/SmolLM2-135M-Instruct --include '*.json' >/dev/null
	PATH=$(abspath $(BIN)):$$PATH HF_HUB_OFFLINE=1 RAY_USAGE_STATS_ENABLED=0 PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 \
		unshare --map-root-user --net sh -c 'ip link set lo up && $(TRAINERS)/bin/python -m pytest tests/outside'

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

serve: $(SERVICE)
	$(BIN)/manyways serve

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("manyways needs Python 3.11 or later: try make PYTHON=python3.11")'
	@$(PYTHON) -m venv $(VENV)

INSTALL = $(BIN)/pip install --quiet $(PIP_FLAGS) --constraint constraints.txt --editable

$(SERVICE): pyproject.toml constraints.txt | $(BIN)/pip
	@echo 'Installing the service into $(VENV). Most of the wait is for torch.'
	@$(INSTALL) '.[service]'
	@touch $@

$(INSTALLED): pyproject.toml constraints.txt | $(BIN)/pip
	@echo 'Installing the service, the trainer and the test tools into $(VENV). This takes a few minutes.'
	@$(INSTALL) '.[service,trainer,ray,trl,math-verify,dev]'
	@touch $@ $(SERVICE)

# Laid over .venv, whose torch it shares. Without their dependencies, neither trainer asks for a GPU.
$(TRAINERS)/.installed: $(INSTALLED)
	$(PYTHON) -m venv $(TRAINERS)
	echo "import site; site.addsitedir('$$(echo $(abspath $(VENV))/lib/*/site-packages)')" \
		> $$(echo $(TRAINERS)/lib/*/site-packages)/manyways.pth
	$(TRAINERS)/bin/pip install --no-compile tensordict==0.10.0 hydra-core codetiming aiohttp torchdata \
		pylatexenc pyzmq msgspec wandb 'transformers<5.11' 'kernels<0.13'
	$(TRAINERS)/bin/pip install --no-compile --no-deps verl==0.9.1 TransferQueue==0.1.11 openrlhf==0.11.2
	touch $@

# Pins what the environment holds now. Dropping torch's +cpu or +cu suffix lets each machine pick its build.
constraints:
	echo '# The versions that the tests ran on. Written by `make constraints`.' > constraints.txt
	$(BIN)/pip list --format freeze --exclude-editable --exclude pip --exclude setuptools \
		| sed 's/+.*//' | grep -vE '^(nvidia|cuda|triton)' >> constraints.txt
