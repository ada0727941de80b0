#   make conformance DIR=...             the tests of a StableHLO checkout, on both engines
#   make conformance-dynamic DIR=...     its testdata/dynamic at two sizes, against XLA
#   make conformance-artifacts DIR=...   its sample artifacts, and its testdata serialized
#   make test-formats                    the workloads from every format, and again after convert

CONFORMANCE_ARCHIVE ?= ../shared/stablehlo-tests.tar.xz
CONFORMANCE_DIR = $(or $(DIR),$(BUILD)/stablehlo-tests)

.PHONY: conformance conformance-dynamic conformance-artifacts conformance-files test-formats

conformance: all conformance-files venv
	$(VENV)/bin/python tools/conformance/run.py $(BUILD)/hlorun $(CONFORMANCE_DIR)
	$(VENV)/bin/python tools/conformance/syntax.py $(BUILD)/libhlorun.so $(CONFORMANCE_DIR)

conformance-dynamic: all conformance-files venv
	$(VENV)/bin/python tools/check_dynamic.py $(BUILD)/hlorun \
	  $(CONFORMANCE_DIR)/stablehlo/testdata/dynamic $(BUILD)/dynamic-results

conformance-artifacts: all conformance-files venv
	$(VENV)/bin/python tools/conformance/artifacts.py $(BUILD)/hlorun $(CONFORMANCE_DIR)

test-formats: all venv
	$(VENV)/bin/python -m pytest --build-dir=$(BUILD) tests/formats/all_workloads.py

conformance-files:
	@if [ -z "$(DIR)" ] && [ ! -d $(CONFORMANCE_DIR) ]; then \
	  [ -f $(CONFORMANCE_ARCHIVE) ] || \
	    { echo "Name a StableHLO checkout: make conformance DIR=path/to/stablehlo" >&2; exit 2; }; \
	  mkdir -p $(BUILD) && tar -xf $(CONFORMANCE_ARCHIVE) -C $(BUILD); \
	fi
