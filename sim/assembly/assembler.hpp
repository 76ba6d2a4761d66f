// Assembly text to a Program. docs/assembly.md has the syntax.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "sim/program.hpp"

namespace sfpusim {

struct SourceFile {
  std::string name;  ///< As diagnostics show it.
  std::string text;
};

struct AssemblyOptions {
  /// Numbers that operands and `.if` may name. The three chips' names are always there, as 0 or 1.
  std::map<std::string, double, std::less<>> symbols;
  /// Opens what `.include "path"` names in the file called `from`. Without it `.include` is an error.
  std::function<SourceFile(const std::string& path, const std::string& from)> open;
};

Program assemble(const SourceFile& source, Arch arch, const AssemblyOptions& options = {});

/// Text that assembles to the same steps.
std::string disassemble(const Program& program);

/// One line, without the step's gap.
std::string disassemble(const Step& step, Arch arch);

}  // namespace sfpusim
