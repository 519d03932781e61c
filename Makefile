# Each target makes its own environment. The README gives the same steps for systems without make.
PYTHON ?= python3
BIN = bin
ifeq ($(OS),Windows_NT)
PYTHON = python
BIN = Scripts
endif

.PHONY: demo test lint benchmarks

demo: .venv/installed
	.venv/$(BIN)/python src/processor configs/cherokee.yaml demo

test: .venv-dev/installed
	.venv-dev/$(BIN)/python -m pytest -n auto

lint: .venv-dev/installed
	.venv-dev/$(BIN)/python -m ruff check .
	.venv-dev/$(BIN)/python -m ruff format --check .
	.venv-dev/$(BIN)/python -m mypy --strict src

benchmarks: .venv-benchmarks/installed .venv-adtl/installed
	.venv-benchmarks/$(BIN)/python benchmarks/main_job.py --rounds 5
	.venv-benchmarks/$(BIN)/python benchmarks/scaling.py --rounds 1
	.venv-benchmarks/$(BIN)/python benchmarks/readers.py
	.venv-adtl/$(BIN)/python benchmarks/features.py
	.venv-benchmarks/$(BIN)/python benchmarks/shapes.py --scale 5
	.venv-benchmarks/$(BIN)/python benchmarks/analysis.py --rounds 9
	.venv-benchmarks/$(BIN)/python benchmarks/reuse.py
	.venv-benchmarks/$(BIN)/python benchmarks/capped.py --rounds 1
	.venv-benchmarks/$(BIN)/python benchmarks/postgres.py

.venv/installed: requirements.txt
	$(PYTHON) -m venv .venv
	.venv/$(BIN)/python -m pip install --quiet -r requirements.txt
	.venv/$(BIN)/python -m compileall -q src
	echo done > $@

.PRECIOUS: .venv-%/installed
.venv-%/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv-$*
	.venv-$*/$(BIN)/python -m pip install --quiet --editable ".[$*]"
	.venv-$*/$(BIN)/python -m compileall -q src
	echo done > $@
