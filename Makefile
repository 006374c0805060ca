PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed

export HF_HUB_DISABLE_TELEMETRY := 1
export PIP_DISABLE_PIP_VERSION_CHECK := 1

.PHONY: help install demo stack test lint test-wheel test-upgrade test-servers test-platforms test-models chaos simulate bench train generated constraints

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-15s %s\n", $$1, $$2 }' Makefile

install: $(INSTALLED) ## Install hebbflow and its development tools into .venv

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "hebbflow needs Python 3.11 or later")'
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python -c constraints.txt -e '.[dev]'
	touch $@

demo: install ## Watch two far-apart turns become linked
	@$(BIN)/hebbflow demo

stack: install ## Run Kafka (9092), Neo4j and hebbflow (8080) on loopback until Ctrl-C
	@exec $(BIN)/python -m infra.stack

test: lint ## Lint, then run the tests, those on real Kafka and Neo4j included
	$(BIN)/pytest -m 'not slow' -n 2 --dist loadgroup -o faulthandler_timeout=600 -o faulthandler_exit_on_timeout=true $(ARGS)

lint: install ## Run ruff, mypy and import-linter
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-wheel: install ## Install the wheel with unpinned dependencies, and from git, and use both
	$(BIN)/pytest -m slow tests/packaging

test-upgrade: install ## Migrate a deployment of the released code on real Kafka and Neo4j while it serves
	$(BIN)/pytest -m slow tests/compatibility

test-servers: install ## Wait on real servers: Kafka's compaction, expiring tokens, a schema registry, Prometheus's alerts
	$(BIN)/pytest -m slow tests/api/test_supervisor.py tests/operations/test_watched_stack.py \
		tests/streaming/test_erasure.py tests/streaming/test_processes.py \
		tests/streaming/test_secured.py tests/streaming/test_wire_formats.py \
		tests/explorer

HELM := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/hebbflow/helm
test-platforms: install ## Pack and test the TypeScript client, and check the Helm chart
	$(BIN)/uv pip install --quiet --python $(BIN)/python -c constraints.txt -e '.[chart]'
	command -v helm || test -x $(HELM)/bin/helm || micromamba create -y -q -p $(HELM) -c conda-forge kubernetes-helm
	PATH="$$PATH:$(HELM)/bin" $(BIN)/pytest -m slow tests/clients tests/kubernetes

test-models: install ## Test reflection and chat against real local language models
	$(BIN)/pytest -m slow -s tests/models

chaos: install ## Strike two workers and their servers with 54 faults under 20,000 events
	$(BIN)/pytest -m slow -s tests/streaming/test_chaos.py

simulate: install ## Strike simulated workers with 10,000 faults, each repeatable from its seed
	$(BIN)/pytest -m slow -s tests/simulation

bench: install ## Measure speed against commit 0a7983e and the bare parts; see docs/performance.md
	$(BIN)/python -m benchmarks.speed $(ARGS)

# Each step has a fixed seed. The ranker comes last, because its features depend on the others.
train: export PYTHONHASHSEED := 0
train: install ## Fit the readers and the aims, then the ranker on the labelled sets in SETS="FOLDER..."
	$(if $(strip $(SETS)),,$(error Name the ranker's labelled sets: make train SETS="FOLDER..."))
	$(BIN)/uv pip install --quiet --python $(BIN)/python -c constraints.txt -e '.[train]'
	$(BIN)/python -m training.reader multilingual
	$(BIN)/python -m training.reader static
	$(BIN)/python -m training.aim multilingual
	$(BIN)/python -m training.aim minilm
	$(BIN)/python -m training.ranker $(SETS)

generated: install ## Write the JSON Schemas and the reference pages again
	$(BIN)/python -m hebbflow_schemas.publishing
	$(BIN)/python -m infra.reference
	$(BIN)/python -m infra.grafana

constraints: install ## Pin the newest versions that pyproject.toml allows
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --upgrade --all-extras \
		--no-header --no-annotate pyproject.toml -o constraints.txt
