// Running products, on the FPU or on the host, are run again with one more stage switched on at a time.
#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "kernels/exact/exact_product.hpp"
#include "kernels/language/builtins/reducer.hpp"
#include "sim/tensix/unpack/convert.hpp"
#include "verify/explain/departure.hpp"
#include "verify/explain/drift.hpp"

namespace sfpusim::explainer {
namespace {

using language::Chain;
using language::HostChain;
using language::ProductWork;
using language::StrayFactors;

/// The first thing other than rounding that happened to a product. A special factor overrides the others.
struct ChainEvent {
  enum class Kind : uint8_t { none, overflow, flush, special };

  Kind kind = Kind::none;
  size_t step = 0;
  float before = 0;
  float factor = 0;
};

ChainEvent::Kind event_of(uint32_t before, uint32_t factor, uint32_t after) {
  if (exponent_field(factor) == 255) return ChainEvent::Kind::special;
  if (exponent_field(after) == 255) return ChainEvent::Kind::overflow;
  const bool lost = exponent_field(after) == 0 && float_of(before) != 0 && float_of(factor) != 0;
  return lost ? ChainEvent::Kind::flush : ChainEvent::Kind::none;
}

Reason stray_reason(const StrayFactors& stray) {
  if (stray.kind == StrayFactors::Kind::padding) {
    return {CauseKind::padding,
            fmt::format("Whole tiles are multiplied, and the {} elements that pad them hold {:.4g}, not 1.",
                        stray.count, stray.value)};
  }
  if (stray.kind == StrayFactors::Kind::repacked) {
    return {CauseKind::shared_exponent,
            "The last dimension is moved to the front, so each factor shares an exponent with new neighbours."};
  }
  return {CauseKind::formula,
          fmt::format("The host indexes tile-ordered data as if it were row-major. It finds {} of the {} lanes' "
                      "products, and takes other values in place of the rest. This is a fault of the code, not of "
                      "precision.",
                      stray.meant - stray.count, stray.meant)};
}

std::string fpu_chain_text(const Chain& chain) {
  if (!chain.fpu.fp32_dest) return "Each multiplication is four partial products, each rounded into the 16-bit Dst.";
  if (!chain.in_dest && chain.carry != DType::float32) {
    return "Dst has 32 bits, but each partial product is packed to bfloat16.";
  }
  const int bits = chain.carry != DType::float32 ? 7 : (chain.in_dest ? 9 : 10);
  return fmt::format("Dst has 32 bits, but the FPU reads the partial product back cut to {} fraction bits.", bits);
}

class ProductStudy {
 public:
  ProductStudy(const ProductWork& work, const NodeRun& run, Departures& departures)
      : work_(work),
        factors_{work.factors, work.width},
        run_(run),
        host_(run.options.host),
        dtype_(run.node.type.dtype),
        departures_(departures),
        events_(work.width) {}

  void add_all() {
    if (work_.stray.kind != StrayFactors::Kind::none) {
      departures_.add(RoundingSite::known, stray_reason(work_.stray), dtype_, exact(work_.factors));
    }
    std::visit([this](const auto& chain) { add_roundings(chain); }, work_.chain);
    const auto add_events = [&](Reason reason, std::initializer_list<ChainEvent::Kind> kinds) {
      departures_.add(RoundingSite::known, std::move(reason), dtype_, moved(run_.result, kinds));
    };
    add_events({CauseKind::range, range_text()}, {ChainEvent::Kind::overflow, ChainEvent::Kind::flush});
    add_events({CauseKind::special_value,
                on_host() ? "A partial product has left the range before it meets an infinity."
                          : "The FPU takes an infinity or a NaN for a large number, so it does not follow IEEE 754: a "
                            "small factor makes it finite again, and a zero makes it zero."},
               {ChainEvent::Kind::special});
  }

 private:
  struct Trial {
    Values values;
    std::string drift;
  };

  [[nodiscard]] bool on_host() const { return std::holds_alternative<HostChain>(work_.chain); }

  template <class Product>
  [[nodiscard]] Values in_result_order(Product product) const {
    return tabulate(run_.node.type.shape, host_, [&](size_t i) { return product(work_.columns[i]); });
  }

  [[nodiscard]] Values exact(Words words) const {
    const Shape shape{factors_.steps(), factors_.width};
    const Array all = exact_product({shape, Element::float32, std::move(words)}, reduction_of(shape, 0, false), host_);
    return in_result_order([&](size_t column) { return all[column]; });
  }

  /// `values` for the products that met one of these events. The others stay as they are.
  [[nodiscard]] Values moved(const Values& values, std::initializer_list<ChainEvent::Kind> kinds) const {
    return tabulate(values.shape(), host_, [&](size_t i) {
      return std::ranges::count(kinds, events_[work_.columns[i]].kind) != 0 ? values[i] : departures_.last()[i];
    });
  }
  [[nodiscard]] Values in_range(const Values& values) const { return moved(values, {ChainEvent::Kind::none}); }

  /// `multiply` runs the products under a watcher, and gives their words.
  template <class Multiply>
  Trial attempt(bool copies_first, Multiply multiply) {
    std::vector<bool> live(work_.width);
    for (const size_t column : work_.columns) live[column] = true;
    Drift drift;
    const Words words = multiply([&](const language::ChainStep& at) {
      for (size_t i = 0; i < at.after.size(); ++i) {
        if (!live[at.first_column + i]) continue;
        ChainEvent& event = events_[at.first_column + i];
        const ChainEvent now{event_of(at.before[i], at.factor[i], at.after[i]), at.step, float_of(at.before[i]),
                             float_of(at.factor[i])};
        if (event.kind == ChainEvent::Kind::none || now.kind == ChainEvent::Kind::special) event = now;
        if (event.kind != ChainEvent::Kind::none || (at.step == 0 && copies_first)) continue;
        drift.add(now.before, now.factor, float_of(at.after[i]));
      }
    });
    return {in_result_order([&](size_t column) { return float_of(words[column]); }),
            drift.text(work_.joined ? 1 : work_.columns.size())};
  }

  void add_roundings(const HostChain& chain) {
    const Trial trial =
        attempt(false, [&](const auto& watch) { return Words(1, run_on_host(chain, work_.factors, watch)); });
    std::string text = fmt::format("The host multiplies the last {} values in order, {}.{}", factors_.steps(),
                                   rounding_text(chain), trial.drift);
    if (chain.accumulator != DType::float32) {
      text +=
          fmt::format(" Accumulated in float32, the same values would give {:.6g}.", round_to(in_float32(0), dtype_));
    }
    departures_.add(RoundingSite::known, {CauseKind::pack_rounding, text}, chain.accumulator, in_range(trial.values));
    departures_.add_conversion(
        RoundingSite::host,
        {CauseKind::pack_rounding, fmt::format("The finished product is rounded to {}.", name(dtype_))}, dtype_,
        in_range(run_.result));
  }

  void add_roundings(const Chain& chain) {
    const auto run = [&](const Chain& changed) {
      return attempt(!chain.from_one, [&](const auto& watch) { return run_chain(changed, factors_, host_, watch); });
    };
    Chain unpacked = chain;
    unpacked.output = chain.fpu.fp32_dest ? DType::float32 : DType::bfloat16;
    if (is_block_float(chain.carry)) unpacked.carry = DType::bfloat16;
    Chain full = unpacked;
    full.fpu.fidelity = Fidelity::hifi4;
    // All run first: a product that leaves the range in any of them is kept out of the roundings.
    run(chain);
    const Trial rounded = run(full);
    const Trial phased = chain.fpu.fidelity == Fidelity::hifi4 ? rounded : run(unpacked);
    const std::string in_full = float32_text();

    if (chain.input == DType::float32) {
      Words narrow(work_.factors.size());
      unpack_words({chain.input, UnpackPath::src, chain.fpu.fp32_dest}, work_.factors, narrow);
      departures_.add(RoundingSite::known, unpack_reason(chain.fpu.fp32_dest), unpacked.output,
                      exact(std::move(narrow)));
    }
    departures_.add(RoundingSite::known, {CauseKind::fpu_rounding, fpu_chain_text(chain) + rounded.drift + in_full},
                    unpacked.output, in_range(rounded.values));
    Reason fidelity = fidelity_reason(chain.fpu.fidelity);
    fidelity.text += phased.drift;
    departures_.add(RoundingSite::known, std::move(fidelity), unpacked.output, in_range(phased.values));
    departures_.add_pack(dtype_, in_range(run_.result));
  }

  [[nodiscard]] float in_float32(size_t column) const {
    float product = 1;
    for (size_t at = column; at < work_.factors.size(); at += work_.width) product *= float_of(work_.factors[at]);
    return product;
  }

  /// What a chain that kept all of float32, as the SFPU can, would make of the same factors.
  [[nodiscard]] std::string float32_text() const {
    double worst = 0;
    double together = 1;
    for (size_t i = 0; i < work_.columns.size(); ++i) {
      const double exact = departures_.last()[i];
      const float product = in_float32(work_.columns[i]);
      if (events_[work_.columns[i]].kind != ChainEvent::Kind::none || !std::isnormal(product / exact)) continue;
      worst = std::max(worst, std::abs(round_to(product, dtype_) / exact - 1));
      together *= product / exact;
    }
    if (work_.joined) {
      return fmt::format(" Accumulated in full float32, these steps would be off by {}.", percent_text(together - 1));
    }
    return fmt::format(" Accumulated in full float32 and rounded once, no product would be off by more than {}.",
                       percent_text(worst));
  }

  [[nodiscard]] std::string range_text() const {
    std::string text;
    for (const ChainEvent::Kind kind : {ChainEvent::Kind::overflow, ChainEvent::Kind::flush}) {
      const ChainEvent* first = nullptr;
      size_t count = 0;
      for (const size_t column : work_.columns) {
        const ChainEvent& event = events_[column];
        if (event.kind != kind) continue;
        ++count;
        if (first == nullptr || event.step < first->step) first = &event;
      }
      if (first == nullptr) continue;
      const bool overflows = kind == ChainEvent::Kind::overflow;
      text += on_host() ? fmt::format("The host's partial product {} at step {} of {}",
                                      overflows ? "overflows" : "underflows", first->step + 1, factors_.steps())
                        : fmt::format("The partial product {} in {} of {} chains, first at step {} ({} {})",
                                      overflows ? "overflows" : "is flushed to zero", count, work_.columns.size(),
                                      first->step + 1, work_.joined ? "tile" : "index", first->step);
      text += fmt::format(", where {:.4g} is multiplied by {:.4g}. ", first->before, first->factor);
    }
    return text + "float32 has the same exponent range as bfloat16.";
  }

  const ProductWork& work_;
  language::Factors factors_;
  const NodeRun& run_;
  const Threads& host_;
  DType dtype_;
  Departures& departures_;
  std::vector<ChainEvent> events_;  ///< For each column.
};

}  // namespace

void add_product_departures(const ProductWork& work, const NodeRun& run, Departures& departures) {
  ProductStudy(work, run, departures).add_all();
}

}  // namespace sfpusim::explainer
