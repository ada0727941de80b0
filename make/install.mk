#   make install PREFIX=/usr/local   libraries, headers, the command, CMake and pkg-config files
#   make dist                        the same as a tarball in build/, which works wherever it lies
#   make wheel                       the Python package, in build/
#   make test-install                builds against a copy of the source, and installs the wheel

.PHONY: install dist wheel test-install

PREFIX ?= /usr/local

install: all
	cmake --install $(BUILD) --prefix "$(abspath $(PREFIX))"

dist: all
	name=hlorun-$$($(BUILD)/hlorun --version | cut -d' ' -f2)-linux-$$(uname -m) && \
	  cmake --install $(BUILD) --strip --prefix $(BUILD)/$$name && \
	  tar -C $(BUILD) --owner=0 --group=0 -czf $(BUILD)/$$name.tar.gz $$name && \
	  rm -r $(BUILD)/$$name && echo "Wrote $(BUILD)/$$name.tar.gz"

wheel:
	@tools/setup.sh build
	@tools/setup.sh python $(VENV) requirements.txt
	$(VENV)/bin/python -m pip wheel --no-deps --wheel-dir $(BUILD) .

test-install:
	@tools/setup.sh build
	@tools/setup.sh test
	@tools/setup.sh python $(VENV) requirements.txt
	$(VENV)/bin/python -m pytest tests/install/from_source.py
