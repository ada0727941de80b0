#   make bench-builder   time a ten-op program from an empty builder to its results

.PHONY: bench-builder

bench-builder: configure
	@tools/setup.sh python $(VENV) requirements.txt
	cmake --build $(BUILD) --parallel $(JOBS) --target builder_timer
	$(VENV)/bin/python bench/building.py $(BUILD)/builder_timer
