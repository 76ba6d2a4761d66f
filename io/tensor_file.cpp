#include "io/tensor_file.hpp"

#include <sys/stat.h>

#include <atomic>
#include <cerrno>
#include <vector>

#include "base/files.hpp"
#include "io/archives.hpp"
#include "io/errors.hpp"
#include "io/generate.hpp"
#include "io/npy.hpp"
#include "io/text/printed.hpp"
#include "io/text/table.hpp"

namespace sfpusim {
namespace {

std::atomic<TorchReader> torch_reader = nullptr;

template <class T>
void write_elements(const std::string& path, std::string_view descr, const Shape& shape, std::span<const T> elements) {
  write_file(path, {npy_header(descr, shape), {reinterpret_cast<const char*>(elements.data()), elements.size_bytes()}});
}

bool exists(const std::string& path) {
  struct stat status {};
  return path == "-" || stat(path.c_str(), &status) == 0 || (errno != ENOENT && errno != ENOTDIR);
}

/// For bytes that are in no format read here: say what they are, where that helps.
[[noreturn]] void refuse_binary(std::string_view bytes, std::string_view name) {
  static constexpr std::pair<std::string_view, std::string_view> known[] = {
      {"\x1f\x8b", "it is compressed with gzip; unpack it first"},
      {"\xfd"
       "7zXZ",
       "it is compressed with xz; unpack it first"},
      {"\xd0\xcf\x11\xe0", "it is a spreadsheet; save it as CSV"},
      {"\x89HDF", "it is an HDF5 file; save the tensor with np.save"},
      {"\x89PNG", "it is a picture; paste the numbers as text"}};
  if (bytes.size() > 1 && bytes[0] == '\x80' && bytes[1] >= 2 && bytes[1] <= 5) refuse_torch_file();  // A pickle.
  for (const auto& [magic, advice] : known) {
    if (bytes.starts_with(magic)) fail(ErrorKind::input, "{}", advice);
  }
  if (name.ends_with(".tensorbin")) {
    fail(ErrorKind::input,
         "it is ttnn's own dump; convert it with np.save('x.npy', "
         "ttnn.to_torch(ttnn.load_tensor(path)).float().numpy())");
  }
  fail(ErrorKind::input, "it is not a .npy, .npz or .safetensors file, nor text");
}

std::optional<Array> parse_binary(std::string_view bytes, std::string_view member) {
  if (bytes.empty()) fail(ErrorKind::input, "the file is empty");
  if (is_zip(bytes)) return read_npz(bytes, member);
  if (is_npy(bytes)) {
    if (!member.empty()) fail(ErrorKind::input, "a .npy file holds one tensor, with no name; leave out ':{}'", member);
    return decode(parse_npy(bytes));
  }
  return is_safetensors(bytes) ? std::optional(read_safetensors(bytes, member)) : std::nullopt;
}

}  // namespace

Array parse_tensor(std::string_view bytes, const std::string& name, std::optional<DType> dtype,
                   std::string_view member) {
  if (std::optional<Array> array = naming_errors(name, [&] { return parse_binary(bytes, member); })) return *array;
  const text_input::Source source(name, bytes);
  if (!source.is_text()) naming_errors(name, [&] { refuse_binary(bytes, name); });
  if (member.empty()) {
    if (std::optional<Array> array = text_input::read_printed(source, dtype)) return *array;
  }
  return text_input::read_table(source, member, dtype);
}

std::pair<std::string, std::string> split_member(const std::string& spec) {
  if (exists(spec)) return {spec, ""};
  for (size_t colon = spec.rfind(':'); colon != std::string::npos && colon != 0; colon = spec.rfind(':', colon - 1)) {
    if (exists(spec.substr(0, colon))) return {spec.substr(0, colon), spec.substr(colon + 1)};
  }
  return {spec, ""};
}

Array read_tensor(const std::string& path, std::optional<DType> dtype) {
  const auto [file, member] = split_member(path);
  if (!exists(file))
    fail(ErrorKind::input, "cannot read '{}': No such file or directory{}", file, generator_hint(file));
  if (const TorchReader reader = torch_reader; reader != nullptr && (file.ends_with(".pt") || file.ends_with(".pth"))) {
    return reader(file, member);
  }
  return parse_tensor(read_file(file), file == "-" ? "standard input" : file, dtype, member);
}

void set_torch_reader(TorchReader reader) { torch_reader = reader; }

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
