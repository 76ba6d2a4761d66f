// Writing a tensor in the format that its file's name promises.

#include <algorithm>
#include <array>
#include <filesystem>
#include <vector>

#include "base/error.hpp"
#include "base/expression.hpp"
#include "base/files.hpp"
#include "base/names.hpp"
#include "io/npy.hpp"
#include "io/tensor_file.hpp"

namespace sfpusim {
namespace {

/// What parts the cells if the name is that of a text; none for .npy.
std::optional<char> separator_for(const std::string& path) {
  static constexpr auto other_formats = std::to_array<std::string_view>(
      {".ckpt", ".gz", ".h5", ".html", ".json", ".mat", ".md", ".npz", ".parquet", ".pkl", ".pt", ".pth",
       ".safetensors", ".tensorbin", ".xls", ".xlsx", ".xml", ".zip"});
  const std::string extension = lower_case(std::filesystem::path(path).extension().string());
  if (extension == ".csv") return ',';
  if (extension == ".tsv") return '\t';
  if (extension == ".txt") return ' ';
  if (std::ranges::count(other_formats, extension) != 0) {
    fail(ErrorKind::usage, "cannot write '{}': a tensor is saved as .npy, .csv, .tsv or .txt, not as {}", path,
         extension);
  }
  return std::nullopt;
}

/// Every digit is kept, and a float always looks like one, so that no reader takes a row for a header.
std::string table_text(const Array& array, char separator) {
  const size_t width = array.shape().size() < 2 ? 1 : array.shape().back();
  const Element element = array.element();
  const bool whole = element == Element::int32 || element == Element::uint32 || element == Element::uint16;
  std::string text;
  for (size_t i = 0; i < array.size(); ++i) {
    const std::string cell = number_text(array[i]);
    text += cell;
    if (!whole && cell.find_first_of(".en") == std::string::npos) text += ".0";
    text += (i + 1) % width == 0 ? '\n' : separator;
  }
  return text;
}

template <class T>
void write_elements(const std::string& path, std::string_view descr, const Shape& shape, std::span<const T> elements) {
  write_file(path, {npy_header(descr, shape), {reinterpret_cast<const char*>(elements.data()), elements.size_bytes()}});
}

}  // namespace

void require_tensor_writable(const std::string& path) {
  separator_for(path);
  require_writable(path);
}

void write_tensor(const std::string& path, const Array& array) {
  if (const std::optional<char> separator = separator_for(path))
    return write_file(path, {table_text(array, *separator)});
  write_npy(path, array);
}

void write_npy(const std::string& path, const Array& array) {
  const std::span<const uint32_t> words = array.words();
  switch (array.element()) {
    case Element::float64: return write_elements(path, "<f8", array.shape(), array.doubles());
    case Element::float32:
    case Element::bfloat16: return write_elements(path, "<f4", array.shape(), words);
    case Element::int32: return write_elements(path, "<i4", array.shape(), words);
    case Element::uint32: return write_elements(path, "<u4", array.shape(), words);
    case Element::uint16:
      return write_elements<uint16_t>(path, "<u2", array.shape(), std::vector<uint16_t>(words.begin(), words.end()));
  }
}

}  // namespace sfpusim
