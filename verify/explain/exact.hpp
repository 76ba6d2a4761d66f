// The part of a graph that is still in exact arithmetic.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/language/op.hpp"
#include "verify/explain/values.hpp"

namespace sfpusim::explainer {

/// One node, or the nodes [first_node, end_node) of a composite, as a single exact function.
struct ExactStep {
  std::string site;
  std::string op;
  std::vector<ValueId> inputs;
  ValueId output = 0;
  const Meaning* meaning = nullptr;  ///< Null if none is declared.
  size_t first_node = 0;
  size_t end_node = 0;
};

/// How an op is taken apart.
struct OpParts {
  std::vector<ExactStep> composites;  ///< Those whose parts have meanings of their own. Inner ones first.
  std::vector<ExactStep> units;       ///< What moves onto the device in one go, in order. They cover every node.
};

ExactStep step_of_node(const Op& op, size_t node);

/// A node with no meaning makes one unit of the smallest composite around it, or else of the whole op, which then
/// means `golden`.
OpParts outline(const Op& op, const Meaning* golden);

/// Each value of a graph is either fixed, or defined by a step.
class ExactGraph {
 public:
  ExactGraph(const Op& op, const OpParts& outline);

  /// From now on the composite's result comes from its parts. Outer ones must be opened first.
  void open(const ExactStep& composite) { definitions_[composite.output].pop_back(); }
  void fix(ValueId value, Values values) { fixed_[value] = std::move(values); }
  void release(ValueId value) { fixed_[value].reset(); }

  [[nodiscard]] const Values* fixed(ValueId value) const { return fixed_[value] ? &*fixed_[value] : nullptr; }
  [[nodiscard]] const ExactStep& definition(ValueId value) const { return definitions_[value].back(); }
  [[nodiscard]] const Shape& shape(ValueId value) const { return type_of(*graph_, value).shape; }

 private:
  const Graph* graph_;
  std::vector<std::vector<ExactStep>> definitions_;  ///< The outermost last.
  std::vector<std::optional<Values>> fixed_;
};

/// One step at one element.
struct StepValues {
  const ExactStep* step = nullptr;
  std::vector<double> operands;
  double result = 0;
};

/// The steps that lead from fixed values to one other value.
class Evaluation {
 public:
  Evaluation(const ExactGraph& graph, ValueId target);
  /// One meaning applied to these operands.
  Evaluation(const Meaning& meaning, std::vector<Values> operands, Shape shape);

  /// Each element of the target depends on one element of each fixed value, so `at` and `trace` can be used.
  [[nodiscard]] bool elementwise() const { return elementwise_; }

  void at(std::span<const size_t> indices, double* out) const;
  [[nodiscard]] std::vector<StepValues> trace(size_t index) const;
  [[nodiscard]] Values all(const Threads& host) const;

 private:
  /// Slots are numbered: first the leaves, then the result of each instruction.
  struct Instruction {
    const Meaning* meaning;
    std::vector<size_t> slots;
    const ExactStep* step;
  };

  void settle_shapes();
  /// Fills `indices.size()` places of each slot in `scratch`, where slots lie `stride` apart.
  void fill_slots(std::span<const size_t> indices, double* scratch, size_t stride) const;
  [[nodiscard]] size_t slots() const { return leaves_.size() + instructions_.size(); }

  Shape shape_;
  std::vector<Values> leaves_;
  std::vector<Instruction> instructions_;
  bool elementwise_ = true;
};

}  // namespace sfpusim::explainer
