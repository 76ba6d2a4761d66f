#include "inspect/exec/line.hpp"

#include <charconv>
#include <nlohmann/json.hpp>

#include "base/error.hpp"

namespace sfpusim {
namespace {

/// Printing a value recurses, so its depth has a limit.
constexpr int max_depth = 64;

Json parse_object(std::string_view text) {
  const auto limit_depth = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    if (depth > max_depth) fail(ErrorKind::input, "values nest more than {} deep", max_depth);
    return true;
  };
  try {
    Json json = Json::parse(text, limit_depth);
    if (json.is_object()) return json;
  } catch (const Json::parse_error& error) {
    fail(ErrorKind::input, "this is not JSON from column {} on; each line must be one whole object", error.byte);
  } catch (const Json::out_of_range&) {
    fail(ErrorKind::input, "a number is too large");
  }
  fail(ErrorKind::input, "each line must be one JSON object");
}

std::vector<uint32_t> parse_hex(const Json& value, const std::string& key, size_t digits) {
  if (!value.is_string()) fail(ErrorKind::input, "'{}' must be a string of hex digits", key);
  const auto& text = value.get_ref<const std::string&>();
  if (const size_t bad = text.find_first_not_of("0123456789abcdefABCDEF"); bad != std::string::npos) {
    fail(ErrorKind::input, "character {} of '{}' is not a hex digit", bad + 1, key);
  }
  if (text.empty() || text.size() % digits != 0) {
    fail(ErrorKind::input, "'{}' has {} hex digits, where each element takes {}", key, text.size(), digits);
  }
  std::vector<uint32_t> numbers(text.size() / digits);
  for (size_t i = 0; i < numbers.size(); ++i) {
    std::from_chars(&text[i * digits], &text[i * digits] + digits, numbers[i], 16);
  }
  return numbers;
}

uint32_t parse_word(const Json& value, const std::string& key) {
  const std::vector<uint32_t> words = parse_hex(value, key, 8);
  if (words.size() != 1) fail(ErrorKind::input, "'{}' must be one word of 8 hex digits, not {}", key, words.size());
  return words[0];
}

int digits_of(DstFormat format) { return is_32_bit(format) ? 8 : 4; }
int shift_of(DstFormat format) { return format == DstFormat::bf16 ? 16 : 0; }

}  // namespace

ExecLine::ExecLine(std::string_view text) : json_(std::make_unique<Json>(parse_object(text))) {}
ExecLine::~ExecLine() = default;

bool ExecLine::has(const std::string& key) const { return json_->contains(key) && !json_->at(key).is_null(); }

const Json& ExecLine::at(const std::string& key) const {
  if (!has(key)) fail(ErrorKind::input, "'{}' is missing", key);
  return json_->at(key);
}

bool ExecLine::flag(const std::string& key) const {
  if (has(key) && !at(key).is_boolean()) fail(ErrorKind::input, "'{}' must be true or false", key);
  return has(key) && at(key).get<bool>();
}

std::string ExecLine::text(const std::string& key) const {
  if (!at(key).is_string()) fail(ErrorKind::input, "'{}' must be a string", key);
  return at(key).get<std::string>();
}

std::vector<uint32_t> ExecLine::numbers(const std::string& key, int digits) const {
  return parse_hex(at(key), key, digits);
}

uint32_t ExecLine::word(const std::string& key) const { return parse_word(at(key), key); }

std::vector<uint32_t> ExecLine::word_list(const std::string& key) const {
  if (!at(key).is_array()) fail(ErrorKind::input, "'{}' must be a list of words of 8 hex digits", key);
  std::vector<uint32_t> words;
  for (const Json& value : at(key)) words.push_back(parse_word(value, fmt::format("{}[{}]", key, words.size())));
  return words;
}

void ExecLine::set_numbers(const std::string& key, std::span<const uint32_t> numbers, int digits) {
  std::string text;
  for (const uint32_t number : numbers) {
    for (int digit = digits - 1; digit >= 0; --digit) text += "0123456789abcdef"[(number >> (4 * digit)) & 15];
  }
  (*json_)[key] = std::move(text);
}

std::string ExecLine::dump() const { return json_->dump(); }

std::vector<uint32_t> read_dst(const ExecLine& line, const std::string& key, DstFormat format) {
  std::vector<uint32_t> words = line.numbers(key, digits_of(format));
  for (uint32_t& word : words) word <<= shift_of(format);
  return words;
}

void write_dst(ExecLine& line, const std::string& key, std::vector<uint32_t> words, DstFormat format) {
  for (uint32_t& word : words) word >>= shift_of(format);
  line.set_numbers(key, words, digits_of(format));
}

DstFormat dst_format_of(const ExecLine& line, Arch arch) {
  const DstFormat format = parse_dst_format(line.text("dst_format"));
  if (is_32_bit(format) && !chip(arch).has_fp32_dest) {
    fail(ErrorKind::unsupported, "{} has no {} Dst", name(arch), name(format));
  }
  return format;
}

}  // namespace sfpusim
