// .safetensors: the length of a JSON header, the header, then the tensors' bytes.

#include <algorithm>
#include <nlohmann/json.hpp>
#include <vector>

#include "base/names.hpp"
#include "io/archives.hpp"
#include "io/binary.hpp"
#include "io/errors.hpp"

namespace sfpusim {
namespace {

using nlohmann::json;

constexpr size_t length_size = 8;

Stored parse_type(const json& entry) {
  const auto type = entry.find("dtype");
  if (type == entry.end() || !type->is_string()) fail(ErrorKind::input, "the header has no valid 'dtype'");
  return parse_name<Stored>(type->get<std::string>(), "dtype", "the real, integer and bool types of a byte or more",
                            {{"bool", Stored::boolean},
                             {"i8", Stored::int8},
                             {"i16", Stored::int16},
                             {"i32", Stored::int32},
                             {"i64", Stored::int64},
                             {"u8", Stored::uint8},
                             {"u16", Stored::uint16},
                             {"u32", Stored::uint32},
                             {"u64", Stored::uint64},
                             {"f8_e4m3", Stored::float8_e4m3},
                             {"f8_e5m2", Stored::float8_e5m2},
                             {"f16", Stored::float16},
                             {"bf16", Stored::bfloat16},
                             {"f32", Stored::float32},
                             {"f64", Stored::float64}});
}

std::vector<size_t> whole_numbers(const json& entry, const char* key) {
  const auto list = entry.find(key);
  if (list == entry.end() || !list->is_array() ||
      !std::all_of(list->begin(), list->end(), std::mem_fn(&json::is_number_unsigned))) {
    fail(ErrorKind::input, "the header has no valid '{}'", key);
  }
  return list->get<std::vector<size_t>>();
}

Array read_entry(const json& entry, std::string_view data) {
  const std::vector<size_t> ends = whole_numbers(entry, "data_offsets");
  if (ends.size() != 2 || ends[0] > ends[1]) fail(ErrorKind::input, "the header has no valid 'data_offsets'");
  if (ends[1] > data.size()) {
    fail(ErrorKind::input, "its data ends at byte {} of {}; the file is cut short", ends[1], data.size());
  }
  return decode({parse_type(entry), whole_numbers(entry, "shape"), data.substr(ends[0], ends[1] - ends[0])});
}

}  // namespace

// The format has no magic number. UTF-16 text can have a zero and a brace in the same places, but not two zeros.
bool is_safetensors(std::string_view bytes) {
  if (bytes.size() <= length_size + 1 || bytes[length_size] != '{') return false;
  return little_endian(bytes, length_size) >> 48 == 0 || bytes.find("\"data_offsets\"") < 4096;
}

Array read_safetensors(std::string_view bytes, std::string_view member) {
  constexpr uint64_t longest_header = 100'000'000;  // The format's own limit.
  const uint64_t length = little_endian(bytes, length_size);
  bytes.remove_prefix(length_size);
  if (length > std::min<uint64_t>(bytes.size(), longest_header)) {
    fail(ErrorKind::input, "the .safetensors header claims {} bytes, and {} follow; the file is damaged or cut short",
         length, bytes.size());
  }
  const json header = json::parse(bytes.substr(0, length), nullptr, false);
  if (!header.is_object()) fail(ErrorKind::input, "the .safetensors header is not a JSON object");
  std::vector<std::string> names;
  for (const auto& item : header.items()) {
    if (item.key() != "__metadata__") names.push_back(item.key());
  }
  const std::string& name = names[choose_member(names, member)];
  return naming_errors(name, [&] { return read_entry(header.at(name), bytes.substr(length)); });
}

}  // namespace sfpusim
