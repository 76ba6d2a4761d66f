#include "io/tensor_file.hpp"

#include <vector>

#include "arch/error.hpp"
#include "io/npy.hpp"
#include "sim/files.hpp"

namespace sfpusim {
namespace {

template <class T>
void write_elements(const std::string& path, std::string_view descr, const Shape& shape, std::span<const T> elements) {
  write_file(path, {npy_header(descr, shape), {reinterpret_cast<const char*>(elements.data()), elements.size_bytes()}});
}

}  // namespace

Array read_tensor(const std::string& path, std::optional<DType> /*dtype*/) {
  const std::string bytes = read_file(path);
  try {
    return decode(parse_npy(bytes));
  } catch (const Error& error) {
    fail(ErrorKind::input, "{}: {}", path, error.what());
  }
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
