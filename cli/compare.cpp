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

/// At the commas that are outside brackets.
std::vector<std::string> split_values(std::string_view text) {
  std::vector<std::string> values(1);
  int depth = 0;
  for (const char c : text) {
    depth += c == '(' ? 1 : c == ')' ? -1 : 0;
    if (c == ',' && depth == 0) {
      values.emplace_back();
    } else if (c != ' ') {
      values.back() += c;
    }
  }
  return values;
}

/// Takes the parameters that have several values out of `arguments`. As in `run`, the last mention of a name wins.
std::vector<CompareList> take_params(Arguments& arguments) {
  std::vector<CompareList> lists;
  std::vector<std::string> single;
  for (const std::string& param : arguments.all("--param")) {
    const std::string name = param.substr(0, param.find('='));
    const std::vector<std::string> values = split_values(param.substr(std::min(name.size() + 1, param.size())));
    std::erase_if(lists, [&](const CompareList& list) { return list.name == name; });
    if (values.size() > 1 && !name.empty()) {
      lists.push_back(param_list(name, values));
    } else {
      single.push_back(param);
    }
  }
  arguments = arguments.with("--param", single);
  return lists;
}

/// A value of --shapes is one shape, or several if they are written with 'x'. --shape is a list too where it is
/// repeated and no op has several operands to give the shapes to.
std::vector<std::string> take_shapes(Arguments& arguments, const std::vector<OpSource>& ops) {
  std::vector<std::string> shapes;
  for (const std::string& value : arguments.all("--shapes")) {
    const bool several = value.find('x') != std::string::npos;
    std::ranges::copy(several ? split_values(value) : std::vector{value}, std::back_inserter(shapes));
  }
  if (!shapes.empty() && arguments.has("--shape")) fail(ErrorKind::usage, "give --shape or --shapes, not both");
  const auto unary = [&](const OpSource& op) {
    Case c = case_from(arguments.with("--shape", {}));
    c.op = op;
    return signature_of(c).operands.size() <= 1;
  };
  if (arguments.all("--shape").size() > 1 && std::ranges::all_of(ops, unary)) {
    shapes = arguments.all("--shape");
    arguments = arguments.with("--shape", {});
  }
  return shapes;
}

std::vector<uint64_t> take_seeds(Arguments& arguments) {
  std::vector<uint64_t> seeds;
  for (const std::string& seed : arguments.list("--seed")) {
    seeds.push_back(arguments.with("--seed", {seed}).whole("--seed", 0, UINT64_MAX).value_or(0));
  }
  if (seeds.size() < 2) return {};
  arguments = arguments.with("--seed", {});
  return seeds;
}

int run_compare(const Arguments& given) {
  Arguments arguments = given;
  CompareAxes axes{.releases = take_list(arguments, "--release", parse_release),
                   .dtypes = take_list(arguments, "--dtype", parse_dtype),
                   .fidelities = take_list<Fidelity>(arguments, "--fidelity", parse_fidelity, all_fidelities)};
  for (const std::string& item : arguments.list("--arch")) {
    if (item == "all") {
      axes.archs.insert(axes.archs.end(), all_archs.begin(), all_archs.end());
    } else {
      add_chip(axes, item);
    }
  }
  arguments = arguments.with("--arch", {});
  axes.lists = take_params(arguments);
  axes.lists.push_back(seed_list(take_seeds(arguments)));
  axes.lists.push_back(dst_list(arguments.list("--dst-bits")));
  axes.ops = kernels_from(arguments);
  axes.lists.insert(axes.lists.begin(), shape_list(take_shapes(arguments, axes.ops)));
  // Kernels with their own calls or macros are rivals for one job, and share its plots.
  const auto labelled = [](const OpSource& op) { return !op.label.empty(); };
  if (arguments.all("--call").size() > 1 || std::ranges::any_of(axes.ops, labelled)) {
    axes.lists.push_back(kernel_list(axes.ops));
    const bool one_name = std::ranges::count(axes.ops, axes.ops[0].name, &OpSource::name) == std::ssize(axes.ops);
    axes.ops = {{.name = one_name ? axes.ops[0].name : "kernels"}};
  }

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
  return {"compare", "Run ops over lists of chips, releases, dtypes, parameters and shapes",
          kernel_list_options({{"--arch", many, "CHIP,...", "By default grayskull, wormhole and blackhole"},
                               {"--release", many, "YYYY-MM,...", "By default the newest"},
                               {"--dtype", many, "DTYPE,...", "By default bfloat16"},
                               {"--fidelity", many, "NAME,...", "Of FPU multiplies: lofi, hifi2, hifi3, hifi4 or all"},
                               {"--dst-bits", many, "16,32", "The widths of Dst, in which sums are accumulated"},
                               {"--param", many, "NAME=VALUE,...", "A parameter of the op, such as eps=0.1,0.25"},
                               {"--seed", many, "N,...", "As torch.manual_seed; also seeds the random ops"},
                               {"--shapes", many, "AxB,...", "Of generated inputs; AxB:BxC gives each operand its own"},
                               {"--html", one, "F", "Write a self-contained page with charts"},
                               {"--markdown", one, "F", "Write the tables as Markdown; '-' is standard output"},
                               {"--csv", one, "F", "Write the rows as CSV; '-' is standard output"}}),
          run_compare};
}

}  // namespace sfpusim::cli
