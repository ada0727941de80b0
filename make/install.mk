#   make install PREFIX=/usr/local   libraries, headers, the command, CMake and pkg-config files
#   make dist                        the same as a tarball in build/, which works wherever it lies
#   make wheel                       the Python package, in build/
#   make test-install                builds against a copy of the source, and installs the wheel

.PHONY: install dist wheel test-install

PREFIX ?= /usr/local
# There the loader finds a new library only once its cache is renewed.
IS_SYSTEM_PREFIX = $(filter /usr /usr/local,$(DESTDIR)$(abspath $(PREFIX)))

install: all
	cmake --install $(BUILD) --prefix "$(abspath $(PREFIX))"
	@if [ -n "$(IS_SYSTEM_PREFIX)" ] && [ "$$(id -u)" = 0 ]; then /sbin/ldconfig; fi

dist: all
	name=hlorun-$$($(BUILD)/hlorun --version | cut -d' ' -f2)-linux-$$(uname -m) && \
	  cmake --install $(BUILD) --strip --prefix $(BUILD)/$$name && \
	  find $(BUILD)/$$name -name '*.a' -exec strip --strip-debug {} + && \
	  tar -C $(BUILD) --owner=0 --group=0 -czf $(BUILD)/$$name.tar.gz $$name && \
	  rm -r $(BUILD)/$$name && echo "Wrote $(BUILD)/$$name.tar.gz"

wheel: venv
	@tools/setup.sh build
	@tools/setup.sh python-headers
	$(VENV)/bin/python -m pip wheel --no-deps --wheel-dir $(BUILD) .

test-install: venv
	@tools/setup.sh build
	@tools/setup.sh test
	$(VENV)/bin/python -m pytest tests/install/from_source.py
