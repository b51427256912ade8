PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint bench docs

run: .venv/runtime
	$(BIN)/epigraph serve --demo $(ARGS)

test: .venv/dev
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadgroup $(ARGS)

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/bench
	$(BIN)/python -m benchmarks $(ARGS)

docs: .venv/runtime
	$(BIN)/python -m docs.generate

.venv/runtime: requirements.txt pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -r requirements.txt
	$(BIN)/pip install --quiet --disable-pip-version-check --no-deps -e .
	$(BIN)/python -m compileall -q analysis attributes epigraph_web worker
	touch $@

.venv/dev: .venv/runtime requirements-dev.txt
	$(BIN)/pip install --quiet --disable-pip-version-check -r requirements-dev.txt
	touch $@

# The peers get an environment of their own, since they want other versions of some libraries.
.venv/bench: .venv/dev
	test -x .venv/peers/bin/pip || $(PYTHON) -m venv .venv/peers
	.venv/peers/bin/pip install --quiet --disable-pip-version-check bioframe deeptools pandas
	touch $@
