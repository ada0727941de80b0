#   make test-frameworks      programs from Flax, Optax, NumPyro, Diffrax and MJX match JAX
#   make framework-fixtures   renew the few of them that `make test` runs

FRAMEWORKS_VENV ?= build/venv-frameworks
FRAMEWORK_CASES ?= $(BUILD)/frameworks
FRAMEWORK_FIXTURES = diffrax_stiff flax_lstm mjx_rollout numpyro_gp optax_lbfgs

.PHONY: framework-cases test-frameworks framework-fixtures

framework-cases:
	@tools/setup.sh python $(FRAMEWORKS_VENV) bench/requirements-frameworks.txt
	$(FRAMEWORKS_VENV)/bin/python bench/frameworks.py $(FRAMEWORK_CASES)

test-frameworks: all framework-cases
	FRAMEWORK_CASES=$(FRAMEWORK_CASES) $(FRAMEWORKS_VENV)/bin/python -m pytest \
	  --build-dir=$(BUILD) tests/frameworks

framework-fixtures: framework-cases
	tar -cJf tests/frameworks/fixtures.tar.xz --sort=name --mtime=@0 --owner=0 --group=0 \
	  -C $(FRAMEWORK_CASES) $(FRAMEWORK_FIXTURES)
