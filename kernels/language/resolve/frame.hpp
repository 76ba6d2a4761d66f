// One call of an op while it is being resolved: the names that its lines can see.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "kernels/language/op.hpp"
#include "kernels/language/op_file.hpp"

namespace sfpusim::language {

struct Value {
  enum class Kind { none, number, tensor };

  Kind kind = Kind::none;
  double number = 0;
  ValueId id = 0;
};

inline Value number_value(double number) { return {Value::Kind::number, number}; }
inline Value tensor_value(ValueId id) { return {Value::Kind::tensor, 0, id}; }
inline bool is_tensor(const Value& value) { return value.kind == Value::Kind::tensor; }

using Names = std::map<std::string, Value>;
using Symbols = std::map<std::string, double, std::less<>>;

struct Argument {
  std::string keyword;
  Value value;
  TextPos where;
};

struct Call {
  std::string name;
  std::vector<Argument> arguments;
  std::string text;
  TextPos where;
};

/// The settings that one call can change, for itself and for all that it calls.
struct Config {
  std::optional<bool> fp32_dest;
  std::optional<Fidelity> fidelity;
  bool approx = false;
  std::optional<DType> output_dtype;  ///< Passed on only to the step that gives the result.
  bool accurate_mode = false;  ///< fast_and_approximate_mode=false was given, which for some ops is not the default.
};

struct Frame {
  const Definition* definition = nullptr;
  std::string site;
  std::string call;
  Config config;
  DType dtype = DType::bfloat16;
  Names arguments;  ///< As passed.
  Names names;      ///< As they stand now.
  const Expr* means = nullptr;
  size_t first_node = 0;
  bool launch_has_meaning = false;   ///< Its launch reads the operands themselves, so `means` is that node's.
  std::map<std::string, int> calls;  ///< How often it has called each op, to number the sites.
};

/// The site of the frame's next step of this name.
std::string next_site(Frame& frame, const std::string& name);

bool in_library(const Frame& frame);
DType output_dtype(const Frame& frame);
bool fp32_dest(const Frame& frame, const Graph& graph);

/// The tensors among the operands, in order, each once.
std::vector<ValueId> tensor_operands(const Frame& frame);

/// The settings and constants that any line may name.
Symbols setting_symbols(const Frame& frame, const OpSettings& settings, const Graph& graph);

/// The numbers that stand for dtypes and fidelities, and back.
double code_of(DType dtype);
DType dtype_from(double code, const TextPos& where);
Fidelity fidelity_from(double code, const TextPos& where);

}  // namespace sfpusim::language
