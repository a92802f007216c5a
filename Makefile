ANALYSIS ?= gw250114-hl
PYTHON ?= python3

# An active conda environment that has ringspec (see environment.yml) serves in place of .venv.
ifneq ($(and $(CONDA_PREFIX),$(wildcard $(CONDA_PREFIX)/bin/ringspec)),)
BIN := $(CONDA_PREFIX)/bin
needs =
else
BIN := .venv/bin
needs = $(addprefix .venv/.has-,$(1))
endif

# Users' words reach the shell through the environment, so that quotes in them stay text.
export ANALYSIS BESIDE CONDITIONING SET PARAMETER
OPTIONS = $${CONDITIONING:+--set "conditioning.method=$$CONDITIONING"} $${SET:+--set "$$SET"} \
	$${PARAMETER:+-p "$$PARAMETER"}
FOR_ANALYSIS = core $(if $(filter gw150914-paper engine=pyring,$(ANALYSIS) $(PARAMETER)),pyring)
RUN_PYTEST = "$(BIN)/python" -m pytest --nbval --nbval-current-env -n auto --dist loadscope $(PYTEST)
PAPER_NOTEBOOKS = $(wildcard notebooks/0?_*.ipynb notebooks/10_*.ipynb)
OTHER_NOTEBOOKS = $(filter-out $(PAPER_NOTEBOOKS),$(wildcard notebooks/*.ipynb))

.PHONY: help figures extras data all-data test test-all lint lab html bench accuracy pyring catalogue prior baseline lock

help: ## list these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "make %-9s %s\n", $$1, $$2}' Makefile
	@echo "options: ANALYSIS=name-or-file CONDITIONING=pyring SET='key=value' PARAMETER='name=value'"

figures: $(call needs,$(FOR_ANALYSIS)) ## the paper's 11 figures and 5 tables, and the scorecard
	@"$(BIN)/ringspec" reproduce "$$ANALYSIS" $(OPTIONS)

extras: $(call needs,core pyring) ## notebooks 11 to 18 and 20: validation, your own theory, and beyond the paper
	@"$(BIN)/ringspec" reproduce "$$ANALYSIS" --extras $(OPTIONS)

data: $(call needs,$(FOR_ANALYSIS)) ## download the strain
	@"$(BIN)/ringspec" fetch "$$ANALYSIS"

all-data: $(call needs,core) ## download every event that the notebooks and tests use
	@for name in gw250114-h1 gw250114 gw150914 gw170104 gw170729 gw170809 gw170823 gw190521 gw200311 gw231123; do "$(BIN)/ringspec" fetch $$name || exit; done

test: $(call needs,core test) ## the unit tests, and notebooks 00 to 10 against their stored outputs
	$(RUN_PYTEST) tests/unit $(PAPER_NOTEBOOKS)

test-all: test $(call needs,core pyring test integration html) ## `make test`, then the integration tests and the other notebooks
	$(RUN_PYTEST) tests/integration $(OTHER_NOTEBOOKS)

lint: $(call needs,core lint) ## ruff, mypy, and the direction of the package's imports
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports" --no-cache

lab: $(call needs,core lab) ## open the notebooks in JupyterLab
	PATH="$(abspath $(BIN)):$$PATH" jupyter lab notebooks $(LAB)

html: $(call needs,core html) ## the notebooks and the manual as a static site, in build/html
	"$(BIN)/python" -m sphinx -q -W -c docs . build/html -d build/doctrees
	@echo "Open build/html/index.html"

bench: $(call needs,core $(if $(PEERS),pyring)) $(if $(PEERS),build/ringdown/.done) ## timings; PEERS=1 adds pyRing and ringdown (30 minutes)
	TQDM_DISABLE=1 "$(BIN)/python" benchmarks/run.py $${BESIDE:+"$$BESIDE"}
	$(if $(PEERS),"$(BIN)/python" benchmarks/peers.py build/ringdown/bin/python)
	$(if $(PEERS),"$(BIN)/python" benchmarks/overtone_peer.py build/ringdown/bin/python)
	$(if $(PEERS),"$(BIN)/python" benchmarks/teobpm.py)

pyring: $(call needs,core pyring) ## install pyRing, which compiles for a minute or two

accuracy: $(call needs,core) ## the campaigns on simulated mergers (an hour)
	for name in start_times mergers catalogues peaks couplings added_modes; do TQDM_DISABLE=1 "$(BIN)/python" benchmarks/$$name.py || exit; done

catalogue: $(call needs,core) ## remake the shipped events' spectra from their strain
	TQDM_DISABLE=1 "$(BIN)/python" tools/catalogue.py

prior: $(call needs,core) ## learn the merger model's prior again from simulations (10 minutes)
	"$(BIN)/python" tools/learn_prior.py

baseline: $(call needs,core pyring) ## after a change: remake the shipped spectra, .ipynb files and figures
	"$(BIN)/python" tools/baseline.py

lock: $(call needs,core) ## remake requirements.lock from pyproject.toml
	"$(BIN)/python" -m pip install -q uv
	"$(BIN)/uv" pip compile -q pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate -o requirements.lock

.venv/.has-core: pyproject.toml requirements.lock
	@echo "Setting up .venv; this happens once."
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: set PYTHON=")'
	@$(PYTHON) -m venv .venv
	@.venv/bin/python -m pip install -q -c requirements.lock -e .
	@touch $@

.venv/.has-%: .venv/.has-core
	@echo "Adding the $* packages to .venv; this happens once."
	@.venv/bin/python -m pip install -q -c requirements.lock -e ".[$*]"
	@touch $@

build/ringdown/.done:
	$(PYTHON) -m venv build/ringdown
	build/ringdown/bin/python -m pip install -q ringdown==1.1.0
	@touch $@
