// Computing a Meaning.
#include <algorithm>
#include <array>

#include "kernels/exact/meaning.hpp"

namespace sfpusim {
namespace {

/// A graph's intermediates for this many elements stay in the first-level cache.
constexpr size_t strip = 512;
constexpr size_t most_operands = 8;

/// Buffers for one strip, handed out and taken back like a stack.
class Scratch {
 public:
  double* take() {
    if (used_ == buffers_.size()) buffers_.emplace_back(strip);
    return buffers_[used_++].data();
  }
  [[nodiscard]] size_t mark() const { return used_; }
  void release(size_t mark) { used_ = mark; }

 private:
  std::vector<Doubles> buffers_;
  size_t used_ = 0;
};

/// Elements [first, first + count) of the arguments, and the steps of a sequence so far.
struct Strip {
  const double* const* arguments;
  size_t first;
  size_t count;
  Scratch& scratch;
  size_t first_step = SIZE_MAX;
  std::vector<const double*> steps;
};

/// Returns where the values are: in `out`, or in the argument that the meaning merely names.
const double* compute(const Meaning& meaning, Strip& at, double* out) {
  if (meaning.kind == Meaning::Kind::constant) {
    std::fill_n(out, at.count, meaning.constant);
    return out;
  }
  if (meaning.kind == Meaning::Kind::argument) {
    const size_t i = meaning.argument;
    return i < at.first_step ? at.arguments[i] + at.first : at.steps[i - at.first_step];
  }
  if (meaning.kind == Meaning::Kind::sequence) {
    at.first_step = meaning.argument;
    for (const Meaning& step : meaning.operands) at.steps.push_back(compute(step, at, at.scratch.take()));
    return at.steps.back();
  }
  const size_t mark = at.scratch.mark();
  std::array<const double*, most_operands> operands{};
  for (size_t i = 0; i < meaning.operands.size(); ++i) {
    operands.at(i) = compute(meaning.operands[i], at, at.scratch.take());
  }
  meaning.function->apply(operands.data(), out, at.count);
  at.scratch.release(mark);
  return out;
}

void mark_used(const Meaning& meaning, std::vector<bool>& used) {
  if (meaning.kind == Meaning::Kind::argument && meaning.argument < used.size()) used[meaning.argument] = true;
  for (const Meaning& operand : meaning.operands) mark_used(operand, used);
}

/// Elements of `array` as broadcast to `shape`, in `buffer` unless they can be read in place.
const double* block_of(const Array& array, const Shape& shape, size_t first, size_t count, Doubles& buffer) {
  const bool same_size = array.size() == element_count(shape);
  if (same_size && array.element() == Element::float64) return array.doubles().data() + first;
  buffer.resize(count);
  if (same_size) {
    array.read(first, buffer);
  } else if (array.size() == 1) {
    std::fill(buffer.begin(), buffer.end(), array[0]);
  } else {
    for (size_t i = 0; i < count; ++i) buffer[i] = array[broadcast_index(first + i, array.shape(), shape)];
  }
  return buffer.data();
}

/// With `all_shapes`, an argument that the meaning ignores still broadcasts the result, as x does in fill(x, 1).
Array evaluate_elementwise(const Meaning& meaning, std::span<const Array> arguments, bool all_shapes,
                           const Threads& host) {
  std::vector<bool> used(arguments.size());
  mark_used(meaning, used);
  Shape shape;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (used[i] || all_shapes) shape = broadcast_shapes(shape, arguments[i].shape());
  }
  Doubles result(element_count(shape));
  parallel_blocks(result.size(), 16 * strip, host, [&](size_t first, size_t count) {
    std::vector<Doubles> buffers(arguments.size());
    std::vector<const double*> blocks(arguments.size());
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (used[i]) blocks[i] = block_of(arguments[i], shape, first, count, buffers[i]);
    }
    evaluate_block(meaning, blocks.data(), &result[first], count);
  });
  return {shape, std::move(result)};
}

Array evaluate_part(const Meaning& meaning, std::span<const Array> arguments, const Threads& host) {
  if (is_elementwise(meaning)) return evaluate_elementwise(meaning, arguments, false, host);
  std::vector<Array> values;
  if (meaning.kind == Meaning::Kind::sequence) {
    values.assign(arguments.begin(), arguments.end());
    for (const Meaning& step : meaning.operands) values.push_back(evaluate_part(step, values, host));
    return values.back();
  }
  Meaning outer{.kind = Meaning::Kind::function, .function = meaning.function};
  for (const Meaning& operand : meaning.operands) {
    outer.operands.push_back({.kind = Meaning::Kind::argument, .argument = values.size()});
    values.push_back(evaluate_part(operand, arguments, host));
  }
  if (meaning.kind == Meaning::Kind::array_function) return meaning.array_function.apply(values, host);
  return evaluate_elementwise(outer, values, true, host);
}

}  // namespace

void evaluate_block(const Meaning& meaning, const double* const* arguments, double* out, size_t count) {
  thread_local Scratch scratch;
  for (size_t first = 0; first < count; first += strip) {
    scratch.release(0);
    Strip at{arguments, first, std::min(strip, count - first), scratch};
    const double* values = compute(meaning, at, out + first);
    if (values != out + first) std::copy_n(values, at.count, out + first);
  }
}

Array evaluate(const Meaning& meaning, std::span<const Array> arguments, const Threads& host) {
  if (is_elementwise(meaning)) return evaluate_elementwise(meaning, arguments, true, host);
  return evaluate_part(meaning, arguments, host);
}

}  // namespace sfpusim
