#include "tests/fuzz/fuzz.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    sfpusim::try_input({data, data + size});
  } catch (const sfpusim::Error&) {
    return 0;
  }
  return 0;
}
