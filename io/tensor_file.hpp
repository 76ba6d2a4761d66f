// Tensors in files. docs/inputs.md lists the formats.
#pragma once

#include <optional>
#include <string>

#include "arch/format.hpp"
#include "sim/array.hpp"

namespace sfpusim {

/// Reads any supported format, told by its contents. "path:name" picks one tensor of an archive.
/// `dtype` says what bit patterns in the file mean, where the file does not.
Array read_tensor(const std::string& path, std::optional<DType> dtype = {});

/// float32 and bfloat16 elements are saved as float32, the others as themselves.
void write_npy(const std::string& path, const Array& array);

}  // namespace sfpusim
