WINDOWS := $(filter Windows_NT,$(OS))
PYTHON ?= $(if $(WINDOWS),python,python3)
SCRIPTS := $(if $(WINDOWS),Scripts,bin)
VENV ?= .venv
BIN := $(VENV)/$(SCRIPTS)
FLOORS := $(VENV)-floors
EXTRAS := arviz dask notebook numpyro pymc surrogates
# The workers fill the cores, so thread pools in BLAS and XLA would only contend.
PYTEST := OPENBLAS_NUM_THREADS=1 NPROC=1 $(BIN)/pytest --numprocesses 2 --dist loadfile
BENCHMARKS ?= sketch slices notebook classroom room heavy_visitor against_release against_nuts subjects scaling waiting large_tables reading samplers shortcuts simulators budgets calibration numpy_simulators against_pyabc against_elfi accuracy tables elicitation planning next_question smoothness real_data learning_curve nist many_formulas

.PHONY: run test test-long test-floors lint benchmark lock config

run: $(VENV)/.ready
	$(BIN)/priorpad serve $(ARGS)

test: $(VENV)/.ready-dev
	$(PYTEST) -m "not long" $(ARGS)

test-long: $(VENV)/.ready-dev
	$(PYTEST) -m long $(ARGS)

# With the oldest release of each library that pyproject.toml allows.
test-floors: $(FLOORS)/.ready
	OPENBLAS_NUM_THREADS=1 NPROC=1 $(FLOORS)/$(SCRIPTS)/pytest $(or $(ARGS),tests/floors.py)

lint: $(VENV)/.ready-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(VENV)/.ready-dev
	status=0; for name in $(BENCHMARKS); do $(BIN)/python -m benchmarks.$$name || status=1; done; exit $$status

# Copies, as a clone on Windows has no symbolic links.
config:
	cp streamlit_config.toml .streamlit/config.toml
	cp streamlit_config.toml dashboard/.streamlit/config.toml

# One lock for every supported Python. The project itself goes last.
lock: $(VENV)/.ready-dev
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--no-emit-package priorpad pyproject.toml -o requirements.txt
	echo "-e ." >> requirements.txt

$(VENV)/.ready: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "priorpad needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	@$(PYTHON) -c 'import platform, sys; sys.exit((sys.platform, platform.machine()) == ("darwin", "x86_64") and "JAX has no build for Intel Macs. On Apple silicon, use an arm64 Python.")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet -r requirements.txt
	touch $@

$(VENV)/.ready-dev: $(VENV)/.ready
	$(BIN)/python -m pip install --quiet -r requirements.txt -e ".[dev]"
	touch $@

$(FLOORS)/.ready: $(VENV)/.ready-dev
	$(BIN)/uv venv --quiet --clear --python $(VENV) $(FLOORS)
	$(BIN)/uv pip install --quiet --python $(FLOORS) --resolution lowest-direct \
		-r pyproject.toml $(EXTRAS:%=--extra %)
	$(BIN)/uv pip install --quiet --python $(FLOORS) -e . pytest hypothesis odfpy playwright xlwt
	touch $@
