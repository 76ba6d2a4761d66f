# All that `make demo` and `make test` need, for people without root:
#   conda env create -f environment.yml && conda activate sfpusim
name: sfpusim
channels:
  - conda-forge
  - nodefaults
dependencies:
  - catch2
  - cli11
  - cmake
  - cxx-compiler
  - elfutils
  - fmt
  - libboost-devel
  - libhwy
  - libiconv
  - liblzma-devel
  - libzip
  - make
  - ninja
  - nlohmann_json
  - pkg-config
  - python=3.12
  - xbyak
  - xxhash
  - zlib
  - zstd
