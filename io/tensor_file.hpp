// Tensors in files. docs/inputs.md lists the formats.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "arch/format.hpp"
#include "sim/tensor/array.hpp"

namespace sfpusim {

/// Sentences on what a text leaves in doubt, and how it was read.
using Warnings = std::vector<std::string>;

/// Reads any supported format, told by its contents. "path:name" picks a tensor of an archive or a column of a table.
/// `dtype` says what bit patterns in the file mean, where the file does not.
Array read_tensor(const std::string& path, std::optional<DType> dtype = {}, Warnings* warnings = nullptr);

/// The same from a file's bytes. `name` is for messages, and `member` is what follows the colon.
Array parse_tensor(std::string_view bytes, const std::string& name, std::optional<DType> dtype = {},
                   std::string_view member = {}, Warnings* warnings = nullptr);

struct WrittenTensor {
  Array values;
  bool decimal_text = false;
};

/// As `read_tensor`, but a print-out's decimals stay as they are. Rounding them to its dtype may pick a neighbour of
/// the value that was printed.
WrittenTensor read_as_written(const std::string& path, std::optional<DType> dtype = {}, Warnings* warnings = nullptr);

/// "path:name" as its two parts. A file that exists under the whole of `spec` wins, and the name is then empty.
std::pair<std::string, std::string> split_member(const std::string& spec);

/// Reads `member` of the bytes that torch.save wrote.
using TorchReader = Array (*)(std::string_view bytes, std::string_view member);

/// From now on PyTorch's files go to `reader`. The Python package supplies one when it is imported.
void set_torch_reader(TorchReader reader);

/// float32 and bfloat16 elements are saved as float32, the others as themselves.
void write_npy(const std::string& path, const Array& array);

/// A table, with a row for each run of the last axis, if the name ends in .csv, .tsv or .txt. The name of a format that
/// is not written is refused, and any other gets .npy.
void write_tensor(const std::string& path, const Array& array);

/// Fails now, before a long run, if `write_tensor` would.
void require_tensor_writable(const std::string& path);

}  // namespace sfpusim
