// Runs definitions symbolically: numbers are computed, and each launch becomes a node of the graph.
#pragma once

#include <set>

#include "kernels/language/builtins/builtins.hpp"
#include "kernels/language/resolve/frame.hpp"
#include "kernels/language/resolve/sources.hpp"

namespace sfpusim::language {

/// The argument of a meaning that a name or a tensor stands for.
using ArgumentOf = std::function<std::optional<size_t>(const std::string& name, const Value& value)>;

/// One more level of expressions and blocks. Each has its own limit, but calls multiply those past what a stack holds.
class Nesting {
 public:
  Nesting(size_t& levels, const TextPos& where);
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting() { --levels_; }

 private:
  size_t& levels_;
};

class GraphBuilder {
 public:
  /// Fills in `op`, whose graph has its inputs already.
  GraphBuilder(const OpSource& source, const OpSettings& settings, const UserOp& user, TensorType drawn,
               std::vector<std::shared_ptr<const Program>> after, Sources& sources, Op& op);

  /// Resolves the op that the user named, on the graph's inputs.
  void resolve();

 private:
  friend class LaunchBuilder;

  // expressions.cpp
  Value evaluate(const Expr& expr, Frame& frame, std::optional<DType> output_dtype = {});
  double number(const Expr& expr, Frame& frame);
  Value named(const Expr& name, Frame& frame);
  std::optional<double> query(const Expr& call, Frame& frame);
  std::optional<Value> short_circuit(const Expr& expr, bool first_holds, Frame& frame,
                                     std::optional<DType> output_dtype);
  /// None if it names a tensor that `argument_of` does not know.
  std::optional<Meaning> meaning(Frame& frame, const ArgumentOf& argument_of);

  // graph_builder.cpp
  Value call(Call call, Frame& caller, std::optional<DType> output_dtype);
  Value dispatch(Call call, Frame& caller, std::optional<DType> output_dtype);
  [[nodiscard]] std::vector<const Definition*> versions(const std::string& name) const;
  Frame open_frame(const Definition& definition, const Call& call, const Frame& caller, Config config);
  std::optional<Frame> choose_version(const std::vector<const Definition*>& versions, const Call& call,
                                      const Frame& caller, const Config& config);
  Value typecast(Value value, Frame& caller, std::optional<DType> dtype);
  Value run_definition(Frame& frame);
  std::optional<Value> run_block(const std::vector<Statement>& block, Frame& frame);
  void run_remark(const Statement& statement, Frame& frame);
  Value stand_in(Frame& frame, TensorType type);
  Value builtin(const Builtin& builtin, const Call& call, Frame& caller, const Config& config);
  std::optional<Meaning> operand_meaning(Frame& frame);
  void describe(Frame& frame);
  void record_law(const Expr& law, Frame frame, ValueId result);
  void note(const Frame& frame, const std::string& text);

  ValueId add_node(Node node, NodeInfo info);
  ValueId scalar(double value, Frame& frame);
  [[nodiscard]] Shape shape_of(const std::vector<ValueId>& inputs) const;

  const OpSource& source_;
  const OpSettings& settings_;
  const UserOp& user_;
  TensorType drawn_;
  std::vector<std::shared_ptr<const Program>> after_;
  Sources& sources_;
  Op& op_;
  std::vector<const Definition*> active_;  ///< The definitions that are running, outermost first.
  std::set<std::string> used_params_;
  size_t calls_ = 0;
  size_t levels_ = 0;
  size_t depth_ = 0;  ///< Of calls, also from a `when`, a `pad` or a default, whose op is not active yet.
};

/// launch.cpp
Value build_launch(GraphBuilder& resolver, Frame& frame, const Statement& launch);

}  // namespace sfpusim::language
