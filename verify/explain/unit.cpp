#include "verify/explain/unit.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "verify/explain/loss.hpp"

namespace sfpusim::explainer {
namespace {

constexpr size_t sample_size = 1024;

/// Elements of one sort, spread evenly over all that there are.
std::vector<size_t> sample(const Departure& departure, ElementClass sort) {
  std::vector<size_t> indices;
  for (size_t i = 0, seen = 0, stride = 1; i < departure.after.size(); ++i) {
    if (sort_element(departure, i) != sort || seen++ % stride != 0) continue;
    indices.push_back(i);
    if (indices.size() < 2 * sample_size) continue;
    for (size_t k = 0; k < sample_size; ++k) indices[k] = indices[2 * k];
    indices.resize(sample_size);
    stride *= 2;
  }
  return indices;
}

/// How much an inner departure did to the sampled elements, for each sort.
std::array<double, 4> weigh(const Departure& inner, const Shape& shape, std::span<const size_t> indices) {
  std::array<double, 4> weights{};
  const Values spread = inner.after.broadcast_to(shape);
  for (const size_t index : indices) {
    const size_t i = spread.stored_index(index);
    const ElementClass sort = sort_element(inner, i);
    if (sort == ElementClass::unchanged) continue;
    // The sign of a zero weighs next to nothing, but is not nothing.
    weights[static_cast<size_t>(sort)] += 1e-12 + relative_error(inner.before[i], inner.after[i], DType::float32);
  }
  return weights;
}

}  // namespace

DeviceRun::DeviceRun(const Op& op, std::span<const ExactStep> units, std::vector<Tensor> inputs, RunOptions options)
    : op_(op),
      options_(std::move(options)),
      readers_(inputs.size() + op.nodes.size()),
      settled_(readers_.size()),
      values_(readers_.size()) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    values_[i] = device_value(std::move(inputs[i]), options_.host);
    settled_[i] = true;
  }
  ++readers_[op.graph.output];
  for (const ExactStep& unit : units) {
    for (const ValueId value : read_by(unit)) ++readers_[value];
  }
}

std::vector<ValueId> DeviceRun::read_by(const ExactStep& unit) const {
  std::vector<ValueId> read = unit.inputs;
  for (size_t node = unit.first_node; node < unit.end_node; ++node) {
    read.insert(read.end(), op_.graph.nodes[node].inputs.begin(), op_.graph.nodes[node].inputs.end());
  }
  std::erase_if(read, [&](ValueId value) { return value >= op_.graph.inputs.size() + unit.first_node; });
  return read;
}

bool DeviceRun::can_run(const ExactStep& unit) const {
  return std::ranges::all_of(read_by(unit), [&](ValueId value) { return settled_[value]; });
}

NodeRun DeviceRun::node_run(size_t node) const {
  NodeRun run{op_.graph.nodes[node], op_.nodes[node], {}, {}, values(op_.graph.inputs.size() + node), options_};
  for (const ValueId input : run.node.inputs) {
    const NodeInfo* maker = input < op_.graph.inputs.size() ? nullptr : &op_.nodes[input - op_.graph.inputs.size()];
    if (maker != nullptr && maker->role == NodeInfo::Role::scalar && maker->meaning) {
      run.scalars[run.inputs.size()] = maker->meaning->constant;
    }
    run.inputs.push_back(values_[input].tensor.get());
    run.operands.push_back(values(input));
  }
  return run;
}

void DeviceRun::run(const ExactStep& unit) {
  for (size_t node = unit.first_node; node < unit.end_node; ++node) {
    check_cancelled(options_.host);
    Tensor result = run_node(op_.graph.nodes[node], node_run(node).inputs, options_);
    values_[op_.graph.inputs.size() + node] = device_value(std::move(result), options_.host);
  }
}

std::vector<ValueId> DeviceRun::settle(const ExactStep& unit) {
  std::vector<ValueId> released = read_by(unit);
  for (const ValueId value : released) --readers_[value];
  for (size_t node = unit.first_node; node < unit.end_node; ++node) {
    settled_[released.emplace_back(op_.graph.inputs.size() + node)] = true;
  }
  std::erase_if(released, [&](ValueId value) { return readers_[value] > 0; });
  for (const ValueId value : released) values_[value] = {};
  return released;
}

void DeviceRun::visit(const ExactStep& unit, const Values& exact, const BlameVisitor& visitor) const {
  if (same_values(exact, values(unit.output))) return;
  const size_t last = unit.end_node - 1;
  const NodeInfo& info = op_.nodes[last];
  const bool only_scalars_before = std::all_of(&op_.nodes[unit.first_node], &info,
                                               [](const NodeInfo& n) { return n.role == NodeInfo::Role::scalar; });
  const bool own_meaning = info.meaning ? unit.meaning == &*info.meaning : only_scalars_before;
  if (!own_meaning || unit.output != op_.graph.inputs.size() + last) return visit_as_one(unit, exact, visitor);
  visit_departures(node_run(last), exact, [&](const Departure& departure) {
    visitor(departure, [&](ElementClass sort) {
      return Blame{op_.graph.nodes[last].site, info.op, reason_for(departure, sort)};
    });
  });
}

void DeviceRun::visit_as_one(const ExactStep& unit, const Values& exact, const BlameVisitor& visitor) const {
  Departure whole{.place = RoundingSite::kernel,
                  .format = type_of(op_.graph, unit.output).dtype,
                  .before = exact,
                  .after = values(unit.output)};
  for (const ValueId input : unit.inputs) {
    if (holds(input) && broadcasts_to(values(input).shape(), exact.shape())) {
      whole.operands.push_back(values(input).broadcast_to(exact.shape()));
    }
  }
  const auto opaque = std::find_if(op_.nodes.begin() + unit.first_node, op_.nodes.begin() + unit.end_node,
                                   [](const NodeInfo& info) { return !info.meaning; });
  const auto node = static_cast<size_t>(opaque - op_.nodes.begin());
  if (node == unit.end_node) return visitor(whole, [&](ElementClass sort) { return find_blame(unit, whole, sort); });
  whole.ordinary = {CauseKind::approximation,
                    fmt::format("{} declares no meaning, so all of {} is judged as one step; a `means` line would let "
                                "its parts be told apart.",
                                opaque->op, unit.site)};
  visitor(whole, [&](ElementClass sort) {
    return Blame{op_.graph.nodes[node].site, opaque->op, reason_for(whole, sort)};
  });
}

/// The inner steps cannot be rungs, so the one that does most to the same elements, in the same way, is named.
Blame DeviceRun::find_blame(const ExactStep& unit, const Departure& whole, ElementClass sort) const {
  const std::vector<size_t> indices = sample(whole, sort);
  const Shape& shape = whole.after.shape();
  Blame blame{unit.site,
              unit.op,
              {CauseKind::formula, fmt::format("Each step of {} is exact here, but together they do not compute what "
                                               "it means.",
                                               unit.op)}};
  std::pair<bool, double> best{false, 0};
  for (size_t node = unit.first_node; node < unit.end_node; ++node) {
    const NodeRun run = node_run(node);
    if (!run.info.meaning || !broadcasts_to(run.node.type.shape, shape)) continue;
    const Values exact = Evaluation(*run.info.meaning, run.operands, run.node.type.shape).all(options_.host);
    if (same_values(exact, run.result)) continue;
    visit_departures(run, exact, [&](const Departure& inner) {
      const std::array<double, 4> weights = weigh(inner, shape, indices);
      for (const ElementClass inner_sort : changed_sorts) {
        const double weight = weights[static_cast<size_t>(inner_sort)];
        const std::pair<bool, double> score{inner_sort == sort && weight > 1e-8, weight};
        if (weight == 0 || score <= best) continue;
        best = score;
        blame = {run.node.site, run.info.op, reason_for(inner, inner_sort)};
      }
    });
  }
  return blame;
}

}  // namespace sfpusim::explainer
