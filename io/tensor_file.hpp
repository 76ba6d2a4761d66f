// Tensors in files. docs/inputs.md lists the formats.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "arch/format.hpp"
#include "sim/tensor/array.hpp"

namespace sfpusim {

/// Reads any supported format, told by its contents. "path:name" picks a tensor of an archive or a column of a table.
/// `dtype` says what bit patterns in the file mean, where the file does not.
Array read_tensor(const std::string& path, std::optional<DType> dtype = {});

/// The same from a file's bytes. `name` is for messages, and `member` is what follows the colon.
Array parse_tensor(std::string_view bytes, const std::string& name, std::optional<DType> dtype = {},
                   std::string_view member = {});

/// "path:name" as its two parts. A file that exists under the whole of `spec` wins, and the name is then empty.
std::pair<std::string, std::string> split_member(const std::string& spec);

/// Reads `member` of a file that torch.save wrote.
using TorchReader = Array (*)(const std::string& path, const std::string& member);

/// From now on `read_tensor` gives .pt and .pth files to `reader`. The Python package supplies one when it is imported.
void set_torch_reader(TorchReader reader);

/// float32 and bfloat16 elements are saved as float32, the others as themselves.
void write_npy(const std::string& path, const Array& array);

}  // namespace sfpusim
