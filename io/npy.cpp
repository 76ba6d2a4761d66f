#include "io/npy.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace sfpusim {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr size_t npos = std::string_view::npos;

[[noreturn]] void damaged(std::string_view key) {
  fail(ErrorKind::input, "the .npy header is damaged: it has no valid '{}'", key);
}

/// The header is a Python dictionary. This is its text from the value of `key` onward.
std::string_view value_after(std::string_view header, std::string_view key) {
  size_t at = header.find(key);
  if (at != npos) at = header.find(':', at);
  if (at != npos) at = header.find_first_not_of(" \t\n", at + 1);
  if (at == npos) damaged(key);
  return header.substr(at);
}

void parse_descr(std::string_view header, StoredTensor& tensor) {
  static constexpr std::pair<std::string_view, Stored> codes[] = {
      {"b1", Stored::boolean},       {"i1", Stored::int8},        {"i2", Stored::int16},
      {"i4", Stored::int32},         {"i8", Stored::int64},       {"u1", Stored::uint8},
      {"u2", Stored::uint16},        {"u4", Stored::uint32},      {"u8", Stored::uint64},
      {"f2", Stored::float16},       {"f4", Stored::float32},     {"f8", Stored::float64},
      {"V1", Stored::float8_e4m3},   {"f1", Stored::float8_e5m2}, {"V2", Stored::bfloat16},
      {"bfloat16", Stored::bfloat16}};
  const std::string_view text = value_after(header, "descr");
  if (text[0] == '[') fail(ErrorKind::input, "it holds records with named fields; save one field as a plain array");
  const size_t close = text.find(text[0], 1);
  if ((text[0] != '\'' && text[0] != '"') || close > 32) damaged("descr");
  std::string_view code = text.substr(1, close - 1);
  tensor.big_endian = code.starts_with('>');
  if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
  const auto* found = std::ranges::find(codes, code, &std::pair<std::string_view, Stored>::first);
  if (found == std::end(codes)) {
    const char* what = code.starts_with('O')           ? "pickled Python objects"
                       : code.starts_with('c')         ? "complex numbers"
                       : code.find_first_of("US") == 0 ? "strings"
                                                       : "elements";
    fail(ErrorKind::input, "it holds {} of dtype '{}'; save real numbers, as in a.astype(np.float32)", what, code);
  }
  tensor.type = found->second;
}

Shape parse_extents(std::string_view header) {
  const std::string_view text = value_after(header, "shape");
  const size_t close = text.find_first_not_of("0123456789, L", 1);
  if (text[0] != '(' || close == npos || text[close] != ')') damaged("shape");
  std::string extents(text.substr(1, close - 1));
  std::erase(extents, 'L');  // Python 2 marked long integers so.
  try {
    return parse_shape(extents);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::usage) damaged("shape");
    throw;
  }
}

}  // namespace

bool is_npy(std::string_view bytes) { return bytes.starts_with(magic); }

StoredTensor parse_npy(std::string_view bytes) {
  if (!is_npy(bytes)) fail(ErrorKind::input, "it is not a .npy file");
  if (bytes.size() < 12) fail(ErrorKind::input, "the .npy header is cut short");
  const uint64_t version = little_endian(bytes.substr(magic.size()), 1);
  if (version < 1 || version > 3) fail(ErrorKind::input, ".npy version {} is unknown; 1 to 3 are read", version);
  const size_t start = version == 1 ? 10 : 12;
  const uint64_t length = little_endian(bytes.substr(8), start - 8);
  if (length > bytes.size() - start) fail(ErrorKind::input, "the .npy header is cut short");
  const std::string_view header = bytes.substr(start, length);

  StoredTensor tensor;
  parse_descr(header, tensor);
  tensor.shape = parse_extents(header);
  const std::string_view order = value_after(header, "fortran_order");
  tensor.column_major = order.starts_with("True");
  if (!tensor.column_major && !order.starts_with("False")) damaged("fortran_order");
  tensor.bytes = bytes.substr(start + length);
  return tensor;
}

std::string npy_header(std::string_view descr, const Shape& shape) {
  std::string text = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}), }}", descr,
                                 shape.empty() ? "" : to_string(shape) + ",");
  text.append(63 - (10 + text.size()) % 64, ' ') += '\n';  // The elements start on a multiple of 64 bytes.
  const char version_and_length[] = {1, 0, static_cast<char>(text.size()), static_cast<char>(text.size() >> 8)};
  return std::string(magic).append(version_and_length, sizeof(version_and_length)) + text;
}

}  // namespace sfpusim
