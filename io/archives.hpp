// Files that hold several tensors by name. An empty `member` picks the only one.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "sim/tensor/array.hpp"

namespace sfpusim {

bool is_zip(std::string_view bytes);
Array read_npz(std::string_view bytes, std::string_view member);

bool is_safetensors(std::string_view bytes);
Array read_safetensors(std::string_view bytes, std::string_view member);

/// The place of `member` among `names`.
size_t choose_member(std::span<const std::string> names, std::string_view member);

/// What torch.save wrote. Fails unless `set_torch_reader` was called.
Array read_torch(std::string_view bytes, std::string_view member);

}  // namespace sfpusim
