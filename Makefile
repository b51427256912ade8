PYTHON ?= python3
BIN := .venv/bin

PYTEST := -m pytest -n 2 --dist loadgroup
export OPENBLAS_NUM_THREADS := 1

.PHONY: run test validate wheels oldest newest lint bench docs

run: .venv/compiled
	$(BIN)/epigraph serve --demo $(ARGS)

test: .venv/dev
	$(BIN)/python $(PYTEST) -m "not slow" $(ARGS)

# The slow tests; then an installed wheel, at both ends of what pyproject.toml declares.
validate: .venv/bench wheels
	$(BIN)/python $(PYTEST) -m slow
	rm -rf .venv/wheel .venv/oldest .venv/newest
	$(BIN)/uv build --quiet --wheel --out-dir .venv/wheel
	$(MAKE) --jobs 2 --output-sync oldest newest

# Installing needs no compiler: every requirement has a wheel for each of these.
wheels: .venv/dev
	for platform in x86_64-manylinux_2_28 aarch64-manylinux_2_28 aarch64-apple-darwin; do \
		for version in 3.11 3.12 3.13; do \
			$(BIN)/uv pip compile --quiet requirements.txt --only-binary :all: \
				--python-platform $$platform --python-version $$version >/dev/null || exit; \
		done; \
	done

# Between them, these read every format and run every analysis with all its pages.
INSTALLED := -m pytest -m "not slow or installed" -p no:cacheprovider tests/attributes tests/python tests/web/test_share_links.py

oldest:
	$(BIN)/uv pip compile --quiet pyproject.toml --resolution lowest-direct --python-version 3.11 -o .venv/wheel/oldest.txt
	$(BIN)/uv venv --quiet --python 3.11 .venv/oldest
	$(BIN)/uv pip install --quiet --compile-bytecode --python .venv/oldest -r .venv/wheel/oldest.txt "$$(ls .venv/wheel/*.whl)[dev]"
	NUMBA_CACHE_DIR=$(CURDIR)/.venv/oldest/compiled .venv/oldest/bin/python $(INSTALLED) tests/analysis/stats

newest:
	$(BIN)/uv venv --quiet --python 3.13 .venv/newest
	$(BIN)/uv pip install --quiet --compile-bytecode --python .venv/newest -r requirements-dev.txt .venv/wheel/*.whl
	.venv/newest/bin/python $(INSTALLED) tests/stored

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/bench
	$(BIN)/python -m benchmarks $(ARGS)

docs: .venv/runtime
	$(BIN)/python -m docs.generate

FITS := -c 'import sys; "%d.%d" % sys.version_info[:2] in ("3.11", "3.12", "3.13") or sys.exit( \
	"EpiGRAPH needs Python 3.11, 3.12 or 3.13, and $(PYTHON) is %d.%d. Install one of those and name it, as in: make run PYTHON=python3.12" \
	% sys.version_info[:2])'

# An environment of a Python that does not fit is replaced.
.venv/runtime: requirements.txt pyproject.toml
	@$(BIN)/python $(FITS) 2>/dev/null || { $(PYTHON) $(FITS) && rm -rf .venv; }
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }
	$(BIN)/pip install --quiet --disable-pip-version-check -r requirements.txt
	$(BIN)/pip install --quiet --disable-pip-version-check --no-deps -e .
	$(BIN)/python -m compileall -q analysis attributes epigraph epigraph_web worker
	touch $@

.venv/compiled: .venv/runtime
	$(BIN)/epigraph compile
	touch $@

.venv/dev: .venv/runtime requirements-dev.txt
	$(BIN)/pip install --quiet --disable-pip-version-check -r requirements-dev.txt
	touch $@

# The peers get an environment of their own, since they want other versions of some libraries.
.venv/bench: .venv/dev
	test -x .venv/peers/bin/python || $(BIN)/uv venv --quiet --python 3.12 .venv/peers
	$(BIN)/uv pip install --quiet --compile-bytecode --python .venv/peers bioframe 'deeptools>=4' pandas
	touch $@
