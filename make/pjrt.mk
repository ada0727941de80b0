#   make test-cuda          compile the workloads for an H100, which needs no GPU
#   make test-gpu           run them on an NVIDIA GPU, and time them beside JAX
#   make test-jax DIR=jax   JAX's own tests on hlorun's plugin; ONE_IN=10 runs a sample
#   make test-jax-workloads the workloads from JAX on that plugin, against XLA
#   make bench-pjrt         a call through the host beside JAX; PLUGIN=hlorun times our plugin

.PHONY: test-cuda test-gpu test-jax test-jax-workloads bench-pjrt cuda-setup

# Apart from the other, where JAX would find the plugin and look for a GPU in every test.
CUDA_VENV ?= build/venv-cuda
CUDA_CHECKS = $(CUDA_VENV)/bin/python -m pytest --build-dir=$(BUILD) tests/pjrt/cuda_checks.py
ONE_IN ?= 1
PLUGIN ?= xla-cpu

cuda-setup: all
	@tools/setup.sh python $(CUDA_VENV) requirements.txt

test-cuda: cuda-setup
	@tools/setup.sh python $(CUDA_VENV) tests/pjrt/requirements-cuda.txt
	$(CUDA_CHECKS) -k test_compile

test-gpu: cuda-setup
	@tools/setup.sh test
	@tools/setup.sh python $(CUDA_VENV) tests/pjrt/requirements-gpu.txt
	cmake --build $(BUILD) --parallel $(JOBS) --target host_test
	$(CUDA_CHECKS) -k test_run
	$(CUDA_VENV)/bin/python bench/pjrt.py $(BUILD)/hlorun --plugin cuda $(ONLY)

test-jax: all venv
	@test -d "$(DIR)/tests" || { echo "Name a checkout of JAX, as in: make test-jax DIR=../jax"; exit 2; }
	@tools/setup.sh python $(VENV) tests/pjrt/requirements-jax-tests.txt
	$(VENV)/bin/python tools/jax_tests.py $(BUILD)/libhlorun_pjrt.so $(DIR) --one-in $(ONE_IN) --jobs $(JOBS)

test-jax-workloads: all venv
	PJRT_NAMES_AND_LIBRARY_PATHS=hlorun:$(abspath $(BUILD))/libhlorun_pjrt.so JAX_PLATFORMS=hlorun,cpu \
	  $(VENV)/bin/python -m pytest tests/pjrt/jax_checks.py -k test_workloads

bench-pjrt: all venv
	$(VENV)/bin/python bench/pjrt.py $(BUILD)/hlorun $(ONLY) --plugin $(PLUGIN)
