#   make fuzz [SECONDS=900] [TARGETS="run npz"]   each fuzzer in turn, under ASan and UBSan
#   make test-random [GRAPHS="native=1000"]       random graphs on each engine, and on XLA
#   make test-huge                                tensors of over 4 GB; needs 10 GB of memory

SECONDS ?= 900
TARGETS ?=
GRAPHS ?= native=200000 c99=200000 c=1000 xla=5000

.PHONY: fuzz test-random test-huge

fuzz: venv
	@tools/setup.sh build
	@tools/setup.sh test
	@tools/setup.sh fuzz
	cmake -S . -B $(BUILD)/fuzz -DCMAKE_C_COMPILER=clang -DCMAKE_BUILD_TYPE=Debug -DHLORUN_FUZZ=ON \
	  -DCMAKE_C_FLAGS="-O1 -fsanitize=fuzzer-no-link" -DHLORUN_SANITIZE=address,undefined
	cmake --build $(BUILD)/fuzz --parallel $(JOBS) --target fuzzer
	$(VENV)/bin/python tests/fuzz/fuzz.py $(BUILD)/fuzz --seconds $(SECONDS) $(TARGETS)

test-random: configure venv
	@tools/setup.sh test
	@tools/setup.sh fuzz
	cmake --build $(BUILD) --parallel $(JOBS) --target random_graph_test
	$(VENV)/bin/python tests/random/campaign.py $(BUILD)/random_graph_test $(GRAPHS) --jobs $(JOBS)

test-huge: all venv
	$(VENV)/bin/python -m pytest --build-dir=$(BUILD) tests/limits/huge_tensors.py
