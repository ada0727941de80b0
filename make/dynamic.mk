#   make conformance-dynamic DIR=...   run testdata/dynamic of a StableHLO checkout at two sizes,
#                                      on both engines, against XLA, whose results are kept

.PHONY: conformance-dynamic

conformance-dynamic: all conformance-files
	@tools/setup.sh python $(VENV) requirements.txt
	$(VENV)/bin/python tools/check_dynamic.py $(BUILD)/hlorun \
	  $(CONFORMANCE_DIR)/stablehlo/testdata/dynamic $(BUILD)/dynamic-results
