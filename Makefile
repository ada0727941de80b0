# A thin layer over CMake. Each target first installs what it lacks.
#
#   make         the libraries, the hlorun command and the example, in build/
#   make run     run an exported model from C
#   make test    all tests
#
# The files in make/ hold the benchmarks and the longer checks.

BUILD ?= build
VENV ?= build/venv
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=

MAKEFLAGS += --no-print-directory
.PHONY: all configure run test clean

all: configure
	cmake --build $(BUILD) --parallel $(JOBS) --target hlorun_product

configure:
	@tools/setup.sh build
	cmake -S . -B $(BUILD) $(CMAKE_FLAGS)

run: all
	$(BUILD)/spiral examples/spiral/spiral.mlir

test:
	@tools/setup.sh build
	@tools/setup.sh test
	@tools/setup.sh python $(VENV) requirements.txt
	@$(MAKE) configure
	cmake --build $(BUILD) --parallel $(JOBS)
	cd $(BUILD) && ctest --parallel $(JOBS) --output-on-failure
	$(VENV)/bin/python -m pytest --build-dir=$(BUILD)

clean:
	rm -rf $(BUILD)

-include $(wildcard make/*.mk)
