// Several kernels on one command line.
#include <algorithm>
#include <cctype>
#include <filesystem>

#include "base/error.hpp"
#include "base/files.hpp"
#include "cli/command.hpp"

namespace sfpusim::cli {
namespace {

/// "DEG=2,3" gives DEG=2 and DEG=3. A comma inside brackets or quotation marks, or after a backslash, is the macro's.
std::vector<std::string> define_choices(const std::string& define) {
  const size_t equals = define.find('=');
  if (equals == std::string::npos) return {define};
  const std::string start = define.substr(0, equals + 1);
  std::vector<std::string> choices{start};
  int depth = 0;
  bool quoted = false;
  for (const char letter : define.substr(equals + 1)) {
    quoted = quoted != (letter == '"');
    depth += static_cast<int>(std::ranges::count(std::string_view("([{<"), letter) -
                              std::ranges::count(std::string_view(")]}>"), letter));
    if (letter == ',' && choices.back().ends_with('\\')) {
      choices.back().back() = ',';
    } else if (letter == ',' && depth == 0 && !quoted) {
      choices.push_back(start);
    } else {
      choices.back() += letter;
    }
  }
  return choices;
}

/// Whether `name` stands as a whole element between brackets, as in `{NAME}` or `f(x, NAME)`, other than a condition.
bool stands_in_a_list(std::string code, const std::string& name) {
  std::erase_if(code, [](unsigned char letter) { return std::isspace(letter) != 0; });
  for (size_t at = code.find(name, 1); at != std::string::npos; at = code.find(name, at + 1)) {
    const std::string_view before(code.data(), at);
    if (before.find_last_of("{(<,") == at - 1 && code.find_first_of(",)>}", at) == at + name.size() &&
        !before.ends_with("if(") && !before.ends_with("constexpr(")) {
      return true;
    }
  }
  return false;
}

/// The values to try for each macro. One such as COEFFICIENTS=1,2,3 is a single value: the kernel uses it in a list,
/// and either compiles with all of it, or fails with a part too.
std::vector<std::vector<std::string>> choices_for(const OpSource& kernel, const std::vector<std::string>& defines,
                                                  const SfpiTarget& target) {
  std::vector<std::vector<std::string>> split;
  std::vector<std::vector<std::string>> whole;
  const bool is_source = names_sfpi_source(kernel.name);
  const bool is_file = is_source && std::filesystem::is_regular_file(kernel.name);
  const std::string code =
      fmt::format("{};{};{}", is_file ? read_text(kernel.name) : "", kernel.sfpi.init, kernel.sfpi.call);
  for (const std::string& define : defines) {
    split.push_back(is_source ? define_choices(define) : std::vector{define});
    const bool is_one = split.back().size() > 1 && stands_in_a_list(code, define.substr(0, define.find('=')));
    whole.push_back(is_one ? std::vector{define} : split.back());
  }
  const auto compiles = [&](const std::vector<std::vector<std::string>>& macros) {
    SfpiOptions trial = kernel.sfpi;
    for (const std::vector<std::string>& choices : macros) trial.defines.push_back(choices.front());
    try {
      compile_sfpi(kernel.name, trial, target);
      return true;
    } catch (const Error&) {
      return false;
    }
  };
  return whole == split || compiles(whole) || !compiles(split) ? whole : split;
}

std::vector<OpSource> with_defines(const OpSource& kernel, const std::vector<std::string>& defines,
                                   const SfpiTarget& target) {
  constexpr size_t most_variants = 1024;
  std::vector<OpSource> variants{kernel};
  for (const std::vector<std::string>& choices : choices_for(kernel, defines, target)) {
    if (variants.size() * choices.size() > most_variants) {
      fail(ErrorKind::usage, "the lists of -D make more than {} kernels", most_variants);
    }
    std::vector<OpSource> more;
    for (const OpSource& variant : variants) {
      for (const std::string& choice : choices) {
        OpSource& added = more.emplace_back(variant);
        added.sfpi.defines.push_back(choice);
        if (choices.size() > 1) added.label = (added.label.empty() ? added.name : added.label) + " " + choice;
      }
    }
    variants = std::move(more);
  }
  return variants;
}

SfpiTarget target_of(const Case& c) {
  const DType dtype = c.dtype.value_or(DType::bfloat16);
  const auto wide = [](const Input& input) { return input.dtype && is_32_bit(*input.dtype); };
  const bool needs_32_bits =
      is_32_bit(dtype) || is_32_bit(c.settings.output_dtype.value_or(dtype)) || std::ranges::any_of(c.inputs, wide);
  return {c.settings.arch, c.settings.fp32_dest.value_or(needs_32_bits), c.settings.approx, dtype};
}

}  // namespace

std::vector<Option> kernel_list_options(const std::vector<Option>& extra) {
  using enum Option::Takes;
  std::vector<Option> options{
      {"OP", many, "", "One or more built-in ops, expressions or files"},
      {"--init", many, "EXPR", "For SFPI source: the C++ that runs once. Like --call, for all or for each"},
      {"--call", many, "EXPR",
       "For SFPI source: the C++ that runs on each face. Give it once, or once for each source"},
      {"-D", many, "NAME[=A,B,...]", "For SFPI source: a macro, with a kernel for each value"}};
  options.insert(options.end(), extra.begin(), extra.end());
  return case_options(options);
}

std::vector<OpSource> kernels_from(const Arguments& arguments) {
  const Case first = case_from(arguments.with("--shape", {}).with("-D", {}));
  const OpSource& common = first.op;
  std::vector<std::string> names = arguments.has("OP") ? arguments.all("OP") : std::vector{common.name};
  const size_t calls = arguments.all("--call").size();
  if (std::ranges::count_if(names, names_sfpi_source) == 1 && calls > 1) {
    const auto only = std::ranges::find_if(names, names_sfpi_source);
    names.insert(only, calls - 1, std::string(*only));
  }
  const auto sources = static_cast<size_t>(std::ranges::count_if(names, names_sfpi_source));
  const auto own = [&](const std::string& option, size_t source) {
    const std::vector<std::string> values = arguments.all(option);
    if (values.size() > 1 && values.size() != sources) {
      fail(ErrorKind::usage, "{} is given {} times; give it once, or once for each of the {} SFPI sources", option,
           values.size(), sources);
    }
    return values.size() > 1 && source < sources ? values[source] : arguments.text(option);
  };

  std::vector<OpSource> kernels;
  size_t source = 0;
  for (const std::string& name : names) {
    OpSource kernel = common;
    kernel.name = name;
    kernel.sfpi.init = own("--init", source);
    kernel.sfpi.call = own("--call", source);
    if (names_sfpi_source(name)) {
      ++source;
      if (calls > 1 && std::ranges::count(names, name) > 1) kernel.label = kernel.sfpi.call;
    } else if (sources > 0 && !name.ends_with(".op")) {
      kernels.push_back({.name = name});
      continue;
    }
    std::ranges::copy(with_defines(kernel, arguments.all("-D"), target_of(first)), std::back_inserter(kernels));
  }
  return kernels;
}

}  // namespace sfpusim::cli
