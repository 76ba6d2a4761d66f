# One Catch2 program for each source folder that has C++ tests. The Python files here are run by pytest.

find_package(Catch2 REQUIRED)
if(Catch2_VERSION VERSION_GREATER_EQUAL 3)
  add_library(catch_main ALIAS Catch2::Catch2WithMain)
else()
  add_library(catch_main STATIC support/catch_main.cpp)
  target_link_libraries(catch_main PUBLIC Catch2::Catch2)
  target_compile_options(catch_main PRIVATE -O0)
endif()

foreach(folder arch sim io kernels verify report)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(sources)
    add_executable(${folder}_tests ${sources})
    target_link_libraries(${folder}_tests PRIVATE sfpusim_${folder} catch_main Boost::headers)
    target_compile_options(${folder}_tests PRIVATE -O0)
    add_test(NAME ${folder} COMMAND ${folder}_tests WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  endif()
endforeach()

# Each part of the card has a program of its own, which builds quickly, and runs on every vector target.
foreach(part unpack fpu sfpu pack thread riscv card)
  file(GLOB sources CONFIGURE_DEPENDS sim/${part}/*.cpp)
  if(sources)
    add_executable(${part}_tests ${sources})
    target_link_libraries(${part}_tests PRIVATE sfpusim_sim catch_main)
    target_compile_options(${part}_tests PRIVATE -O0)
    sfpusim_unity(${part}_tests)
    foreach(target portable avx2 avx512)
      add_test(NAME ${part}_${target} COMMAND ${part}_tests WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
      set_tests_properties(${part}_${target} PROPERTIES ENVIRONMENT SFPUSIM_SIMD=${target})
    endforeach()
  endif()
endforeach()

# The engine's vector arithmetic again, on the targets below the host's widest.
foreach(target portable avx2)
  add_test(NAME mad_${target} COMMAND sim_tests "*SFPMAD*")
  set_tests_properties(mad_${target} PROPERTIES ENVIRONMENT SFPUSIM_SIMD=${target})
endforeach()

# The fuzzers are compiled here, though not run, so that they keep up with the interfaces.
file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/*.cpp)
add_library(fuzz_sources OBJECT ${fuzzers})
target_link_libraries(fuzz_sources PRIVATE sfpusim_arch)
target_compile_options(fuzz_sources PRIVATE -O0)
