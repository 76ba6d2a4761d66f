# The usual commands. CMake does the building; `make help` lists the targets.

BUILD ?= build
ARCH := wormhole
CMAKE_FLAGS ?=
PYTHON ?= python3
# The tests use the interpreter that ttnn is installed for, so that one build of the package serves both.
TTNN_PYTHON = $(PYTHON) scripts/ttnn_env.py
VENV := $(abspath $(BUILD))/venv
PYTEST := $(VENV)/bin/python -m pytest -q -rs -n auto --dist worksteal

# A folder that was configured by hand keeps its own generator.
configure = cmake -S . -B $(1) $(if $(wildcard $(1)/CMakeCache.txt),,-G Ninja) $(CMAKE_FLAGS)

.PHONY: all configured venv demo demo-ttnn test bench sanitize lint format wheel archive test-packages toolchain clean help

all: configured ## Build build/sfpusim, its libraries and the benchmark
	cmake --build $(BUILD) --target products sfpusim-bench

configured:
	@scripts/install-packages.sh build
	$(call configure,$(BUILD)) --log-level=WARNING

demo: configured ## Build the command, and explain the logit bug of December 2023
	cmake --build $(BUILD) --target sfpusim
	$(BUILD)/sfpusim explain logit --release 2023-12 --arch wormhole --param eps=0.64453125 \
	    --input uniform:0:0.99 --shape 9,5,160,96 --seed 7340822

demo-ttnn: configured ## Install a private ttnn, and explain examples/mlp.py on the virtual card
	cmake --build $(BUILD) --target sfpusim sfpusim_card sfpusim_program
	python=$$($(TTNN_PYTHON)) && $(BUILD)/sfpusim explain examples/mlp.py --python "$$python"

test: $(VENV)/ready ## Build, and run the C++ tests, the Python tests and the regression traces
	$(call configure,$(BUILD)) --log-level=WARNING -DSFPUSIM_PYTHON=ON -DPython_EXECUTABLE=$(VENV)/bin/python
	cmake --build $(BUILD)
	ctest --test-dir $(BUILD) --output-on-failure --no-tests=error -j 2
	SFPUSIM_BUILD=$(BUILD) $(PYTEST)

bench: all ## Time the card and the vector unit against ttsim: make bench TTSIM=PATH [ARCH=blackhole] [ONLY="add softmax"]
	$(if $(TTSIM),,$(error give TTSIM=PATH, a libttsim.so with its soc_descriptor.yaml beside it))
	python=$$($(TTNN_PYTHON)) && "$$python" bench/card_ratios.py $(BUILD)/sfpusim "$(TTSIM)" $(ARCH) $(ONLY)
	SFPUSIM_SIMD=avx2 $(BUILD)/sfpusim-bench --ttsim "$(TTSIM)" --arch $(ARCH)
	$(BUILD)/sfpusim-bench --ttsim "$(TTSIM)" --arch $(ARCH) --product

sanitize: $(VENV)/ready ## Run the tests under AddressSanitizer and UndefinedBehaviorSanitizer
	$(call configure,$(BUILD)-sanitize) --log-level=WARNING -DSFPUSIM_SANITIZE=ON
	cmake --build $(BUILD)-sanitize
	ctest --test-dir $(BUILD)-sanitize --output-on-failure --no-tests=error -j 2
	SFPUSIM_BUILD=$(BUILD)-sanitize SFPUSIM_NO_PYTHON=1 $(PYTEST) -m 'not unsanitized'

lint: $(VENV)/ready ## Run clang-format, clang-tidy, ruff and mypy
	@scripts/install-packages.sh lint
	$(call configure,$(BUILD)-lint) --log-level=WARNING -DSFPUSIM_PYTHON=ON -DPython_EXECUTABLE=$(VENV)/bin/python
	git ls-files '*.cpp' '*.hpp' '*.h' | xargs clang-format --dry-run -Werror
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/ruff check
	$(VENV)/bin/mypy
	$(VENV)/bin/python scripts/tidy.py $(BUILD)-lint

format: $(VENV)/ready ## Reformat the sources
	git ls-files '*.cpp' '*.hpp' '*.h' | xargs clang-format -i
	$(VENV)/bin/ruff format

wheel: $(VENV)/ready ## Build a wheel that holds the libraries it needs, in dist/
	rm -rf $(BUILD)/wheel dist/sfpusim-*.whl
	$(VENV)/bin/pip wheel -q . --no-deps --no-build-isolation -w $(BUILD)/wheel -C build-dir=$(BUILD)-wheel
	PATH="$(VENV)/bin:$$PATH" auditwheel repair -w dist $(BUILD)/wheel/*.whl 2>&1 | tail -n 1
	@test -f dist/sfpusim-*.whl

archive: all ## Build an archive of the command, the C++ library and its header, in dist/
	cpack --config $(BUILD)/CPackConfig.cmake -B $(BUILD)/archive
	mkdir -p dist && cp $(BUILD)/archive/*.tar.gz dist/

test-packages: wheel archive ## Try the wheel and the archive away from the checkout
	$(VENV)/bin/python -m pytest -q tests/packaging/check_packages.py

toolchain: ## Fetch a private SFPI compiler, for people without tt-metal
	$(PYTHON) scripts/toolchain.py

clean: ## Remove all that was built
	rm -rf $(BUILD) $(BUILD)-lint $(BUILD)-sanitize $(BUILD)-wheel dist

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 16

venv: $(VENV)/ready

$(VENV)/ready: scripts/requirements.txt scripts/packages.txt
	@scripts/install-packages.sh build test
	"$$($(TTNN_PYTHON) || echo $(PYTHON))" -m venv --clear $(VENV)
	$(VENV)/bin/pip install -q --disable-pip-version-check -r scripts/requirements.txt
	touch $@
