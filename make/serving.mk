#   make adamw          export AdamW with symbolic sizes, and run it from C
#   make bench-shapes   time cache hits, and first calls beside XLA's compile time

.PHONY: adamw bench-shapes

adamw: all
	@tools/setup.sh python $(VENV) requirements.txt
	$(VENV)/bin/python examples/adamw/export.py $(BUILD)/adamw-data
	$(BUILD)/adamw $(BUILD)/adamw-data

bench-shapes: configure
	@tools/setup.sh python $(VENV) requirements.txt
	cmake --build $(BUILD) --parallel $(JOBS) --target shapes_timer
	$(VENV)/bin/python bench/shapes.py $(BUILD)/shapes_timer
