#include "verify/sweep/domain.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"

namespace sfpusim {
namespace {

constexpr uint64_t most_slices = 1024;
constexpr int most_inputs_log2 = 40;

uint32_t word_of(uint64_t encoding, DType dtype) { return static_cast<uint32_t>(encoding << word_shift(dtype)); }

/// The first encoding for which `holds` is false, given that it is true for all before and none after.
template <class Predicate>
uint64_t first_not(Encodings span, Predicate holds) {
  if (span.first == span.end || holds(span.end - 1)) return span.end;
  while (span.first < span.end) {
    const uint64_t middle = (span.first + span.end) / 2;
    if (holds(middle)) {
      span.first = middle + 1;
    } else {
      span.end = middle;
    }
  }
  return span.first;
}

Encodings overlap(Encodings a, Encodings b) {
  const uint64_t first = std::max(a.first, b.first);
  return {first, std::max(first, std::min(a.end, b.end))};
}

/// Those of `half` that are in range. Within half of a dtype's encodings, values only rise or only fall.
Encodings in_range(Encodings half, DType dtype, SweepRange range) {
  const auto value = [&](uint64_t encoding) { return value_of(word_of(encoding, dtype), dtype); };
  half.end = first_not(half, [&](uint64_t e) { return !std::isnan(value(e)); });
  const bool rising = value(half.first) < value(half.end - 1);
  return {first_not(half, [&](uint64_t e) { return rising ? value(e) < range.low : value(e) > range.high; }),
          first_not(half, [&](uint64_t e) { return rising ? value(e) <= range.high : value(e) >= range.low; })};
}

std::vector<Encodings> spans_of(const SweepOperand& operand) {
  if (is_block_float(operand.dtype)) {
    fail(ErrorKind::usage,
         "{0} cannot be swept, since each value depends on 15 neighbours; sweep bfloat16 with --output-dtype {0}",
         name(operand.dtype));
  }
  const uint64_t half = uint64_t{1} << (is_32_bit(operand.dtype) ? 31 : 15);
  std::vector<Encodings> spans{{0, half}, {half, 2 * half}};
  if (!operand.range) return spans;
  for (Encodings& span : spans) span = in_range(span, operand.dtype, *operand.range);
  std::erase_if(spans, [](Encodings span) { return span.first >= span.end; });
  if (spans.empty()) {
    fail(ErrorKind::usage, "no {} value lies in the range {}:{}", name(operand.dtype), operand.range->low,
         operand.range->high);
  }
  return spans;
}

/// The value as fp32 bits. An integer is truncated, so that it stays in its binade.
uint32_t float_bits(uint32_t word, DType dtype) {
  if (!is_integer(dtype)) return word;
  const double value = value_of(word, dtype);
  const auto nearest = static_cast<float>(value);
  return bits_of(nearest) - (std::abs(double{nearest}) > std::abs(value) ? 1 : 0);
}

/// The finest cut that makes at most `most_slices` slices.
uint32_t slice_mask(const std::vector<Encodings>& spans, DType dtype) {
  for (int shift = 0; shift < fraction_bits(DType::float32); ++shift) {
    const auto slice = [&](uint64_t e) { return int64_t{float_bits(word_of(e, dtype), dtype) >> shift}; };
    uint64_t slices = 0;
    for (const Encodings span : spans) slices += std::abs(slice(span.end - 1) - slice(span.first)) + 1;
    if (slices <= most_slices) return ~uint32_t{0} << shift;
  }
  return ~fraction_mask;
}

enum class Magnitude { subnormal, ordinary, not_finite };

Magnitude magnitude(uint32_t word, DType dtype) {
  if (is_integer(dtype)) return Magnitude::ordinary;
  if ((word & exponent_mask) == exponent_mask) return Magnitude::not_finite;
  return (word & exponent_mask) == 0 ? Magnitude::subnormal : Magnitude::ordinary;
}

std::vector<uint32_t> special_words(DType dtype, bool with_one) {
  if (dtype == DType::int32) return {0, 1, 0xffff'ffff, 0x7fff'ffff, 0x8000'0001, 0x8000'0000};
  if (is_integer(dtype)) return {0, 1, dtype == DType::uint16 ? 0xffff : 0xffff'ffff};
  std::vector<uint32_t> words{0, sign_mask, 0x7f80'0000, 0xff80'0000, 0x7fc0'0000, 0x0080'0000, 0x8080'0000};
  if (with_one) words.push_back(bits_of(1));
  return words;
}

}  // namespace

Domain::Domain(std::span<const SweepOperand> operands) {
  if (operands.empty()) fail(ErrorKind::usage, "there is nothing to sweep: the op has no operand");
  for (const SweepOperand& operand : operands) {
    Operand& added = operands_.emplace_back(Operand{operand.dtype, spans_of(operand)});
    for (const Encodings span : added.spans) added.count += span.end - span.first;
  }
  if (is_32_bit(operands_.back().dtype)) group_size_ = 4 * batch_size;
  for (const Encodings span : operands_.back().spans) {
    for (uint64_t start = span.first / group_size_ * group_size_; start < span.end; start += group_size_) {
      group_starts_.push_back(start);
    }
  }
  slice_mask_ = slice_mask(operands_[0].spans, operands_[0].dtype);
}

uint64_t Domain::groups() const {
  uint64_t groups = group_starts_.size();
  auto work = static_cast<double>(groups * group_size_);
  for (size_t i = 0; i + 1 < operands_.size(); ++i) {
    groups *= operands_[i].count;
    work *= static_cast<double>(operands_[i].count);
  }
  if (std::log2(work) > most_inputs_log2) {
    fail(ErrorKind::usage, "this sweep would run 2^{:.1f} inputs, and the limit is 2^{}; narrow it with --range",
         std::log2(work), most_inputs_log2);
  }
  return groups;
}

Group Domain::group(uint64_t index) const {
  const uint64_t start = group_starts_[index % group_starts_.size()];
  Group group{std::vector<uint32_t>(operands_.size() - 1), {start, start + group_size_}};
  index /= group_starts_.size();
  for (size_t i = group.outer_words.size(); i-- > 0;) {
    const Operand& operand = operands_[i];
    const uint64_t place = index % operand.count;
    const Encodings first = operand.spans.front();
    const uint64_t encoding =
        place < first.end - first.first ? first.first + place : operand.spans.back().end - (operand.count - place);
    group.outer_words[i] = word_of(encoding, operand.dtype);
    index /= operand.count;
  }
  return group;
}

std::vector<Stretch> Domain::stretches(const Group& group, Encodings block) const {
  bool outer_special = false;
  for (size_t i = 0; i < group.outer_words.size(); ++i) {
    outer_special = outer_special || magnitude(group.outer_words[i], operands_[i].dtype) != Magnitude::ordinary;
  }
  const DType dtype = operands_.back().dtype;
  const auto kind = [&](uint64_t encoding) {
    const uint32_t word = word_of(encoding, dtype);
    const uint32_t first_word = group.outer_words.empty() ? word : group.outer_words[0];
    return std::pair(float_bits(first_word, operands_[0].dtype) & slice_mask_, magnitude(word, dtype));
  };
  std::vector<Stretch> found;
  for (const Encodings span : operands_.back().spans) {
    for (Encodings rest = overlap(span, block); rest.first < rest.end;) {
      const auto here = kind(rest.first);
      const uint64_t end = first_not(rest, [&](uint64_t e) { return kind(e) == here; });
      found.push_back({{rest.first, end}, here.first, outer_special || here.second != Magnitude::ordinary});
      rest.first = end;
    }
  }
  return found;
}

uint64_t Domain::inputs(Shard shard) const {
  uint64_t count = 0;
  for (uint64_t index = shard.index % shard.count, end = groups(); index < end; index += shard.count) {
    const uint64_t start = group_starts_[index % group_starts_.size()];
    for (const Encodings span : operands_.back().spans) {
      const Encodings shared = overlap(span, {start, start + group_size_});
      count += shared.end - shared.first;
    }
  }
  return count;
}

std::vector<std::vector<uint32_t>> special_inputs(std::span<const SweepOperand> operands) {
  std::vector<std::vector<uint32_t>> rows{{}};
  for (const SweepOperand& operand : operands) {
    std::vector<std::vector<uint32_t>> longer;
    for (const auto& row : rows) {
      for (const uint32_t word : special_words(operand.dtype, operands.size() > 1)) {
        if (longer.size() < batch_size) longer.emplace_back(row).push_back(word);
      }
    }
    rows = std::move(longer);
  }
  return rows;
}

}  // namespace sfpusim
