#include "verify/explain/departure.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "kernels/language/builtins/reducer.hpp"

namespace sfpusim::explainer {
namespace {

bool is_denormal(double value) { return value != 0 && std::abs(value) < smallest_normal; }

template <class Test>
bool any_operand(const Departure& departure, size_t index, Test test) {
  // What a rounding or the packer does depends only on the value that it is given.
  if (departure.place == RoundingSite::rounding || departure.place == RoundingSite::packer) return false;
  return std::ranges::any_of(departure.operands, [&](const Values& operand) { return test(operand[index]); });
}

bool is_inner(RoundingSite place) { return place == RoundingSite::rounding || place == RoundingSite::stage; }

bool is_special(const Departure& departure, size_t index, double before, double after) {
  if (std::isnan(before) || before == after) return true;  // Equal, yet changed: the sign of a zero.
  if (any_operand(departure, index, [](double v) { return !std::isfinite(v); })) return true;
  // An infinite exact result is a pole, unless an operand is so large that even a double overflows.
  if (std::isinf(before)) return !any_operand(departure, index, [](double v) { return std::abs(v) > 170; });
  if (is_inner(departure.place)) return false;
  if (std::isnan(after)) return std::isfinite(round_to(before, DType::float32));
  return std::isinf(after) && any_operand(departure, index, [](double v) { return v == 0; });
}

bool is_out_of_range(const Departure& departure, size_t index, double before, double after) {
  const DType format = departure.format;
  if (!std::isfinite(before)) return true;
  if (!std::isfinite(after) && (!is_inner(departure.place) || std::abs(before) >= 0x1p127)) return true;
  if (is_integer(format)) return std::abs(round_to(before, format) - before) >= 1;
  if (std::isinf(round_to(before, DType::float32))) return true;
  if (departure.place == RoundingSite::host) return after == 0 && is_denormal(before);
  if (is_denormal(before) || any_operand(departure, index, is_denormal)) return true;
  const double error = std::abs(after - before);
  // The reciprocal of so large an operand is below the normal range.
  if (departure.place == RoundingSite::kernel && error > std::abs(before) / 2) {
    return any_operand(departure, index, [](double v) { return std::abs(v) >= 1 / smallest_normal; });
  }
  // The FPU drops a phase's product if it is below the normal range, however large the others are.
  return departure.place == RoundingSite::fpu && error < 2 * smallest_normal && error > 2 * spacing(before, format);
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
    case RoundingSite::rounding: return "The kernel's rounding loses this special value.";
    default: return "Except to float32, the packer turns a NaN into an infinity and -0 into +0.";
  }
}

bool loses_nan_in_bfloat16(const Departure& departure) {
  const bool in_kernel = departure.place == RoundingSite::kernel || departure.place == RoundingSite::rounding;
  if (!in_kernel || departure.format != DType::bfloat16) return false;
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
    return "The kernel does not cope with the ends of the exponent's range, 1.2e-38 and 3.4e38.";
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
  if (same_value(departure.before[index], departure.after[index])) return ElementClass::unchanged;
  const double before = (departure.inner ? departure.inner->first : departure.before)[index];
  const double after = (departure.inner ? departure.inner->second : departure.after)[index];
  if (departure.place == RoundingSite::known || same_value(before, after)) return ElementClass::ordinary;
  if (is_special(departure, index, before, after)) return ElementClass::special;
  return is_out_of_range(departure, index, before, after) ? ElementClass::range : ElementClass::ordinary;
}

Reason reason_for(const Departure& departure, ElementClass sort) {
  if (sort == ElementClass::ordinary) return departure.ordinary;
  const std::string& source = departure.ordinary.source;
  Reason reason{CauseKind::range, range_reason(departure), source};
  if (sort == ElementClass::special) reason = {CauseKind::special_value, special_reason(departure.place), source};
  if (sort == ElementClass::special && loses_nan_in_bfloat16(departure)) {
    reason.text += " Nor would a NaN survive in bfloat16: SFPSTOCHRND and the packer turn it into an infinity.";
  }
  if (!source.empty()) reason.text += fmt::format(" That happens at {}.", source);
  return reason;
}

void Departures::add(RoundingSite place, Reason reason, DType format, const Values& values,
                     std::optional<ValueChange> inner) {
  if (!same_values(last_, values))
    visit_({place, std::move(reason), format, last_, values, operands_, std::move(inner)});
  last_ = values;
}

void Departures::add_conversion(RoundingSite place, Reason reason, DType dtype, const Values& values) {
  if (!is_block_float(dtype)) return add(place, std::move(reason), dtype, values);
  // Where the device is as near as a value rounded alone, its neighbours have cost it nothing.
  const Values alone = tabulate(values.shape(), host_, [&](size_t i) {
    const double value = last_[i];
    const double rounded = round_to(value, dtype);
    const bool in_range = std::abs(value) >= smallest_normal && std::isfinite(rounded);
    return in_range && std::abs(values[i] - value) > std::abs(rounded - value) ? rounded : values[i];
  });
  add(place, std::move(reason), dtype, alone);
  add(RoundingSite::known,
      {CauseKind::shared_exponent,
       fmt::format("In {}, 16 neighbours share the exponent of their largest, so a value far below that one loses its "
                   "digits or becomes 0.",
                   name(dtype))},
      dtype, values);
}

void Departures::add_pack(DType dtype, const Values& values) {
  if (dtype != DType::bfloat4_b) {
    const std::string text = fmt::format("The packer rounds Dst to {}, with ties away from zero.", name(dtype));
    return add_conversion(RoundingSite::packer, {CauseKind::pack_rounding, text}, dtype, values);
  }
  // What the format itself loses is what the host's conversion loses. The rest is the packer's.
  const Values nearest = device_value(upload(last_.array(host_), dtype, Layout::tiled, 0, host_), host_).values;
  add(RoundingSite::packer,
      {CauseKind::shared_exponent,
       "In bfloat4_b, 16 neighbours share the exponent of their largest and keep 3 bits from there down. Even rounded "
       "to nearest, a value loses the rest."},
      dtype, tabulate(values.shape(), host_, [&](size_t i) {
        return std::isfinite(last_[i]) && std::isfinite(values[i]) ? nearest[i] : values[i];
      }));
  add(RoundingSite::known,
      {CauseKind::pack_rounding,
       "The packer cuts a value to bfloat4_b's 3 bits, toward zero, where the host would round it."},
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
  const auto* reducer = dynamic_cast<const language::Reducer*>(procedure->get());
  if (reducer == nullptr)
    return departures.add_conversion(RoundingSite::host, procedure_reason(run), type.dtype, run.result);
  const language::ReducerWork work = reducer->work(run.inputs, run.options.host);
  if (const auto* products = std::get_if<language::ProductWork>(&work))
    add_product_departures(*products, run, departures);
  if (const auto* matrices = std::get_if<language::MatrixWork>(&work))
    add_matrix_departures(*matrices, run, departures);
}

}  // namespace sfpusim::explainer
