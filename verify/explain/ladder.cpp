// From the golden to the device, one departure from exact arithmetic at a time.
#include <algorithm>
#include <list>
#include <numeric>

#include "base/error.hpp"
#include "verify/explain/figures.hpp"
#include "verify/explain/locate.hpp"
#include "verify/explain/loss.hpp"
#include "verify/explain/narrate.hpp"
#include "verify/explain/parts.hpp"
#include "verify/explain/unit.hpp"

namespace sfpusim::explainer {
namespace {

/// A loss below this is the rounding of doubles.
constexpr double least_loss = 1e-14;

bool is_rounding(CauseKind kind) {
  return kind == CauseKind::fpu_rounding || kind == CauseKind::dst_rounding || kind == CauseKind::pack_rounding ||
         kind == CauseKind::input_rounding;
}

/// Each element of the result depends on one element of each operand.
bool is_positional(const Op& op) {
  const Shape& shape = type_of(op.graph, op.graph.output).shape;
  return std::ranges::all_of(op.nodes, [](const NodeInfo& n) { return !n.meaning || is_elementwise(*n.meaning); }) &&
         std::ranges::all_of(op.graph.inputs, [&](const TensorType& t) { return broadcasts_to(t.shape, shape); });
}

Update update_to(Values target) {
  return [target = std::move(target)](size_t first, size_t count, auto& indices, auto& values) {
    indices.resize(count);
    values.resize(count);
    std::iota(indices.begin(), indices.end(), first);
    target.gather(indices, values.data());
  };
}

/// The mean relative error, over an even spread of the elements.
double own_error(const Evaluation& exact, const Values& device, const Threads& host) {
  std::vector<size_t> indices;
  for (size_t i = 0; i < device.size(); i += (device.size() / piece_size) | 1) indices.push_back(i);
  Doubles values(indices.size());
  exact.elementwise() ? exact.at(indices, values.data()) : exact.all(host).gather(indices, values.data());
  double sum = 0;
  for (size_t k = 0; k < indices.size(); ++k) sum += relative_error(values[k], device[indices[k]], DType::float32);
  return sum / static_cast<double>(std::max<size_t>(indices.size(), 1));
}

std::string overflow_text(const WorkedElement& element) {
  if (!std::isfinite(element.before) || !std::isfinite(element.after)) return {};
  if (std::isinf(round_to(element.before, DType::float32)) == std::isinf(round_to(element.after, DType::float32)))
    return {};
  return " That crosses 3.4e38, past which a result is infinite, and PCC takes an infinity as zero.";
}

/// The value that a departure changes.
struct Subject {
  ValueId value = 0;
  std::string op;  ///< Empty for an input or a scalar.
};

class Ladder {
 public:
  Ladder(const Prepared& prepared, const OpParts& outline, ExactGraph& graph, LossTracker& standing,
         const Threads& host)
      : prepared_(prepared),
        outline_(outline),
        graph_(graph),
        standing_(standing),
        host_(host),
        output_(prepared.op.graph.output),
        names_(signature_of(prepared.resolved).operands) {
    for (size_t i = 0; i < names_.size() && is_positional(prepared.op); ++i) {
      operands_.emplace_back(names_[i], Values(prepared.inputs[i]).broadcast_to(graph.shape(output_)));
    }
  }

  /// `exact` is the op's meaning; with none, the golden stands for it and the inputs' rounding cannot be told apart.
  std::vector<Rung> climb(const std::optional<Values>& exact, const Values& golden) {
    if (exact) add_formulas(*exact);
    const RunOptions options = run_options(prepared_, host_);
    DeviceRun device(prepared_.op, outline_.units, upload_inputs(prepared_, options), options);
    for (ValueId input = 0; input < names_.size() && exact; ++input) add_upload(input, device.values(input));
    std::list<const ExactStep*> waiting;
    for (const ExactStep& unit : outline_.units) waiting.push_back(&unit);
    std::vector<Candidate> ready;
    while (!waiting.empty() || !ready.empty()) {
      std::erase_if(waiting, [&](const ExactStep* unit) {
        if (!device.can_run(*unit)) return false;
        device.run(*unit);
        ready.push_back({unit, std::nullopt});
        return true;
      });
      const ExactStep& unit = take_next(ready, device);
      add_unit(unit, exact ? Evaluation(graph_, unit.output).all(host_) : golden, device);
    }
    return std::move(rungs_);
  }

 private:
  /// A unit that has run, and waits for its turn.
  struct Candidate {
    const ExactStep* unit;
    std::optional<double> error;
  };

  /// Of steps that do not depend on each other, the most exact goes first. So shares depend neither on the order in
  /// which the steps were written, nor on an exact step between them.
  const ExactStep& take_next(std::vector<Candidate>& ready, const DeviceRun& device) const {
    for (auto& [unit, error] : ready) {
      if (!error && ready.size() > 1)
        error = own_error(Evaluation(graph_, unit->output), device.values(unit->output), host_);
    }
    const auto next = std::ranges::min_element(ready, {}, &Candidate::error);
    const ExactStep& unit = *next->unit;
    ready.erase(next);
    return unit;
  }

  void add_formulas(const Values& exact) {
    add_formula(exact, prepared_.op.name, "", "the op does not compute the golden");
    for (auto composite = outline_.composites.rbegin(); composite != outline_.composites.rend(); ++composite) {
      graph_.open(*composite);
      add_formula(Evaluation(graph_, output_).all(host_), composite->site, composite->op,
                  fmt::format("the steps of {} do not compute its definition", composite->op));
    }
  }

  void add_formula(const Values& values, const std::string& site, const std::string& op, const std::string& fault) {
    const LossChange move = standing_.move(update_to(values), rungs_.size(), true);
    if (move.elements == 0) return;
    const std::string figure = values.size() > 1 ? fmt::format(" (PCC {})", pcc_figure(standing_.pcc())) : "";
    const bool decisive = !judge(prepared_, values.array(host_), host_).passed;
    const Reason reason{CauseKind::formula, fmt::format("Even in exact arithmetic {}{}{}.", fault, figure,
                                                        decisive ? ", so no precision can mend this" : "")};
    Rung rung = make_rung(move, {site, op, reason});
    rung.message = formula_message(rung, names_);
    rungs_.push_back(std::move(rung));
  }

  void add_upload(ValueId input, const Values& uploaded) {
    const DType dtype = prepared_.op.graph.inputs[input].dtype;
    const auto visit = [&](const Departure& departure) {
      add_departure({input}, departure, [&](ElementClass sort) {
        return Blame{names_[input], "", reason_for(departure, sort)};
      });
    };
    const Reason reason{CauseKind::input_rounding,
                        fmt::format("The host rounds each input to {} before the op sees it, but the golden is taken "
                                    "on the unrounded values.",
                                    name(dtype))};
    Departures(Values(prepared_.inputs[input]), {}, visit, host_)
        .add_conversion(RoundingSite::host, reason, dtype, uploaded);
    graph_.fix(input, uploaded);
  }

  void add_unit(const ExactStep& unit, const Values& exact, DeviceRun& device) {
    const bool scalar = prepared_.op.nodes[unit.end_node - 1].role == NodeInfo::Role::scalar;
    device.visit(unit, exact, [&](const Departure& departure, const std::function<Blame(ElementClass)>& blame) {
      add_departure({unit.output, scalar ? "" : unit.op}, departure, blame);
    });
    const size_t inputs = prepared_.op.graph.inputs.size();
    for (ValueId value = inputs + unit.first_node; value < inputs + unit.end_node; ++value) {
      graph_.fix(value, device.values(value));
    }
    for (const ValueId value : device.settle(unit)) graph_.release(value);
  }

  /// One rung for each sort of element that the departure changes.
  void add_departure(const Subject& subject, const Departure& departure,
                     const std::function<Blame(ElementClass)>& blame) {
    std::vector<ElementClass> sorts(departure.after.size());
    parallel_blocks(sorts.size(), piece_size, host_, [&](size_t first, size_t count) {
      for (size_t i = first; i < first + count; ++i) sorts[i] = sort_element(departure, i);
    });
    graph_.fix(subject.value, departure.before);
    const Evaluation before(graph_, output_);
    graph_.fix(subject.value, departure.after);
    const Evaluation after(graph_, output_);
    const bool positional = after.elementwise() && broadcasts_to(departure.after.shape(), graph_.shape(output_));
    for (const ElementClass sort : changed_sorts) {
      if (std::ranges::find(sorts, sort) == sorts.end()) continue;
      const Update update = positional ? update_elements(after, departure, sorts, sort)
                                       : update_whole(subject.value, departure, sorts, sort);
      const LossChange move = standing_.move(update, rungs_.size(), false);
      if (move.elements == 0) continue;
      Rung rung = make_rung(move, blame(sort));
      if (positional) {
        tell_locally(rung, subject, departure, before, after);
      } else {
        rung.message = device_message(rung, names_, std::nullopt);
      }
      rung.message += overflow_text(move.example) + earlier_loss_text(move);
      rungs_.push_back(std::move(rung));
    }
  }

  /// PCC takes an infinity as zero, so a rung that makes it a large number can be blamed for an earlier one's work.
  [[nodiscard]] std::string earlier_loss_text(const LossChange& move) const {
    const WorkedElement& element = move.example;
    if (move.gain <= 0 || std::isfinite(element.before) || !std::isfinite(element.golden)) return {};
    if (move.earlier_rung >= rungs_.size()) return {};
    const Rung& earlier = rungs_[move.earlier_rung];
    return fmt::format(" It was {} at {} that made it {}.", name(earlier.kind), earlier.site, figure(element.before));
  }

  /// Only the results that stand on a changed element are computed again.
  [[nodiscard]] Update update_elements(const Evaluation& evaluation, const Departure& departure,
                                       const std::vector<ElementClass>& sorts, ElementClass sort) const {
    return [&evaluation, &sorts, sort, spread = departure.after.broadcast_to(graph_.shape(output_))](
               size_t first, size_t count, auto& indices, auto& values) {
      indices.reserve(count);
      for (size_t i = first; i < first + count; ++i) {
        if (sorts[spread.stored_index(i)] == sort) indices.push_back(i);
      }
      values.resize(indices.size());
      evaluation.at(indices, values.data());
    };
  }

  /// Past a reduction every result may change. Sorts are applied in order, so those up to this one have departed.
  Update update_whole(ValueId subject, const Departure& departure, const std::vector<ElementClass>& sorts,
                      ElementClass sort) {
    graph_.fix(subject, tabulate(departure.after.shape(), host_, [&](size_t i) {
                 return sorts[i] <= sort ? departure.after[i] : departure.before[i];
               }));
    return update_to(Evaluation(graph_, output_).all(host_));
  }

  /// The share is left as the gain, until the whole loss is known.
  [[nodiscard]] Rung make_rung(const LossChange& move, Blame blame) const {
    Rung rung{.kind = blame.reason.kind,
              .site = std::move(blame.site),
              .op = std::move(blame.op),
              .kernel_source = std::move(blame.reason.source),
              .share = move.gain,
              .pcc = standing_.pcc(),
              .loss = standing_.loss(),
              .elements = move.elements,
              .range = locate(operands_, standing_.gains(), move.gain < 0 ? -1 : 1),
              .example = move.example,
              .reason = std::move(blame.reason.text)};
    if (move.gain < 0 && move.earlier_rung < rungs_.size()) rung.undoes = move.earlier_rung;
    for (const OperandBins& operand : operands_) rung.example.inputs.push_back(operand.values()[move.example.index]);
    return rung;
  }

  void tell_locally(Rung& rung, const Subject& subject, const Departure& departure, const Evaluation& before,
                    const Evaluation& after) const {
    const size_t index = rung.example.index;
    const size_t i = departure.after.broadcast_to(graph_.shape(output_)).stored_index(index);
    LocalChange change{subject.op, {}, departure.before[i], departure.after[i]};
    for (const Values& operand : departure.operands) change.operands.push_back(operand[i]);
    if (is_rounding(rung.kind)) change.rounded_to = departure.format;
    change.is_result = subject.value == output_;
    rung.message = device_message(rung, names_, change);
    if (const auto magnifier = find_magnifier(change, before.trace(index), after.trace(index))) {
      rung.magnification = magnifier->magnification;
      rung.message += " " + magnifier->text;
    }
  }

  const Prepared& prepared_;
  const OpParts& outline_;
  ExactGraph& graph_;
  LossTracker& standing_;
  const Threads& host_;
  ValueId output_;
  std::vector<std::string> names_;
  std::vector<OperandBins> operands_;  ///< None unless the op is positional.
  std::vector<Rung> rungs_;
};

}  // namespace

void climb(const Prepared& prepared, Explanation& explanation, const Threads& host) {
  const Op& op = prepared.op;
  const std::optional<Meaning> golden_function = golden_meaning(prepared.resolved, op);
  const OpParts parts = outline(op, golden_function ? &*golden_function : nullptr);
  ExactGraph graph(op, parts);
  for (ValueId input = 0; input < prepared.inputs.size(); ++input) graph.fix(input, Values(prepared.inputs[input]));
  std::optional<Values> exact;
  if (parts.units.empty() || parts.units[0].meaning != nullptr) exact = Evaluation(graph, op.graph.output).all(host);

  const Values output(output_values(explanation.result));
  const bool own_golden = !prepared.resolved.golden.empty() || prepared.resolved.golden_data;
  LossMeasure yardstick =
      choose_yardstick(prepared, explanation.result, output, own_golden && exact ? &*exact : nullptr, host);
  explanation.measure = yardstick.measure;
  explanation.measure_reason = yardstick.reason;
  const Values golden = yardstick.golden;
  if (same_values(golden, output)) return;
  LossTracker standing(std::move(yardstick), host);
  if (standing.loss_of(output) < least_loss) return;

  explanation.rungs = Ladder(prepared, parts, graph, standing, host).climb(exact, golden);
  explanation.loss = standing.loss();
  for (Rung& rung : explanation.rungs) rung.share /= explanation.loss;
}

}  // namespace sfpusim::explainer
