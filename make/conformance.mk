#   make conformance DIR=...   run the tests of a StableHLO checkout on both engines

CONFORMANCE_ARCHIVE ?= ../shared/stablehlo-tests.tar.xz
CONFORMANCE_DIR = $(or $(DIR),$(BUILD)/stablehlo-tests)

.PHONY: conformance conformance-files

conformance: all conformance-files
	@tools/setup.sh python $(VENV) requirements.txt
	$(VENV)/bin/python tools/conformance/run.py $(BUILD)/hlorun $(CONFORMANCE_DIR)
	$(VENV)/bin/python tools/conformance/syntax.py $(BUILD)/libhlorun.so $(CONFORMANCE_DIR)

conformance-files:
	@if [ -z "$(DIR)" ] && [ ! -d $(CONFORMANCE_DIR) ]; then \
	  [ -f $(CONFORMANCE_ARCHIVE) ] || \
	    { echo "Name a StableHLO checkout: make conformance DIR=path/to/stablehlo" >&2; exit 2; }; \
	  mkdir -p $(BUILD) && tar -xf $(CONFORMANCE_ARCHIVE) -C $(BUILD); \
	fi
