#include "verify/explain/departure.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace sfpusim::explainer {
namespace {

bool is_denormal(double value) { return value != 0 && std::abs(value) < smallest_normal; }

template <class Test>
bool any_operand(const Departure& departure, size_t index, Test test) {
  // What a store or the packer does depends only on the value that it is given.
  if (departure.place == RoundingSite::store || departure.place == RoundingSite::packer) return false;
  return std::ranges::any_of(departure.operands, [&](const Values& operand) { return test(operand[index]); });
}

bool is_special(const Departure& departure, size_t index, double before, double after) {
  if (std::isnan(before) || before == after) return true;  // Equal, yet changed: the sign of a zero.
  if (any_operand(departure, index, [](double v) { return !std::isfinite(v); })) return true;
  // An infinite exact result is a pole, unless an operand is so large that even a double overflows.
  if (std::isinf(before)) return !any_operand(departure, index, [](double v) { return std::abs(v) > 170; });
  if (std::isnan(after)) return std::isfinite(round_to(before, DType::float32));
  return std::isinf(after) && any_operand(departure, index, [](double v) { return v == 0; });
}

bool is_out_of_range(const Departure& departure, size_t index, double before, double after) {
  const DType format = departure.format;
  if (!std::isfinite(before) || !std::isfinite(after)) return true;
  if (is_integer(format)) return std::abs(round_to(before, format) - before) >= 1;
  if (std::isinf(round_to(before, DType::float32))) return true;
  if (departure.place == RoundingSite::host) return after == 0 && is_denormal(before);
  if (is_denormal(before) || any_operand(departure, index, is_denormal)) return true;
  // A multiply-add drops a product below the normal range, so a correction this small cannot be applied.
  const double error = std::abs(after - before);
  const bool arithmetic = departure.place == RoundingSite::kernel || departure.place == RoundingSite::fpu;
  return arithmetic && error < 2 * smallest_normal && error > 2 * spacing(before, format);
}

const char* special_reason(RoundingSite place) {
  switch (place) {
    case RoundingSite::host: return "The conversion does not keep this special value.";
    case RoundingSite::unpacker:
      return "On the way into Dst, -0 becomes +0, and through the FPU a NaN becomes an infinity.";
    case RoundingSite::fpu:
      return "The FPU does not know NaN, infinity or -0: it takes exponent 255 as an ordinary exponent, so a NaN or an "
             "infinity is only a large number.";
    case RoundingSite::kernel:
      return "The kernel gives the wrong result for a special or out-of-domain value: the SFPU treats none apart "
             "unless the kernel's own instructions do.";
    case RoundingSite::store:
      return "A store to a 16-bit Dst drops the low bits, and with them all that marks this NaN.";
    default: return "Except to float32, the packer turns a NaN into an infinity and -0 into +0.";
  }
}

/// Such a kernel may well make its NaN, and lose it only when it rounds.
bool loses_nan_in_bfloat16(const Departure& departure) {
  if (departure.place != RoundingSite::kernel || departure.format != DType::bfloat16) return false;
  for (size_t i = 0; i < departure.after.size(); ++i) {
    if (std::isnan(departure.before[i]) && std::isinf(departure.after[i])) return true;
  }
  return false;
}

std::string range_reason(const Departure& departure) {
  if (is_integer(departure.format)) return fmt::format("The value does not fit in {}.", name(departure.format));
  if (departure.place == RoundingSite::host)
    return fmt::format("The value is outside {}'s range.", name(departure.format));
  if (departure.place == RoundingSite::kernel) {
    return "A value inside the kernel leaves the exponent's range: the SFPU flushes anything below 1.2e-38 to zero, "
           "even a product that only corrects the result, and overflows above 3.4e38.";
  }
  return "A value leaves the exponent's range: the device flushes anything below 1.2e-38 to zero, and overflows above "
         "3.4e38.";
}

Reason procedure_reason(const NodeRun& run) {
  const std::string_view dtype = name(run.node.type.dtype);
  if (run.info.role == NodeInfo::Role::scalar) {
    return {CauseKind::input_rounding, fmt::format("The host converts a scalar to {} before the op sees it.", dtype)};
  }
  if (run.info.role == NodeInfo::Role::stand_in) {
    return {CauseKind::pack_rounding, fmt::format("A stand-in's exact result is rounded to {}.", dtype)};
  }
  return {CauseKind::pack_rounding, fmt::format("The step's result is rounded to {}.", dtype)};
}

}  // namespace

ElementClass sort_element(const Departure& departure, size_t index) {
  const double before = departure.before[index];
  const double after = departure.after[index];
  if (same_value(before, after)) return ElementClass::unchanged;
  if (departure.place == RoundingSite::known) return ElementClass::ordinary;
  if (is_special(departure, index, before, after)) return ElementClass::special;
  return is_out_of_range(departure, index, before, after) ? ElementClass::range : ElementClass::ordinary;
}

Reason reason_for(const Departure& departure, ElementClass sort) {
  if (sort == ElementClass::special && loses_nan_in_bfloat16(departure)) {
    return {CauseKind::special_value,
            fmt::format("{} Nor would a NaN survive in bfloat16: SFPSTOCHRND and the packer turn it into an infinity.",
                        special_reason(departure.place))};
  }
  if (sort == ElementClass::special) return {CauseKind::special_value, special_reason(departure.place)};
  return sort == ElementClass::range ? Reason{CauseKind::range, range_reason(departure)} : departure.ordinary;
}

void Departures::add(RoundingSite place, Reason reason, DType format, const Values& values) {
  if (!same_values(last_, values)) visit_({place, std::move(reason), format, last_, values, operands_});
  last_ = values;
}

void Departures::add_conversion(RoundingSite place, Reason reason, DType dtype, const Values& values) {
  if (!is_block_float(dtype)) return add(place, std::move(reason), dtype, values);
  const Values alone = tabulate(values.shape(), host_, [&](size_t i) {
    const double value = last_[i];
    const bool crowded = std::abs(value) >= smallest_normal && std::isfinite(round_to(value, dtype)) &&
                         std::abs(values[i] - value) > spacing(value, dtype);
    return crowded ? value : values[i];
  });
  add(place, std::move(reason), dtype, alone);
  add(RoundingSite::known,
      {CauseKind::shared_exponent,
       fmt::format("In {}, 16 neighbours share the exponent of their largest, so a value far below that one loses its "
                   "digits or becomes 0.",
                   name(dtype))},
      dtype, values);
}

DeviceValue device_value(Tensor tensor, const Threads& host) {
  const auto shared = std::make_shared<const Tensor>(std::move(tensor));
  return {shared, Values(shared, host)};
}

void visit_departures(const NodeRun& run, const Values& exact, const DepartureVisitor& visit) {
  const TensorType& type = run.node.type;
  std::vector<Values> operands;
  if (!run.info.meaning || is_elementwise(*run.info.meaning)) {
    for (const Values& operand : run.operands) {
      if (broadcasts_to(operand.shape(), type.shape)) operands.push_back(operand.broadcast_to(type.shape));
    }
  }
  Departures departures(exact, std::move(operands), visit, run.options.host);
  const auto* procedure = std::get_if<std::shared_ptr<const Procedure>>(&run.node.action);
  if (procedure == nullptr) return add_launch_departures(run, departures);
  if (const auto* staged = dynamic_cast<const StagedProcedure*>(procedure->get())) {
    for (Stage& stage : staged->stages(run.inputs, run.options)) {
      departures.add(RoundingSite::known, {stage.kind, std::move(stage.reason)}, type.dtype,
                     Values(std::move(stage.values)));
    }
  }
  departures.add_conversion(RoundingSite::host, procedure_reason(run), type.dtype, run.result);
}

}  // namespace sfpusim::explainer
