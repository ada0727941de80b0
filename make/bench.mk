# Each takes ONLY="policy conv*" to pick programs.
#
#   make bench              the workloads, beside XLA, ONNX Runtime, IREE and the machine's ceilings
#   make bench-sweep        single ops and model pieces over shapes, layouts and types, beside XLA
#   make bench-linalg       factorizations, solves, FFT and random bits, beside XLA
#   make bench-frameworks   programs from Flax, Optax, NumPyro, Diffrax and MJX, beside XLA
#   make bench-python       a call through the Python package, beside JAX
#   make bench-scaling      compile time at 10,000 and 100,000 ops

.PHONY: bench bench-sweep bench-linalg bench-frameworks bench-python bench-scaling bench-setup

BENCH_FLAGS ?=
COMPARE = set -f; $(VENV)/bin/python bench/compare.py $(BUILD)/hlorun $(ONLY)

bench-setup: all
	@tools/setup.sh python $(VENV) requirements.txt

bench: bench-setup
	@tools/setup.sh python $(VENV) bench/requirements.txt
	$(COMPARE) $(BENCH_FLAGS)

bench-sweep: bench-setup
	$(COMPARE) --suite sweep --brief --time 0.05 $(BENCH_FLAGS)

bench-linalg: bench-setup
	$(COMPARE) --suite linalg --brief --time 0.05 $(BENCH_FLAGS)

bench-frameworks: bench-setup
	@tools/setup.sh python $(VENV) bench/requirements-frameworks.txt
	$(COMPARE) --suite frameworks --brief $(BENCH_FLAGS)

bench-scaling: bench-setup
	$(VENV)/bin/python bench/scaling.py $(BUILD)/hlorun

bench-python: bench-setup
	cmake --build $(BUILD) --target hlorun_python
	$(VENV)/bin/python bench/python_call.py $(BUILD)
