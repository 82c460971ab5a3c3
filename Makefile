PYTHON ?= python3
CORES ?= all
BIN := $(CURDIR)/.venv/bin
INSTALLED := .venv/installed
export PATH := $(BIN):$(PATH)

.PHONY: run install test check-install bench remote pin

run: $(INSTALLED)
	"$(BIN)/snakemake" --cores $(CORES)

install: $(INSTALLED)

$(INSTALLED): requirements.txt pyproject.toml
	test -x .venv/bin/python || $(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --constraint requirements.txt --editable ".[dev]"
	touch $@

test: $(INSTALLED)
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/pytest --numprocesses 2 --dist loadgroup

# Slow: a wheel, a git URL, environment.yml and Slurm (docs/development.md).
check-install: $(INSTALLED)
	scripts/check-install.sh

bench: $(INSTALLED)
	.venv/bin/python benchmarks/run.py $(ONLY)

# Rebuilds the demo, and replaces the remote in this repository with its artefacts alone.
remote: $(INSTALLED)
	grep -q '^dataset: demo$$' params.yaml
	rm -rf data/*/demo dvc.lock demo-remote
	"$(BIN)/dvc" repro
	"$(BIN)/dvc" push --remote demo --no-run-cache
	test "$$(find demo-remote -type f -exec cat {} + | wc -c)" -lt 3000000

# Pins what .venv holds. Torch's CUDA libraries differ by platform, and torch pins them itself.
pin:
	{ echo "# The tested versions, used as pip constraints. Written by \`make pin\`."; \
	  .venv/bin/python -m pip list --format freeze --exclude-editable \
	  | grep -viE '^(nvidia-(cu|nccl|nv)|cuda-|triton|pip=)'; } > requirements.txt
