// A chain's departures from the exact product, one at a time.
#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "kernels/exact/exact_product.hpp"
#include "kernels/language/builtins/chain.hpp"
#include "kernels/language/builtins/drift.hpp"
#include "sim/tensix/unpack/convert.hpp"

namespace sfpusim::language {
namespace {

/// The first thing other than rounding that happened to a product. A special factor overrides the others.
struct Event {
  enum class Kind : uint8_t { none, overflow, flush, special };

  Kind kind = Kind::none;
  size_t step = 0;
  float before = 0;
  float factor = 0;
};

Event::Kind event_of(uint32_t before, uint32_t factor, uint32_t after) {
  if (exponent_field(factor) == 255) return Event::Kind::special;
  if (exponent_field(after) == 255) return Event::Kind::overflow;
  const bool lost = exponent_field(after) == 0 && float_of(before) != 0 && float_of(factor) != 0;
  return lost ? Event::Kind::flush : Event::Kind::none;
}

class ChainLadder {
 public:
  ChainLadder(const Chain& chain, const Factors& factors, const ChainView& view, const Threads& host)
      : chain_(chain), factors_(factors), view_(view), host_(host), events_(factors.width), live_(factors.width) {
    for (size_t i = 0; i < element_count(view.shape); ++i) {
      columns_.push_back(view.column(i));
      live_[columns_.back()] = true;
    }
  }

  std::vector<Stage> climb() {
    Chain unpacked = chain_;
    unpacked.output = chain_.fpu.fp32_dest ? DType::float32 : DType::bfloat16;
    if (is_block_float(chain_.carry)) unpacked.carry = DType::bfloat16;
    Chain full = unpacked;
    full.fpu.fidelity = Fidelity::hifi4;
    // All three run first: a product that leaves the range in any of them is kept out of the rounding stages.
    const Trial device = attempt(chain_);
    const Trial rounded = attempt(full);
    const Trial phased = full.fpu.fidelity == chain_.fpu.fidelity ? rounded : attempt(unpacked);

    values_ = exact_ = exact(Words(factors_.words.begin(), factors_.words.end()));
    if (chain_.input == DType::float32) narrow_factors();
    add(CauseKind::fpu_rounding, rounded.words, {Event::Kind::none}, rounding_reason(rounded));
    add(CauseKind::fidelity, phased.words, {Event::Kind::none},
        fmt::format("At {} the FPU leaves out the products of the operands' low bits.{}", name(chain_.fpu.fidelity),
                    phased.drift.text(final_products())));
    add_packing(device.words);
    add(CauseKind::range, device.words, {Event::Kind::overflow, Event::Kind::flush}, range_reason());
    add(CauseKind::special_value, device.words, {Event::Kind::special},
        "The FPU takes an infinity or a NaN for a large number, so it does not follow IEEE 754: a small factor makes "
        "it finite again, and a zero makes it zero.");
    return std::move(stages_);
  }

 private:
  struct Trial {
    Words words;
    Drift drift;
  };

  [[nodiscard]] size_t final_products() const { return view_.joined ? 1 : columns_.size(); }

  Trial attempt(const Chain& chain) {
    Trial trial;
    trial.words = run_chain(chain, factors_, host_, [&](const ChainStep& at) {
      for (size_t i = 0; i < at.after.size(); ++i) {
        if (!live_[at.first_column + i]) continue;
        Event& event = events_[at.first_column + i];
        const Event now{event_of(at.before[i], at.factor[i], at.after[i]), at.step, float_of(at.before[i]),
                        float_of(at.factor[i])};
        if (event.kind == Event::Kind::none || now.kind == Event::Kind::special) event = now;
        const bool copied = at.step == 0 && !chain.from_one;
        if (event.kind == Event::Kind::none && !copied) trial.drift.add(now.before, now.factor, float_of(at.after[i]));
      }
    });
    return trial;
  }

  /// In the result's order.
  [[nodiscard]] Doubles exact(Words words) const {
    const Shape shape{factors_.steps(), factors_.width};
    const Array products =
        exact_product({shape, Element::float32, std::move(words)}, reduction_of(shape, 0, false), host_);
    Doubles values(columns_.size());
    std::ranges::transform(columns_, values.begin(), [&](size_t column) { return products[column]; });
    return values;
  }

  void push(CauseKind kind, Doubles values, std::string reason) {
    const auto same = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
    if (std::ranges::equal(values, values_, same)) return;
    values_ = values;
    stages_.push_back({kind, Array(view_.shape, std::move(values)), std::move(reason)});
  }

  /// Moves the products that met one of these events on to `words`.
  void add(CauseKind kind, const Words& words, std::initializer_list<Event::Kind> events, std::string reason) {
    Doubles values = values_;
    for (size_t i = 0; i < values.size(); ++i) {
      if (std::ranges::count(events, events_[columns_[i]].kind) != 0) values[i] = float_of(words[columns_[i]]);
    }
    push(kind, std::move(values), std::move(reason));
  }

  void narrow_factors() {
    Words narrow(factors_.words.size());
    unpack_words({chain_.input, UnpackPath::src, chain_.fpu.fp32_dest}, factors_.words, narrow);
    push(CauseKind::unpack_narrowing, exact(std::move(narrow)),
         fmt::format("On its way to the FPU each float32 factor is cut to {} fraction bits, always toward zero.",
                     chain_.fpu.fp32_dest ? 10 : 7));
  }

  void add_packing(const Words& words) {
    if (is_block_float(chain_.output)) {
      add(CauseKind::shared_exponent, words, {Event::Kind::none},
          fmt::format("Packed as {}, 16 neighbouring products share the exponent of the largest.",
                      name(chain_.output)));
    } else {
      add(CauseKind::pack_rounding, words, {Event::Kind::none},
          fmt::format("The packer rounds the finished product from the 32-bit Dst to {}.", name(chain_.output)));
    }
  }

  [[nodiscard]] std::string rounding_reason(const Trial& trial) const {
    std::string how = "Each multiplication is four partial products, each rounded into the 16-bit Dst.";
    if (chain_.fpu.fp32_dest && (chain_.in_dest || chain_.carry == DType::float32)) {
      const int bits = chain_.carry != DType::float32 ? 7 : chain_.in_dest ? 9 : 10;
      how = fmt::format("Dst has 32 bits, but the FPU reads the partial product back cut to {} fraction bits.", bits);
    } else if (chain_.fpu.fp32_dest) {
      how = "Dst has 32 bits, but each partial product is packed to bfloat16.";
    }
    return how + trial.drift.text(final_products()) + ieee_text();
  }

  /// What a chain that kept all of float32, as the SFPU can, would make of the same factors.
  [[nodiscard]] std::string ieee_text() const {
    double worst = 0;
    double together = 1;
    for (size_t i = 0; i < columns_.size(); ++i) {
      float product = 1;
      for (size_t step = 0; step < factors_.steps(); ++step) {
        product *= float_of(factors_.words[step * factors_.width + columns_[i]]);
      }
      if (events_[columns_[i]].kind != Event::Kind::none || !std::isnormal(product / exact_[i])) continue;
      worst = std::max(worst, std::abs(round_to(product, chain_.output) / exact_[i] - 1));
      together *= product / exact_[i];
    }
    if (view_.joined) {
      return fmt::format(" Accumulated in full float32, these steps would be off by {}.", percent_text(together - 1));
    }
    return fmt::format(" Accumulated in full float32 and rounded once, no product would be off by more than {}.",
                       percent_text(worst));
  }

  [[nodiscard]] std::string range_reason() const {
    std::string text;
    for (const Event::Kind kind : {Event::Kind::overflow, Event::Kind::flush}) {
      const Event* first = nullptr;
      size_t count = 0;
      for (const size_t column : columns_) {
        const Event& event = events_[column];
        if (event.kind != kind) continue;
        ++count;
        if (first == nullptr || event.step < first->step) first = &event;
      }
      if (first == nullptr) continue;
      text += fmt::format(
          "{}The partial product {} in {} of {} chains, first at step {} ({} {}), where {:.4g} is "
          "multiplied by {:.4g}.",
          text.empty() ? "" : " ", kind == Event::Kind::overflow ? "overflows" : "is flushed to zero", count,
          columns_.size(), first->step + 1, view_.joined ? "tile" : "index", first->step, first->before, first->factor);
    }
    return text + " A 32-bit Dst has the same exponent range.";
  }

  const Chain& chain_;
  const Factors& factors_;
  const ChainView& view_;
  const Threads& host_;
  std::vector<size_t> columns_;  ///< Of each element of the result.
  std::vector<Event> events_;    ///< By column, like `live_`.
  std::vector<bool> live_;
  Doubles exact_;
  Doubles values_;  ///< After the last stage.
  std::vector<Stage> stages_;
};

}  // namespace

std::vector<Stage> chain_stages(const Chain& chain, const Factors& factors, const ChainView& view,
                                const Threads& host) {
  return ChainLadder(chain, factors, view, host).climb();
}

}  // namespace sfpusim::language
