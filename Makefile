# Every target sets up what it needs: Python packages in .venv, and everything else under build/.

PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
PYTEST := $(BIN)/python -m pytest
BUILD := $(abspath $(VENV))/build
NATIVE := $(shell find _core vendor -type f) meson.build meson.options pyproject.toml
export PATH := $(BIN):$(PATH)

.PHONY: demo test test-large lint bench bench-jobs conformance sanitize sanitize-threads fuzz test-clang test-python3.14 \
	test-s390x test-aarch64 jar test-jvm dist clean

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/has-builder: pyproject.toml | $(BIN)/python
	@echo "Installing the build tools"
	@$(PIP) --no-compile $$($(BIN)/python tools/requirements.py --build) ninja
	@touch $@

# Installing packs a whole wheel, which is worth its ten seconds only when the package's metadata has changed.
INSTALL = $(PIP) --no-build-isolation --config-settings=build-dir=$(BUILD) --editable .
REPLACE_BINARIES = cp --remove-destination $(BUILD)/_core/*.so $(BUILD)/vendor/*.so src/nd64

# An editable install: Python changes take effect at once, and C or Cython changes rebuild what they touch.
# The demo does not wait for the kernels of other CPUs, which the tests need.
$(VENV)/has-all-kernels $(VENV)/has-native-kernels: $(VENV)/has-%-kernels: $(NATIVE) $(VENV)/has-builder
	@echo "Building nd64, which takes a few minutes the first time"
	@$(BIN)/meson setup --reconfigure $(BUILD) -Dkernels=$* -Dwerror=$(if $(WERROR),true,false) >$(VENV)/setup.log || \
		{ cat $(VENV)/setup.log; exit 1; }
	@$(BIN)/ninja -C $(BUILD)
	@$(if $(filter pyproject.toml meson.build,$?),$(INSTALL),$(REPLACE_BINARIES))
	@touch $@ $(VENV)/has-native-kernels

# The packages of one of pyproject.toml's extras.
$(VENV)/has-extra-%: pyproject.toml | $(BIN)/python
	$(PIP) $$($(BIN)/python tools/requirements.py $*)
	@touch $@

$(VENV)/has-tools: $(VENV)/has-builder
	$(PIP) build auditwheel patchelf ruff mypy types-tqdm import-linter
	@touch $@

.PRECIOUS: $(VENV)/has-extra-%
TESTABLE := $(VENV)/has-all-kernels $(VENV)/has-extra-test

demo: $(VENV)/has-native-kernels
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

bench: $(VENV)/has-all-kernels $(VENV)/has-extra-bench
	$(BIN)/python benchmarks/run.py $(if $(QUICK),--quick) $(if $(FILTER),--filter '$(FILTER)') $(ARGS)

bench-jobs: $(VENV)/has-all-kernels $(VENV)/has-extra-bench
	$(BIN)/python benchmarks/run_jobs.py $(if $(QUICK),--quick) $(if $(FILTER),--filter '$(FILTER)') $(ARGS)

conformance: $(TESTABLE)
	@test -d "$(SUITE)/array-api/spec" || \
		{ echo "Set SUITE to a checkout of data-apis/array-api-tests, with its array-api submodule"; exit 2; }
	$(PIP) ndindex pytest-json-report
	cd "$(SUITE)" && ARRAY_API_TESTS_MODULE=nd64 ARRAY_API_TESTS_VERSION=2025.12 $(PYTEST) array_api_tests \
		--max-examples 50 --hypothesis-derandomize --hypothesis-disable-deadline $(ARGS)

sanitize: $(TESTABLE)
	tools/sanitize address $(ARGS)

sanitize-threads: $(TESTABLE)
	tools/sanitize thread $(ARGS)

fuzz: $(TESTABLE)
	$(PIP) atheris
	$(BIN)/python tests/fuzz/fuzz_readers.py
	$(BIN)/python tests/fuzz/fuzz_shapes.py

test-clang: $(TESTABLE)
	CC=clang meson setup --reconfigure build/clang/meson -Dwerror=true -Dpython.platlibdir=$(abspath build/clang/site)
	rm -rf build/clang/site
	meson install -C build/clang/meson --quiet
	PYTHONPATH=$(abspath build/clang/site) $(PYTEST) $(ARGS)

build/python3.14:
	micromamba create --yes --quiet --prefix $(abspath $@) --channel conda-forge python=3.14

test-python3.14: | build/python3.14
	$(MAKE) test PYTHON=build/python3.14/bin/python VENV=build/venv3.14

test-s390x test-aarch64: test-%: $(VENV)/has-builder
	tools/cross-test $* $(ARGS)

jar:
	$(MAKE) -C src/jvm jar

test-jvm: $(VENV)/has-all-kernels
	$(MAKE) -C src/jvm test PYTHON=$(BIN)/python

dist: $(VENV)/has-tools
	$(BIN)/python -m build --outdir build/dist
	auditwheel repair --wheel-dir dist build/dist/*.whl
	mv build/dist/*.tar.gz dist/
	rm -r build/dist

clean:
	rm -rf $(VENV) build dist src/nd64/*.so
