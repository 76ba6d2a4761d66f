// The options that make a Case.
#include <algorithm>

#include "arch/board.hpp"
#include "base/names.hpp"
#include "cli/command.hpp"
#include "kernels/sfpi/python.hpp"
#include "verify/run.hpp"

namespace sfpusim::cli {
namespace {

void read_params(const Arguments& arguments, OpSettings& settings) {
  for (const std::string& param : arguments.all("--param")) {
    const size_t equals = param.find('=');
    if (equals == 0 || equals == std::string::npos) fail(ErrorKind::usage, "--param needs NAME=VALUE, not '{}'", param);
    const std::string name = param.substr(0, equals);
    const std::string value = param.substr(equals + 1);
    settings.params.erase(name);
    if (lower_case(value) != "none") settings.params[name] = parse_number(value, "--param " + name);
  }
}

/// --shape and --dtype are given once for all operands, or once for each.
void read_inputs(const Arguments& arguments, Case& c) {
  for (const std::string& spec : arguments.all("--input")) {
    if (spec.empty()) fail(ErrorKind::usage, "--input is empty");
    c.inputs.push_back({spec});
  }
  const auto each = [&](const std::string& option, auto& for_all, auto member, auto parse) {
    const std::vector<std::string> values = arguments.all(option);
    if (values.size() == 1) for_all = parse(values[0]);
    if (values.size() <= 1) return;
    if (c.inputs.empty()) c.inputs.resize(values.size());
    if (values.size() != c.inputs.size()) {
      fail(ErrorKind::usage, "{} is given {} times; give it once, or once for each of the {} inputs", option,
           values.size(), c.inputs.size());
    }
    for (size_t i = 0; i < values.size(); ++i) c.inputs[i].*member = parse(values[i]);
  };
  each("--shape", c.shape, &Input::shape, parse_shape);
  each("--dtype", c.dtype, &Input::dtype, parse_dtype);
  if (!c.dtype && !c.inputs.empty()) c.dtype = c.inputs[0].dtype;
}

}  // namespace

Checks read_checks(const Arguments& arguments) {
  const Checks checks{arguments.number("--pcc"), arguments.number("--max-ulp"), arguments.has("--tosa")};
  if (const double pcc = checks.pcc.value_or(0); !(pcc >= -1 && pcc <= 1)) {
    fail(ErrorKind::usage, "--pcc must be from -1 to 1, not {}", pcc);
  }
  if (const double ulp = checks.max_ulp.value_or(0); !(ulp >= 0)) {
    fail(ErrorKind::usage, "--max-ulp must be 0 or more, not {}", ulp);
  }
  return checks;
}

std::vector<Option> case_options(const std::vector<Option>& extra) {
  using enum Option::Takes;
  std::vector<Option> options{
      {"OP", one, "", "A built-in op, an expression over x, y and z, or a .op, .s, .elf or SFPI source file"},
      {"--arch", one, "CHIP", "grayskull, wormhole (default) or blackhole; or a board, such as n300 or p150"},
      {"--release", one, "YYYY-MM",
       "The tt-metal date whose kernels run; by default the newest. 'ttnn' is the installed ttnn, on the card"},
      {"--dtype", many, "DTYPE", "bfloat16 (default), float32, bfloat8_b, bfloat4_b, int32, uint32 or uint16"},
      {"--output-dtype", one, "DTYPE", "The result's dtype; by default the first operand's"},
      {"--fp32-dest", nothing, "", "Use a 32-bit Dst"},
      {"--fidelity", one, "NAME", "Of FPU multiplies: lofi, hifi2, hifi3 or hifi4"},
      {"--approx", nothing, "", "Approximate mode"},
      {"--param", many, "NAME=VALUE", "A parameter of the op, such as eps=0.25"},
      {"--input", many, "SPEC",
       "One operand: a file, uniform:LO:HI, normal:MEAN:STD, randint:LO:HI, linspace:LO:HI or values:1,2.5,nan"},
      {"--shape", many, "A,B,...", "Of generated inputs. Like --dtype, give it once, or once for each operand"},
      {"--seed", one, "N", "As torch.manual_seed; also seeds the random ops"},
      {"--golden", one, "EXPR|FILE",
       "What to check against, also as values:A,B,...; by default the op's exact meaning"},
      {"--pcc", one, "P", "Require this PCC (the default check is 0.99)"},
      {"--max-ulp", one, "U", "Require every element within this many ULP"},
      {"--round-inputs", nothing, "", "The golden sees the inputs as the device got them, rounded to their dtypes"},
      {"--tosa", nothing, "", "Require TOSA's error bound"},
      {"--raw", nothing, "", "No unpack, pack or tiling: uint16 or uint32 words go straight through Dst"},
      {"--cores", one, "N", "Tensix cores simulated; by default the chip's"},
      {"--threads", one, "N", "Host threads; by default one for each processor"},
      {"--after", one, "OP", "Start from the registers and constants that this op leaves behind"},
      {"--init", one, "EXPR", "For SFPI source: the C++ that runs once"},
      {"--call", one, "EXPR", "For SFPI source: the C++ that runs on each face, or a call such as exp_tile(0)"},
      {"-I", many, "DIR", "For SFPI source: an include folder"},
      {"-D", many, "NAME[=VALUE]", "For SFPI source: a macro"},
      {"--python", one, "PATH", "The interpreter that has ttnn"},
      {"--tt-metal", one, "DIR", "Where the headers and the SFPI compiler are; by default $TT_METAL_HOME"},
  };
  for (const Option& option : extra) {
    const auto same =
        std::find_if(options.begin(), options.end(), [&](const Option& o) { return o.name == option.name; });
    (same != options.end() ? *same : options.emplace_back()) = option;
  }
  return options;
}

Case case_from(const Arguments& arguments) {
  Case c;
  if (!arguments.has("OP") && !arguments.has("--call")) {
    fail(ErrorKind::usage, "OP is required, unless --call names a function of tt-metal's compute API");
  }
  c.op.name = arguments.has("OP") ? arguments.text("OP") : std::string(compute_api_source);
  c.op.sfpi = {arguments.text("--init"), arguments.text("--call"), arguments.all("-I"), arguments.all("-D"),
               arguments.text("--tt-metal")};
  if (arguments.has("--python")) {
    sfpi::python_package().interpreter = arguments.text("--python");
    sfpi::python_package().named = true;
  }
  OpSettings& settings = c.settings;
  if (arguments.has("--arch")) settings.arch = parse_arch(arguments.text("--arch"));
  if (arguments.has("--release")) settings.release = parse_release(arguments.text("--release"));
  if (arguments.has("--output-dtype")) settings.output_dtype = parse_dtype(arguments.text("--output-dtype"));
  if (arguments.has("--fp32-dest")) settings.fp32_dest = true;
  if (arguments.has("--fidelity")) settings.fidelity = parse_fidelity(arguments.text("--fidelity"));
  settings.approx = arguments.has("--approx");
  settings.raw = arguments.has("--raw");
  settings.seed = arguments.whole("--seed", 0, UINT64_MAX).value_or(0);
  settings.after = arguments.text("--after");
  read_params(arguments, settings);
  read_inputs(arguments, c);
  c.golden = arguments.text("--golden");
  c.checks = read_checks(arguments);
  c.cores = static_cast<int>(arguments.whole("--cores", 1, max_cores).value_or(board_cores(arguments.text("--arch"))));
  c.round_inputs = arguments.has("--round-inputs");
  return c;
}

}  // namespace sfpusim::cli
