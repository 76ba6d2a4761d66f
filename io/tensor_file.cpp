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
#include "io/tensorbin.hpp"
#include "io/text/printed.hpp"
#include "io/text/table.hpp"

namespace sfpusim {
namespace {

std::atomic<TorchReader> torch_reader = nullptr;

bool exists(const std::string& path) {
  struct stat status {};
  return path == "-" || stat(path.c_str(), &status) == 0 || (errno != ENOENT && errno != ENOTDIR);
}

/// For bytes that are in no format read here: say what they are, where that helps.
[[noreturn]] void refuse_binary(std::string_view bytes) {
  static constexpr std::pair<std::string_view, std::string_view> known[] = {
      {"\x1f\x8b", "it is compressed with gzip; unpack it first"},
      {"\xfd"
       "7zXZ",
       "it is compressed with xz; unpack it first"},
      {"\xd0\xcf\x11\xe0", "it is a spreadsheet; save it as CSV"},
      {"\x89HDF", "it is an HDF5 file; save the tensor with np.save"},
      {"\x89PNG", "it is a picture; paste the numbers as text"}};
  for (const auto& [magic, advice] : known) {
    if (bytes.starts_with(magic)) fail(ErrorKind::input, "{}", advice);
  }
  fail(ErrorKind::input, "it is not a .npy, .npz, .safetensors, .tensorbin or PyTorch file, nor text");
}

bool is_pickle(std::string_view bytes) {
  return bytes.size() > 1 && bytes[0] == '\x80' && bytes[1] >= 2 && bytes[1] <= 5;
}

std::optional<Array> parse_binary(std::string_view bytes, std::string_view member) {
  if (bytes.empty()) fail(ErrorKind::input, "the file is empty");
  if (is_zip(bytes)) return read_npz(bytes, member);
  if (is_npy(bytes)) {
    if (!member.empty()) fail(ErrorKind::input, "a .npy file holds one tensor, with no name; leave out ':{}'", member);
    return decode(parse_npy(bytes));
  }
  // These two start with a length, which may read as a pickle's first bytes.
  if (is_safetensors(bytes)) return read_safetensors(bytes, member);
  if (is_tensorbin(bytes)) return read_tensorbin(bytes, member);
  return is_pickle(bytes) ? std::optional(read_torch(bytes, member)) : std::nullopt;
}

WrittenTensor parse_any(std::string_view bytes, const std::string& name, std::optional<DType> dtype,
                        std::string_view member, Warnings* warnings, bool keep_decimals) {
  if (std::optional<Array> array = naming_errors(name, [&] { return parse_binary(bytes, member); })) return {*array};
  text_input::Source source(name, bytes, warnings);
  source.keep_decimals = keep_decimals;
  if (!source.is_text()) naming_errors(name, [&] { refuse_binary(bytes); });
  const std::optional<Array> printed = member.empty() ? text_input::read_printed(source, dtype) : std::nullopt;
  const Array values = printed ? *printed : text_input::read_table(source, member, dtype);
  return {values, values.element() == Element::float64};
}

WrittenTensor read_any(const std::string& path, std::optional<DType> dtype, Warnings* warnings, bool keep_decimals) {
  const auto [file, member] = split_member(path);
  if (!exists(file))
    fail(ErrorKind::input, "cannot read '{}': No such file or directory{}", file, generator_hint(file));
  return parse_any(read_file(file), file == "-" ? "standard input" : file, dtype, member, warnings, keep_decimals);
}

}  // namespace

Array parse_tensor(std::string_view bytes, const std::string& name, std::optional<DType> dtype, std::string_view member,
                   Warnings* warnings) {
  return parse_any(bytes, name, dtype, member, warnings, false).values;
}

std::pair<std::string, std::string> split_member(const std::string& spec) {
  if (exists(spec)) return {spec, ""};
  for (size_t colon = spec.rfind(':'); colon != std::string::npos && colon != 0; colon = spec.rfind(':', colon - 1)) {
    if (exists(spec.substr(0, colon))) return {spec.substr(0, colon), spec.substr(colon + 1)};
  }
  return {spec, ""};
}

Array read_tensor(const std::string& path, std::optional<DType> dtype, Warnings* warnings) {
  return read_any(path, dtype, warnings, false).values;
}

WrittenTensor read_as_written(const std::string& path, std::optional<DType> dtype, Warnings* warnings) {
  return read_any(path, dtype, warnings, true);
}

Array read_torch(std::string_view bytes, std::string_view member) {
  if (const TorchReader reader = torch_reader) return reader(bytes, member);
  fail(ErrorKind::input,
       "it is a PyTorch file, which only Python can open: use the sfpusim Python package, which reads it, or "
       "convert it with np.save('x.npy', torch.load(path).float().numpy())");
}

void set_torch_reader(TorchReader reader) { torch_reader = reader; }

}  // namespace sfpusim
