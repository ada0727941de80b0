#   make test-formats                    the workloads from every format, and again after convert
#   make conformance-artifacts DIR=...   StableHLO's sample artifacts, and its testdata serialized
#   make bench-loading                   time and memory to load 200 MB of constants

.PHONY: test-formats conformance-artifacts bench-loading

test-formats: all
	@tools/setup.sh python $(VENV) requirements.txt
	$(VENV)/bin/python -m pytest --build-dir=$(BUILD) tests/formats/all_workloads.py

conformance-artifacts: all conformance-files
	@tools/setup.sh python $(VENV) requirements.txt
	$(VENV)/bin/python tools/conformance/artifacts.py $(BUILD)/hlorun $(CONFORMANCE_DIR)

bench-loading: bench-setup
	$(VENV)/bin/python bench/loading.py $(BUILD)/hlorun
