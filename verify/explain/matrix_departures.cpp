// A matrix product or a sum is run again with one more stage of the matrix unit switched on at a time.
#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "kernels/language/builtins/reducer.hpp"
#include "verify/explain/departure.hpp"

namespace sfpusim::explainer {
namespace {

using language::MatrixProduct;

template <class Change>
Array with_each_word(const Array& values, Change change) {
  Words words(values.size());
  std::ranges::transform(values.words(), words.begin(), change);
  return {values.shape(), Element::float32, std::move(words)};
}

/// The part of each value that these bits of an 11-bit significand make up.
Array piece_of(const Array& values, uint32_t bits) {
  return with_each_word(values, [bits](uint32_t word) {
    if (!std::isfinite(float_of(word))) return (bits & 0x400) != 0 ? word : 0;
    const uint32_t power = word & ~fraction_mask;
    const float kept = float_of(power | (word & fraction_mask & bits << 13));
    return bits_of((bits & 0x400) != 0 ? kept : kept - float_of(power));
  });
}

/// The exact sum of what the phases multiply.
Array sum_of_phases(const MatrixProduct& product, const Array& left, const Array& right, const Threads& host) {
  const auto phases = std::span(multiply_phases).first(static_cast<size_t>(product.setup.fpu.fidelity));
  const size_t in_rectangle = phases.size() == 3 ? 2 : phases.size();
  uint32_t a_bits = 0;
  uint32_t b_bits = 0;
  for (const MultiplyPhase& phase : phases.first(in_rectangle)) {
    a_bits |= phase.a_bits;
    b_bits |= phase.b_bits;
  }
  Array most = exact_matmul(piece_of(left, b_bits), piece_of(right, a_bits), product.shape, host);
  if (in_rectangle == phases.size()) return most;
  const Array rest =
      exact_matmul(piece_of(left, phases[2].b_bits), piece_of(right, phases[2].a_bits), product.shape, host);
  Doubles total(most.size());
  for (size_t i = 0; i < total.size(); ++i) total[i] = most[i] + (std::isfinite(rest[i]) ? rest[i] : 0);
  return {most.shape(), std::move(total)};
}

std::string matrix_fidelity_text(const MatrixSetup& setup) {
  const int in_a = setup.fpu.fidelity == Fidelity::lofi ? 5 : 10;
  const int in_b = setup.fpu.fidelity >= Fidelity::hifi3 ? 11 : 7;
  const std::string bits =
      setup.product == TileProduct::whole
          ? fmt::format("{} bits of the first operand and {} of the second", in_b, in_a)
          : fmt::format("{} bits of each value", setup.product == TileProduct::first_row ? in_a : in_b);
  const bool corner = setup.fpu.fidelity == Fidelity::hifi3 && setup.product == TileProduct::whole;
  return fmt::format("At {} the matrix unit multiplies with {}{}. What it drops always makes a product smaller.",
                     name(setup.fpu.fidelity), bits, corner ? ", but not their low bits with each other" : "");
}

std::string accumulation_text(const MatrixProduct& product) {
  const FpuSetup& fpu = product.setup.fpu;
  const size_t roundings = divide_up(product.shape.depth, 16) * static_cast<size_t>(fpu.fidelity);
  return fmt::format(
      "Each sum of {} terms is kept in a {}-bit Dst, and rounded to {} significant bits by each of {} instructions. A "
      "term below half of the last place is lost, so a long sum of one sign stalls.",
      product.shape.depth, fpu.fp32_dest ? 32 : 16, fpu.fp32_dest ? 24 : 8, roundings);
}

}  // namespace

void add_matrix_departures(const language::MatrixWork& work, const NodeRun& run, Departures& departures) {
  const Threads& host = run.options.host;
  const MatrixSetup& setup = work.product.setup;
  const DType dst = setup.fpu.fp32_dest ? DType::float32 : DType::bfloat16;
  const auto add = [&](RoundingSite place, Reason reason, Array values) {
    departures.add(place, std::move(reason), dst, Values(std::move(values)));
  };
  const auto narrowed = [&](uint32_t word) { return word & (setup.fpu.fp32_dest ? tf32_mask : bf16_mask); };
  const Array in_b = with_each_word(work.left, narrowed);
  const Array in_a = with_each_word(work.right, narrowed);
  if (setup.left == DType::float32 || setup.right == DType::float32) {
    add(RoundingSite::unpacker, unpack_reason(setup.fpu.fp32_dest), exact_matmul(in_b, in_a, work.product.shape, host));
  }
  add(RoundingSite::fpu, {CauseKind::fidelity, matrix_fidelity_text(setup)},
      sum_of_phases(work.product, in_b, in_a, host));

  MatrixProduct trial = work.product;
  trial.setup.fpu = {Arch::blackhole, true, setup.fpu.fidelity};
  trial.setup.output = DType::float32;
  add(RoundingSite::fpu,
      {CauseKind::fpu_rounding,
       "The matrix unit adds products in groups of eight, and rounds each to ten bits below the largest of its group, "
       "whatever the width of Dst."},
      trial.run_with_exact_total(in_b, in_a, host));
  trial.setup.fpu.fp32_dest = setup.fpu.fp32_dest;
  add(RoundingSite::fpu, {CauseKind::accumulation, accumulation_text(work.product)}, trial.run(in_b, in_a, host));
  if (setup.fpu.arch == Arch::wormhole && setup.fpu.fp32_dest) {
    trial.setup.fpu.arch = Arch::wormhole;
    add(RoundingSite::known,
        {CauseKind::erratum,
         "Wormhole makes a sum 2^27 times too large when it cancels to exactly minus one in the last place of a "
         "32-bit Dst."},
        trial.run(in_b, in_a, host));
  }
  departures.add_pack(setup.output, run.result);
}

}  // namespace sfpusim::explainer
