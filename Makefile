# A thin layer over CMake. Each target first installs what it lacks.
#
#   make         the libraries, the hlorun command and the examples, in build/
#   make run     run an exported model from C
#   make adamw   export AdamW with symbolic sizes, and run it from C
#   make test    the tests; the longer checks are below
#   make help    this list
#   make clean   remove build/

BUILD ?= build
VENV ?= build/venv
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=

MAKEFLAGS += --no-print-directory
# CMake builds in parallel by itself, and two installers cannot run at once.
.NOTPARALLEL:
.PHONY: all configure venv python-package run adamw test help clean

all: configure
	cmake --build $(BUILD) --parallel $(JOBS) --target hlorun_product

configure:
	@tools/setup.sh build
	cmake -S . -B $(BUILD) $(CMAKE_FLAGS)

venv:
	@tools/setup.sh python $(VENV) requirements.txt

# In $(BUILD)/python. CMake defines it only if it finds Python's headers.
python-package: all
	@tools/setup.sh python-headers
	@$(MAKE) configure
	cmake --build $(BUILD) --parallel $(JOBS) --target hlorun_python

run: all
	$(BUILD)/spiral examples/spiral/spiral.mlir

adamw: all venv
	$(VENV)/bin/python examples/adamw/export.py $(BUILD)/adamw-data
	$(BUILD)/adamw $(BUILD)/adamw-data

test: venv
	@tools/setup.sh build
	@tools/setup.sh test
	@$(MAKE) configure
	cmake --build $(BUILD) --parallel $(JOBS)
	cd $(BUILD) && ctest --parallel $(JOBS) --output-on-failure
	$(VENV)/bin/python -m pytest --build-dir=$(BUILD)

help:
	@for file in $(MAKEFILE_LIST); do sed -e '/^$$/q' -e 's/^# \?//' $$file; done

clean:
	rm -rf $(BUILD)

-include $(wildcard make/*.mk)
