// An op resolved for one chip, release and set of operands: its graph, and what each part of it means.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernels/exact/meaning.hpp"
#include "kernels/language/release.hpp"
#include "kernels/sfpi/sfpi.hpp"
#include "sim/assembly/assembler.hpp"
#include "sim/launch/graph.hpp"

namespace sfpusim {

/// An op as a user names it.
struct OpSource {
  std::string name;  ///< A built-in, an expression or a path.
  std::string text;  ///< If not empty, the contents of a .op file, and `name` is only a label.
  SfpiOptions sfpi;
  /// Stands in for the disk and the compiler. With an Op's `bundle` here, the op resolves the same on any machine.
  std::map<std::string, std::string> files;
  std::string label;  ///< If not empty, what tells it from others of its name in a table.
};

/// Everything else that decides which kernels run.
struct OpSettings {
  Arch arch = Arch::wormhole;
  Release release;
  std::optional<DType> output_dtype;  ///< By default the op's own choice: usually its first operand's dtype.
  std::optional<bool> fp32_dest;      ///< By default ttnn's choice for the dtypes.
  std::optional<Fidelity> fidelity;   ///< By default each launch's own: usually HiFi4.
  bool approx = false;
  bool raw = false;
  uint64_t seed = 0;  ///< For generated inputs, and for the random ops.
  std::map<std::string, double> params;
  std::string after;  ///< An op whose registers and constants every launch starts from.
  /// Ops, by name or by site, to run as correctly rounded stand-ins instead of their kernels.
  std::vector<std::string> rounded;
};

/// What can be known of an op before its operands are.
struct OpSignature {
  bool bare_kernel = false;  ///< It takes as many operands as it is given, and has no meaning of its own.
  std::vector<std::string> operands;
  std::vector<std::string> default_inputs;  ///< One for each operand, such as "uniform:0:1".
};

/// A launch as it would be if its lines rounded no number on the way to a kernel.
struct UnroundedLaunch {
  struct Number {
    std::string name;
    double exact = 0;
    double rounded = 0;
  };

  Launch launch;
  std::vector<Number> numbers;
};

/// What one node of the graph is.
struct NodeInfo {
  enum class Role { launch, scalar, stand_in, procedure };

  Role role = Role::launch;
  std::string op;                  ///< The op that it is, or is a part of: "recip".
  std::string call;                ///< As written: "recip(rsub(x, 1))".
  std::optional<Meaning> meaning;  ///< Over Node::inputs. None for a random op, or a kernel that declares none.
  std::shared_ptr<const UnroundedLaunch> unrounded;  ///< Null if no number is rounded.
};

/// A call of an op that is a graph and has a meaning of its own. Its nodes are [first_node, end_node).
struct Composite {
  std::string site;
  std::string op;
  size_t first_node = 0;
  size_t end_node = 0;
  std::vector<ValueId> inputs;
  ValueId output = 0;
  Meaning meaning;     ///< Over `inputs`.
  bool whole = false;  ///< Its parts mean nothing apart, as in `where`: a selection, not 0 x inf.
};

/// Which version of an op ran.
struct Provenance {
  std::string op;
  std::string release;  ///< "2023-12"; empty for a user's op or a stand-in.
  std::string note;     ///< Such as "correctly rounded stand-in", or that the release asked for has no such kernel.

  bool operator==(const Provenance&) const = default;
};

/// The distribution that a random op claims for its result.
struct Distribution {
  enum class Kind {
    uniform,  ///< On [first, second).
    mask,     ///< `second` with probability `first`, and otherwise 0.
  };

  Kind kind = Kind::uniform;
  Meaning first;  ///< Both are over `inputs`.
  Meaning second;
  std::vector<ValueId> inputs;
  ValueId output = 0;
};

struct Op {
  std::string name;
  Graph graph;
  std::vector<NodeInfo> nodes;           ///< Beside graph.nodes.
  std::vector<Composite> composites;     ///< Inner ones first. The op itself is the last, if it is one.
  std::optional<Meaning> meaning;        ///< Over the graph's inputs: the default golden.
  std::map<std::string, double> params;  ///< With defaults filled in.
  std::vector<Provenance> provenance;
  std::vector<Release> releases;   ///< Each release at which this op, or one that it uses, changes on this chip.
  std::vector<std::string> files;  ///< The user's .op and kernel files that were read.
  std::map<std::string, std::string> bundle;  ///< Their text, and compiled kernels as assembly: see OpSource::files.
  std::vector<SourceFile> sources;            ///< The definitions and assembly files that were used, for `show`.
  double pad = 0;                             ///< What the padding of uploaded inputs holds.
  bool random = false;
  std::optional<Distribution> law;  ///< Of the last random op to finish that declares one.
  bool uses_approx = false;         ///< Approximate mode is consulted somewhere.
};

OpSignature op_signature(const OpSource& source, const OpSettings& settings);

/// `drawn` is the result's type for an op with no operands, such as `rand`. A bare kernel has no meaning of its own,
/// so one over x, y and z may be supplied.
Op resolve_op(const OpSource& source, const OpSettings& settings, const std::vector<TensorType>& operands,
              const TensorType& drawn = {}, const std::string& kernel_meaning = {});

/// Whether OpSource::name, or OpSettings::after, is the path of a file.
bool names_op_file(const std::string& name);
bool names_sfpi_source(const std::string& name);

/// A golden expression over x, y, z, the op's own names for its operands, and its parameters.
Meaning parse_golden(const std::string& text, const OpSignature& signature,
                     const std::map<std::string, double>& params);

}  // namespace sfpusim
