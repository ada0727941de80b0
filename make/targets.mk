#   make test-aot         the workloads, random programs and the conformance set, as generated C
#   make bench-aot        generated C beside the JIT; ONLY="policy matmul" picks workloads
#   make test-arm         the unit tests and the conformance set on AArch64, under qemu
#   make test-arm-quick   a part of that, and the example of C output on 32-bit ARM

ARM_BUILD = $(BUILD)/arm
ARM_PACKAGES = $(abspath $(BUILD))/arm-packages
ARM_QUICK_TESTS = aarch64_encode_test random_kernel_test backend_test random_graph_test edge_cases_test
CONFORMANCE_OF_NATIVE = $(VENV)/bin/python tools/conformance/run.py --engine native

.PHONY: via-c test-aot bench-aot configure-arm test-arm test-arm-quick

via-c: all venv
	@tools/setup.sh test
	cmake --build $(BUILD) --parallel $(JOBS) --target hlorun_via_c

bench-aot: via-c
	$(VENV)/bin/python bench/aot.py $(BUILD) $(ONLY) $(BENCH_FLAGS)

test-aot: via-c conformance-files
	cmake --build $(BUILD) --parallel $(JOBS) --target c_kernel_test random_graph_test edge_cases_test
	for cc in "gcc -O2" "clang -O2"; do \
	  export HLORUN_TEST_CC="$$cc"; \
	  KERNEL_SEEDS=0,100 $(BUILD)/c_kernel_test && \
	  HLORUN_RANDOM_COUNT=100 $(BUILD)/random_graph_test 'generated*' && \
	  $(BUILD)/edge_cases_test --as-c && \
	  $(VENV)/bin/python bench/aot.py $(BUILD) --cc "$$cc -march=native" --rounds 1 --time 0.01 || exit 1; \
	done
	HLORUN_TEST_TARGET=$(or $(TARGET),simd128) $(CONFORMANCE_OF_NATIVE) $(BUILD)/hlorun_via_c $(CONFORMANCE_DIR)

configure-arm:
	@tools/setup.sh build
	@tools/setup.sh cross $(ARM_PACKAGES)
	cmake -S . -B $(ARM_BUILD) -DCMAKE_TOOLCHAIN_FILE=cmake/aarch64-linux-gnu.cmake \
	  -DHLORUN_ARM_PACKAGES=$(ARM_PACKAGES) -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS_DEBUG=-O1 $(CMAKE_FLAGS)

test-arm: configure-arm conformance-files venv
	cmake --build $(ARM_BUILD) --parallel $(JOBS)
	cd $(ARM_BUILD) && HLORUN_TEST_CC="aarch64-linux-gnu-gcc -O1" ctest --parallel $(JOBS) --output-on-failure
	$(CONFORMANCE_OF_NATIVE) $(ARM_BUILD)/emulated-hlorun $(CONFORMANCE_DIR)

test-arm-quick: configure-arm all venv
	cmake --build $(ARM_BUILD) --parallel $(JOBS) --target $(ARM_QUICK_TESTS)
	cd $(ARM_BUILD) && HLORUN_TEST_CC="aarch64-linux-gnu-gcc -O1" HLORUN_RANDOM_COUNT=16 \
	  ctest --parallel $(JOBS) --output-on-failure -R "^($$(echo $(ARM_QUICK_TESTS) | tr ' ' '|'))$$"
	$(VENV)/bin/python -m pytest --build-dir=$(BUILD) tests/c -k arm
