PYTHON ?= python3
CORES ?= all
BIN := $(CURDIR)/.venv/bin
INSTALLED := .venv/installed
WITH_TOOLS := .venv/installed-dev
INSTALL := .venv/bin/python -m pip install --quiet --constraint requirements.txt --editable
PYTEST := .venv/bin/pytest --numprocesses 2 --dist loadgroup
IS_NEW_ENOUGH := import sys; sys.exit(sys.version_info < (3, 11))
export PATH := $(BIN):$(PATH)

.PHONY: run install environment test test-slow check-gpu check-install check-wheels bench remote tuned pin

# DVC records the results, so that `dvc pull` and `dvc metrics diff` know of them.
run: $(INSTALLED)
	"$(BIN)/snakemake" --cores $(CORES)
	"$(BIN)/dvc" repro --quiet

install: $(WITH_TOOLS)

# One that an older Python has made is replaced.
environment:
	@if ! .venv/bin/python -c '$(IS_NEW_ENOUGH)' 2>/dev/null; then \
	  $(PYTHON) -c '$(IS_NEW_ENOUGH)' || { \
	    echo "privlens needs Python 3.11 or later. Install it, and name it as in: make PYTHON=python3.12" >&2; \
	    exit 1; }; \
	  $(PYTHON) -m venv --clear .venv; \
	fi

$(INSTALLED): requirements.txt pyproject.toml
	@$(MAKE) --no-print-directory environment
	$(INSTALL) .
	touch $@

$(WITH_TOOLS): requirements.txt pyproject.toml
	@$(MAKE) --no-print-directory environment
	$(INSTALL) ".[dev]"
	touch $(INSTALLED) $@

test: $(WITH_TOOLS)
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/lint-imports
	.venv/bin/mypy
	$(PYTEST) -m "not slow"

test-slow: $(WITH_TOOLS)
	$(PYTEST) -m slow

check-gpu: $(INSTALLED)
	.venv/bin/python benchmarks/check_gpu.py

# Slow: a wheel, a git URL, environment.yml and Slurm (docs/development.md).
check-install: $(WITH_TOOLS)
	scripts/check-install.sh

# Do the pins resolve to wheels on every supported system?
check-wheels: $(WITH_TOOLS)
	scripts/check-wheels.sh

bench: $(WITH_TOOLS)
	.venv/bin/python benchmarks/run.py $(ONLY)

# Brings the demo up to date, and replaces the remote in this repository with its artefacts alone.
remote: $(INSTALLED)
	grep -q '^dataset: demo$$' params.yaml
	git diff --quiet HEAD params.yaml
	rm -rf dvc.lock demo-remote reports/demo data/kept data/recipes data/*/demo
	$(MAKE) run
	"$(BIN)/dvc" push --remote demo --no-run-cache
	git add --force --all demo-remote  # git ignores it, so that no push of other results lands in git
	test "$$(find demo-remote -type f -exec cat {} + | wc -c)" -lt 6000000

# Records that the tuned networks still equal the plain ones (docs/development.md).
tuned: $(INSTALLED)
	.venv/bin/python scripts/tuned.py

# Pins what .venv holds. Torch's CUDA libraries differ by platform, and torch pins them itself.
pin:
	{ echo "# The tested versions, used as pip constraints. Written by \`make pin\`."; \
	  .venv/bin/python -m pip list --format freeze --exclude-editable \
	  | grep -viE '^(nvidia-(cu|nccl|nv)|cuda-|triton|pip=)'; } > requirements.txt
