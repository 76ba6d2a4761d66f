# libFuzzer targets. README.md says how to run them.

function(sfpusim_fuzzer name library)
  add_executable(fuzz_${name} ${name}.cpp entry.cpp)
  target_link_libraries(fuzz_${name} PRIVATE sfpusim_${library})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endfunction()

sfpusim_fuzzer(assembler sim)
sfpusim_fuzzer(elf sim)
sfpusim_fuzzer(graph kernels)
sfpusim_fuzzer(tensor io)
