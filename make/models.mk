#   make models            export GPT-2, ResNet-18, MiniLM and a Keras model to build/models
#   make test-exports      every route of hlorun.export, and those models from C, match their
#                          frameworks; `make test-frameworks` includes it
#   make bench-models      the first three beside PyTorch or ONNX Runtime, and XLA
#   make export-fixtures   renew the tiny exports that `make test` runs

MODELS_VENV ?= build/venv-models
MODELS ?= $(BUILD)/models
MODELS_PYTHON = PYTHONPATH=$(BUILD)/python $(MODELS_VENV)/bin/python
EXPORT_TESTS = $(MODELS_PYTHON) -m pytest --build-dir=$(BUILD)

.PHONY: models-setup models test-exports bench-models export-fixtures

models-setup: python-package
	@tools/setup.sh python $(MODELS_VENV) examples/models/requirements.txt

$(MODELS)/%/export.json: examples/models/export_%.py $(wildcard python/hlorun/export/*.py) | models-setup
	$(MODELS_PYTHON) $< $(@D)

models: $(foreach name,gpt2 resnet18 minilm keras,$(MODELS)/$(name)/export.json)

test-frameworks: test-exports

# TensorFlow and PyTorch each bring an LLVM, so they get a process each.
test-exports: models
	EXPORTED_MODELS=$(MODELS) $(EXPORT_TESTS) tests/export --ignore-glob='*tensorflow*'
	$(EXPORT_TESTS) tests/export/test_from_tensorflow.py
	KERAS_BACKEND=jax $(EXPORT_TESTS) tests/export/test_from_tensorflow.py -k keras

bench-models: models
	set -f; $(MODELS_VENV)/bin/python bench/models.py $(BUILD) $(MODELS) $(ONLY) $(BENCH_FLAGS)

export-fixtures: models-setup
	$(MODELS_PYTHON) tests/export/write_fixtures.py tests/export/fixtures.tar.xz
