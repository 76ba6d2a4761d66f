# docs/performance.md says how to run it. No element passes through this code, so it is left unoptimised.

add_executable(sfpusim-bench main.cpp engine_rates.cpp kernels.cpp product.cpp report.cpp ttsim.cpp)
target_link_libraries(sfpusim-bench PRIVATE sfpusim_report CLI11::CLI11 ${CMAKE_DL_LIBS})
target_compile_options(sfpusim-bench PRIVATE -O0)
set_target_properties(sfpusim-bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
sfpusim_unity(sfpusim-bench)
