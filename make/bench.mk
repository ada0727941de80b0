#   make bench              the workloads, beside XLA, ONNX Runtime, IREE and the machine's ceilings
#   make bench-sweep        single ops and model pieces over shapes, layouts and types, beside XLA
#   make bench-idioms       everyday functions of jax.numpy, beside XLA
#   make bench-types        complex numbers and narrow types, beside XLA
#   make bench-linalg       factorizations, solves, FFT and random bits, beside XLA
#   make bench-frameworks   programs from Flax, Optax, NumPyro, Diffrax and MJX, beside XLA
#                           (these take ONLY="policy conv*" to pick programs)
#   make bench-python       a call through the Python package, beside JAX
#   make bench-shapes       cache hits, and first calls beside XLA's compile time
#   make bench-builder      a ten-op program from an empty builder to its results
#   make bench-loading      time and memory to load 200 MB of constants
#   make bench-scaling      compile time at 10,000 and 100,000 ops
#   make bench-growth       ten times the arguments, functions and constants

SWEEPS = bench-sweep bench-idioms bench-types bench-linalg

.PHONY: bench $(SWEEPS) bench-frameworks bench-python bench-shapes bench-builder \
  bench-loading bench-scaling bench-growth

BENCH_FLAGS ?=
COMPARE = set -f; $(VENV)/bin/python bench/compare.py $(BUILD)/hlorun $(ONLY)

bench: all venv
	@tools/setup.sh python $(VENV) bench/requirements.txt
	$(COMPARE) $(BENCH_FLAGS)

$(SWEEPS): bench-%: all venv
	$(COMPARE) --suite $* --brief --time 0.05 $(BENCH_FLAGS)

bench-frameworks: all venv
	@tools/setup.sh python $(VENV) bench/requirements-frameworks.txt
	$(COMPARE) --suite frameworks --brief $(BENCH_FLAGS)

bench-scaling: all venv
	$(VENV)/bin/python bench/scaling.py $(BUILD)/hlorun

bench-python: python-package venv
	$(VENV)/bin/python bench/python_call.py $(BUILD)

bench-shapes: configure venv
	cmake --build $(BUILD) --parallel $(JOBS) --target shapes_timer
	$(VENV)/bin/python bench/shapes.py $(BUILD)/shapes_timer

bench-builder: configure venv
	cmake --build $(BUILD) --parallel $(JOBS) --target builder_timer
	$(VENV)/bin/python bench/building.py $(BUILD)/builder_timer

bench-loading: all venv
	$(VENV)/bin/python bench/loading.py $(BUILD)/hlorun

bench-growth: all venv
	$(VENV)/bin/python bench/growth.py $(BUILD)/hlorun
