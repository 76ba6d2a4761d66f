#include "verify/compare.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "base/error.hpp"
#include "base/files.hpp"
#include "cli/command.hpp"
#include "cli/program.hpp"
#include "report/compare/report.hpp"
#include "report/program/comparison.hpp"

namespace sfpusim::cli {
namespace {

/// The three that go to files, then the two that are printed.
template <class Document>
struct Forms {
  std::array<std::string (*)(const Document&), 3> files;
  std::string (*text)(const Document&);
  Json (*json)(const Document&);
};

constexpr std::array file_options{"--html", "--markdown", "--csv"};

/// Refuses what could not be written before it makes the document.
template <class Document, class Make>
int write_forms(const Arguments& arguments, const Forms<Document>& forms, Make make) {
  int printed = arguments.has("--json") ? 1 : 0;
  for (const char* option : file_options) {
    if (arguments.text(option) == "-") {
      ++printed;
    } else if (arguments.has(option)) {
      require_writable(arguments.text(option));
    }
  }
  if (printed > 1) fail(ErrorKind::usage, "only one format can go to standard output");

  const Document document = make();
  for (size_t i = 0; i < file_options.size(); ++i) {
    if (!arguments.has(file_options[i])) continue;
    const std::string path = arguments.text(file_options[i]);
    path == "-" ? print(forms.files[i](document)) : write_file(path, {forms.files[i](document)});
  }
  if (arguments.has("--json")) print(forms.json(document));
  if (printed == 0) print(forms.text(document));
  return exit_passed;
}

/// A run that cannot be made is a row that says why, unless none can.
Json program_rows(const Arguments& arguments) {
  if (arguments.all("OP").size() > 1) fail(ErrorKind::usage, "a ttnn program is compared alone, without other ops");
  const std::vector<std::string> chips =
      chips_from(arguments.has("--arch") ? arguments : arguments.with("--arch", {"all"}));
  std::vector<std::string> pythons;
  for (const std::string& value : arguments.all("--python")) {
    std::istringstream paths(value);
    for (std::string path; std::getline(paths, path, ',');) pythons.push_back(path);
  }
  if (pythons.empty()) pythons.emplace_back();
  Json rows = Json::array();
  for (const std::string& python : pythons) {
    const ProgramRunner runner =
        program_runner(python.empty() ? arguments : arguments.with("--python", {python}), true);
    for (const std::string& chip : chips) {
      Json row{{"op", arguments.text("OP")}, {"board", chip}, {"python", python}, {"unavailable", nullptr}};
      try {
        row.update(runner(program_from(arguments.with("--arch", {chip}))));
      } catch (const Error& error) {
        row["unavailable"] = error.what();
      }
      rows.push_back(row);
    }
  }
  if (std::ranges::none_of(rows, [](const Json& row) { return row.at("unavailable").is_null(); })) {
    fail(ErrorKind::input, "{}", rows[0].at("unavailable").get<std::string>());
  }
  return rows;
}

int compare_program(const Arguments& arguments) {
  const Forms<Json> forms{{program::comparison_page, program::comparison_markdown, program::comparison_csv},
                          program::comparison_text,
                          [](const Json& document) { return document; }};
  return write_forms(arguments, forms, [&] { return program::comparison_json(program_rows(arguments)); });
}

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

/// The settings under which to try whether a macro with commas compiles: the first of each list that SFPI source takes.
Arguments for_one_row(Arguments arguments, const CompareAxes& axes) {
  const auto compiled = std::ranges::find_if(axes.archs, [](Arch arch) { return arch != Arch::grayskull; });
  if (compiled != axes.archs.end()) arguments = arguments.with("--arch", {std::string(name(*compiled))});
  if (!axes.dtypes.empty()) arguments = arguments.with("--dtype", {std::string(name(axes.dtypes[0]))});
  const std::vector<std::string> widths = arguments.list("--dst-bits");
  return !widths.empty() && widths[0] == "32" ? arguments.with("--fp32-dest", {"1"}) : arguments;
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
  axes.ops = kernels_from(for_one_row(arguments, axes));
  axes.lists.insert(axes.lists.begin(), shape_list(take_shapes(arguments, axes.ops)));
  const auto labelled = [](const OpSource& op) { return !op.label.empty(); };
  if (arguments.all("--call").size() > 1 || std::ranges::any_of(axes.ops, labelled)) make_rivals(axes);

  const Forms<Comparison> forms{{compare_html, compare_markdown, compare_csv}, compare_text, compare_json};
  return write_forms(arguments, forms, [&] { return compare(case_from(arguments), axes, host_from(arguments)); });
}

}  // namespace

Command compare_command() {
  using enum Option::Takes;
  const Command for_ops{
      "compare", "Run ops over lists of chips, releases, dtypes, parameters and shapes",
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
  Command command = with_programs(for_ops, {file_options.begin(), file_options.end()}, compare_program);
  *std::ranges::find(command.options, "--python", &Option::name) = {"--python", many, "PATH,...",
                                                                    "For a ttnn program: interpreters that have ttnn"};
  return command;
}

}  // namespace sfpusim::cli
