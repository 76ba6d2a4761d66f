#include "inspect/exec/exec.hpp"

#include "base/names.hpp"
#include "cli/command.hpp"

namespace sfpusim::cli {
namespace {

int exec(const Arguments& arguments) {
  std::optional<Arch> arch;
  if (arguments.has("--arch")) arch = parse_arch(arguments.text("--arch"));
  const std::vector<std::string> lines = exec_file(arguments.text("FILE"), arch);
  if (arguments.has("--json")) {
    print("[" + join(lines, ",\n") + "]\n");
  } else if (!lines.empty()) {
    print(join(lines, "\n") + "\n");
  }
  return exit_passed;
}

}  // namespace

Command exec_command() {
  return {"exec",
          "Run JSON lines of instruction words or datapath operands on the bare machine",
          {{"FILE", Option::Takes::one, "", "JSON lines; - is standard input", true},
           {"--arch", Option::Takes::one, "CHIP",
            "For lines that name no chip; by default the one in the file's name, or else wormhole"}},
          exec};
}

}  // namespace sfpusim::cli
