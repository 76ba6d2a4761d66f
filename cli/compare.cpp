#include "verify/compare.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/files.hpp"
#include "cli/command.hpp"
#include "report/compare/report.hpp"

namespace sfpusim::cli {
namespace {

struct Format {
  const char* option;
  std::string (*render)(const Comparison&);
};

constexpr std::array formats{Format{"--html", compare_html}, Format{"--markdown", compare_markdown},
                             Format{"--csv", compare_csv}};

constexpr std::array all_fidelities{Fidelity::lofi, Fidelity::hifi2, Fidelity::hifi3, Fidelity::hifi4};

/// Parses a list, and takes it out of `arguments`. Where there are few choices, "all" stands for `every` one.
template <class T>
std::vector<T> take_list(Arguments& arguments, const std::string& option, T (*parse)(std::string_view),
                         std::span<const T> every = {}) {
  std::vector<T> values;
  for (const std::string& item : arguments.list(option)) {
    if (item == "all" && !every.empty()) {
      values.insert(values.end(), every.begin(), every.end());
    } else {
      values.push_back(parse(item));
    }
  }
  arguments = arguments.with(option, {});
  return values;
}

int run_compare(const Arguments& given) {
  Arguments arguments = given;
  CompareAxes axes{.archs = take_list<Arch>(arguments, "--arch", parse_arch, all_archs),
                   .releases = take_list(arguments, "--release", parse_release),
                   .dtypes = take_list(arguments, "--dtype", parse_dtype),
                   .fidelities = take_list<Fidelity>(arguments, "--fidelity", parse_fidelity, all_fidelities)};
  for (const std::string& op : arguments.all("OP")) axes.ops.push_back(case_from(arguments.with("OP", {op})).op);

  int printed = arguments.has("--json") ? 1 : 0;
  for (const Format& format : formats) {
    if (arguments.text(format.option) == "-") {
      ++printed;
    } else if (arguments.has(format.option)) {
      require_writable(arguments.text(format.option));
    }
  }
  if (printed > 1) fail(ErrorKind::usage, "only one format can go to standard output");

  const Comparison comparison = compare(case_from(arguments), axes, host_from(arguments));
  for (const Format& format : formats) {
    if (!arguments.has(format.option)) continue;
    const std::string path = arguments.text(format.option);
    path == "-" ? print(format.render(comparison)) : write_file(path, {format.render(comparison)});
  }
  if (arguments.has("--json")) print(compare_json(comparison));
  if (printed == 0) print(compare_text(comparison));
  return exit_passed;
}

}  // namespace

Command compare_command() {
  using enum Option::Takes;
  return {"compare", "Run ops over lists of chips, releases, dtypes and fidelities",
          case_options({{"OP", many, "", "One or more built-in ops, expressions or files", true},
                        {"--arch", many, "CHIP,...", "By default grayskull, wormhole and blackhole"},
                        {"--release", many, "YYYY-MM,...", "By default the newest"},
                        {"--dtype", many, "DTYPE,...", "By default bfloat16"},
                        {"--fidelity", many, "NAME,...", "Of FPU multiplies: lofi, hifi2, hifi3, hifi4 or all"},
                        {"--html", one, "F", "Write a self-contained page with charts"},
                        {"--markdown", one, "F", "Write the tables as Markdown; '-' is standard output"},
                        {"--csv", one, "F", "Write the rows as CSV; '-' is standard output"}}),
          run_compare};
}

}  // namespace sfpusim::cli
