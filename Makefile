# Every target sets up what it needs: Python packages in .venv, and everything else under build/.

PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
PYTEST := $(BIN)/python -m pytest
NATIVE := $(shell find _core vendor -type f) meson.build pyproject.toml

.PHONY: demo test test-large lint bench conformance sanitize sanitize-threads fuzz test-s390x test-aarch64 jar \
	test-jvm dist clean

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# An editable install: Python changes take effect at once, and C or Cython changes rebuild it.
$(VENV)/has-nd64: $(NATIVE) | $(BIN)/python
	@echo "Building nd64, which takes a minute or two"
	$(PIP) $(if $(WERROR),--config-settings=setup-args=-Dwerror=true) --editable .
	@touch $@

# The packages of one of pyproject.toml's extras.
$(VENV)/has-extra-%: pyproject.toml | $(BIN)/python
	$(PIP) $$($(BIN)/python tools/requirements.py $*)
	@touch $@

$(VENV)/has-tools: pyproject.toml | $(BIN)/python
	$(PIP) $$($(BIN)/python tools/requirements.py --build) ninja build auditwheel patchelf ruff mypy \
		types-tqdm import-linter
	@touch $@

.PRECIOUS: $(VENV)/has-extra-%
TESTABLE := $(VENV)/has-nd64 $(VENV)/has-extra-test

demo: $(VENV)/has-nd64
	$(BIN)/nd64 demo

test: $(TESTABLE)
	$(PYTEST) $(ARGS)

test-large: $(TESTABLE)
	$(PYTEST) -m large $(ARGS)

lint: $(TESTABLE) $(VENV)/has-tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	! grep -rnE '^\s*(from|import) nd64' _core/binding
	$(BIN)/python tools/check_layers.py

bench: $(VENV)/has-nd64 $(VENV)/has-extra-bench
	$(BIN)/python benchmarks/run.py $(if $(QUICK),--quick) $(if $(FILTER),--filter '$(FILTER)') $(ARGS)

conformance: $(TESTABLE)
	@test -d "$(SUITE)/array-api/spec" || \
		{ echo "Set SUITE to a checkout of data-apis/array-api-tests, with its array-api submodule"; exit 2; }
	$(PIP) ndindex pytest-json-report
	cd "$(SUITE)" && ARRAY_API_TESTS_MODULE=nd64 ARRAY_API_TESTS_VERSION=2025.12 $(PYTEST) array_api_tests \
		--max-examples 50 --hypothesis-derandomize --hypothesis-disable-deadline $(ARGS)

sanitize: $(TESTABLE) $(VENV)/has-tools
	PATH="$(BIN):$$PATH" tools/sanitize address $(ARGS)

sanitize-threads: $(TESTABLE) $(VENV)/has-tools
	PATH="$(BIN):$$PATH" tools/sanitize thread $(ARGS)

fuzz: $(TESTABLE)
	$(PIP) atheris
	$(BIN)/python tests/fuzz/fuzz_readers.py
	$(BIN)/python tests/fuzz/fuzz_shapes.py

test-s390x test-aarch64: test-%: $(VENV)/has-tools
	PATH="$(BIN):$$PATH" tools/cross-test $* $(ARGS)

jar:
	$(MAKE) -C src/jvm jar

test-jvm: $(VENV)/has-nd64
	$(MAKE) -C src/jvm test PYTHON=$(BIN)/python

dist: $(VENV)/has-tools
	$(BIN)/python -m build --outdir build/dist
	PATH="$(BIN):$$PATH" auditwheel repair --wheel-dir dist build/dist/*.whl
	mv build/dist/*.tar.gz dist/
	rm -r build/dist

clean:
	rm -rf $(VENV) build dist src/nd64/*.so
