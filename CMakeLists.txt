cmake_minimum_required(VERSION 3.22)
project(sfpusim VERSION 0.1.0 LANGUAGES CXX)

option(SFPUSIM_TESTS "Build the tests and the benchmark" ${PROJECT_IS_TOP_LEVEL})
option(SFPUSIM_PYTHON "Build the Python package" OFF)
option(SFPUSIM_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(SFPUSIM_FUZZ "Build the libFuzzer targets; needs clang" OFF)
option(SFPUSIM_UNITY "Compile the sources of each folder as one unit" ON)
option(SFPUSIM_WERROR "Treat compiler warnings as errors" OFF)

include(cmake/settings.cmake)
include(cmake/dependencies.cmake)
include(cmake/embed.cmake)

# One target a folder. PUBLIC is the folder below it; PRIVATE is what its sources need from the system.
sfpusim_folder(base PUBLIC fmt::fmt PRIVATE Iconv::Iconv PkgConfig::hwy PkgConfig::xxhash Threads::Threads)
sfpusim_folder(arch PUBLIC sfpusim_base)
sfpusim_folder(sim PUBLIC sfpusim_arch PRIVATE PkgConfig::hwy PkgConfig::elf xbyak::xbyak)
sfpusim_folder(io PUBLIC sfpusim_sim PRIVATE Boost::headers PkgConfig::zip nlohmann_json::nlohmann_json)
sfpusim_folder(kernels PUBLIC sfpusim_sim PRIVATE Boost::headers PkgConfig::hwy)
sfpusim_folder(verify PUBLIC sfpusim_kernels sfpusim_io nlohmann_json::nlohmann_json
               PRIVATE Boost::headers PkgConfig::hwy)
sfpusim_folder(inspect PUBLIC sfpusim_verify COLD)
sfpusim_folder(report PUBLIC sfpusim_inspect COLD)
sfpusim_folder(cli PUBLIC sfpusim_report PRIVATE CLI11::CLI11 COLD)

sfpusim_embed(sfpusim_kernels library_files kernels/library)
sfpusim_embed(sfpusim_kernels harness_files kernels/harness)

add_executable(sfpusim cli/main.cpp)
target_link_libraries(sfpusim PRIVATE sfpusim_cli)

add_library(sfpusim_library SHARED api/sfpusim.cpp)
target_link_libraries(sfpusim_library PRIVATE sfpusim_report)
target_link_options(sfpusim_library PRIVATE LINKER:--as-needed LINKER:--exclude-libs,ALL)
target_compile_features(sfpusim_library INTERFACE cxx_std_17)
set_target_properties(sfpusim_library PROPERTIES OUTPUT_NAME sfpusim SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

add_library(sfpusim_tosa SHARED api/tosa.cpp)
target_link_libraries(sfpusim_tosa PRIVATE sfpusim_verify)
target_link_options(sfpusim_tosa PRIVATE LINKER:--as-needed LINKER:--version-script=${PROJECT_SOURCE_DIR}/api/tosa.map)

# The virtual card. It stays loaded, so that tt-metal and sfpusim's own hooks always share one copy.
add_library(sfpusim_card SHARED api/ttsim.cpp)
target_link_libraries(sfpusim_card PRIVATE sfpusim_sim nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
target_link_options(sfpusim_card PRIVATE LINKER:--as-needed LINKER:-z,nodelete LINKER:--no-undefined
                    LINKER:--version-script=${PROJECT_SOURCE_DIR}/api/ttsim.map)

include(cmake/program.cmake)

# All but the tests and the benchmark.
add_custom_target(products DEPENDS sfpusim sfpusim_card sfpusim_library sfpusim_program sfpusim_tosa)

if(SFPUSIM_PYTHON)
  add_subdirectory(python)
endif()
if(NOT SKBUILD)
  include(cmake/install.cmake)
endif()
if(SFPUSIM_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()

if(SFPUSIM_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
