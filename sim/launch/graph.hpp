// Launches and host steps, in the order in which they run.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "sim/launch/executable.hpp"

namespace sfpusim {

struct RunOptions {
  int cores = 1;
  Layout layout = Layout::tiled;  ///< Of the graph's inputs, and of every result that is not a scalar's.
  Threads host;
};

/// A step that is not one element-wise launch: a scalar's conversion, a permutation, a fold, a reduction's chain.
class Procedure {
 public:
  virtual ~Procedure() = default;

  /// A line for `show`.
  [[nodiscard]] virtual std::string description() const = 0;
  [[nodiscard]] virtual Tensor run(std::span<const Tensor* const> inputs, const RunOptions& options) const = 0;
  /// As Executable::pointwise.
  [[nodiscard]] virtual bool pointwise() const { return false; }
  /// For each tile of the first input. Nothing, for a step on the host.
  [[nodiscard]] virtual Timing timing() const { return {}; }
  /// How many of the available cores share those tiles.
  [[nodiscard]] virtual int cores_used(int available) const { return available; }
};

/// Values are numbered: first the graph's inputs, then the result of each node.
using ValueId = size_t;

struct TensorType {
  Shape shape;
  DType dtype = DType::bfloat16;
};

struct Node {
  std::string site;  ///< Unique in its graph, such as "logit/odds#2/recip".
  std::vector<ValueId> inputs;
  TensorType type;
  std::variant<std::shared_ptr<const Procedure>, Executable> action;
};

struct Graph {
  Arch arch = Arch::wormhole;
  std::vector<TensorType> inputs;
  std::vector<Node> nodes;
  ValueId output = 0;
};

const TensorType& type_of(const Graph& graph, ValueId value);

/// For each value, the last node that reads it. The output's is past the last node.
std::vector<size_t> last_uses(const Graph& graph);

/// Every node is pointwise, and no input but a scalar is broadcast.
bool pointwise(const Graph& graph);

Timing timing(const Node& node);

/// The inputs of a launch, broadcast to its shape.
class LaunchInputs {
 public:
  LaunchInputs(std::span<const Tensor* const> inputs, const Shape& shape, const RunOptions& options);
  LaunchInputs(const LaunchInputs&) = delete;
  LaunchInputs& operator=(const LaunchInputs&) = delete;
  [[nodiscard]] std::span<const Tensor* const> tensors() const { return tensors_; }

 private:
  std::vector<Tensor> broadcast_;
  std::vector<const Tensor*> tensors_;
};

Tensor run_node(const Node& node, std::span<const Tensor* const> inputs, const RunOptions& options);

/// Sees each node after it has run.
using NodeObserver = std::function<void(size_t node, std::span<const Tensor* const> inputs, const Tensor& result)>;

/// Frees each value after its last use.
Tensor run_graph(const Graph& graph, std::vector<Tensor> inputs, const RunOptions& options,
                 const NodeObserver& observer = {});

}  // namespace sfpusim
