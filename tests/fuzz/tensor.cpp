// The readers of .npy, .npz, safetensors, ttnn's dumps and printed tensors.
#include "io/tensor_file.hpp"
#include "tests/fuzz/fuzz.hpp"

void sfpusim::try_input(const std::string& bytes) {
  parse_tensor(bytes, "input", bytes.size() % 2 == 0 ? std::nullopt : std::optional(DType::bfloat16));
}
