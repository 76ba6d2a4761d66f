// Ranges and shards as users write them.

#include <charconv>

#include "arch/literal.hpp"
#include "base/error.hpp"
#include "verify/sweep/sweep.hpp"

namespace sfpusim {
namespace {

std::optional<uint32_t> whole_number(std::string_view text) {
  uint32_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace

SweepRange parse_sweep_range(std::string_view text) {
  if (const size_t colon = text.find(':'); colon != std::string_view::npos) {
    const auto low = typed_number(text.substr(0, colon));
    const auto high = typed_number(text.substr(colon + 1));
    if (low && high) return {*low, *high};
  }
  fail(ErrorKind::usage, "a range is two numbers, LO:HI, such as 0.5:2 or -inf:0; '{}' is not", text);
}

std::string to_string(SweepRange range) { return fmt::format("{}:{}", range.low, range.high); }

Shard parse_shard(std::string_view text) {
  if (const size_t slash = text.find('/'); slash != std::string_view::npos) {
    const auto index = whole_number(text.substr(0, slash));
    const auto count = whole_number(text.substr(slash + 1));
    if (index && count && *count > 0 && *index <= *count) return {*index, *count};
  }
  fail(ErrorKind::usage, "a shard is I/N, with I from 1 to N or from 0 to N - 1; '{}' is not", text);
}

std::string to_string(Shard shard) { return fmt::format("{}/{}", shard.index, shard.count); }

}  // namespace sfpusim
