#include "kernels/language/resolve/frame.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "kernels/language/catalog.hpp"

namespace sfpusim::language {
namespace {

constexpr std::array dtypes{DType::bfloat16, DType::float32, DType::bfloat8_b, DType::bfloat4_b,
                            DType::int32,    DType::uint32,  DType::uint16};
constexpr std::array fidelities{Fidelity::lofi, Fidelity::hifi2, Fidelity::hifi3, Fidelity::hifi4};

template <class Choices>
auto from_code(const Choices& choices, double code, const TextPos& where, std::string_view what) {
  for (const auto choice : choices) {
    if (static_cast<int>(choice) == code) return choice;
  }
  fail_at(where, fmt::format("expected a {}, such as {}", what, name(choices[0])));
}

}  // namespace

std::string next_site(Frame& frame, const std::string& name) {
  const int count = ++frame.calls[name];
  return fmt::format("{}{}{}{}", frame.site, frame.site.empty() ? "" : "/", name,
                     count > 1 ? fmt::format("#{}", count) : "");
}

bool in_library(const Frame& frame) { return frame.definition->where.file.starts_with(builtin_prefix); }

DType output_dtype(const Frame& frame) { return frame.config.output_dtype.value_or(frame.dtype); }

bool fp32_dest(const Frame& frame, const Graph& graph) {
  const std::vector<ValueId> operands = tensor_operands(frame);
  const auto wide = [&](ValueId id) { return is_32_bit(type_of(graph, id).dtype); };
  return frame.config.fp32_dest.value_or(is_32_bit(output_dtype(frame)) ||
                                         std::any_of(operands.begin(), operands.end(), wide));
}

std::vector<ValueId> tensor_operands(const Frame& frame) {
  std::vector<ValueId> ids;
  for (const std::string& operand : frame.definition->operands) {
    const Value& value = frame.arguments.at(operand);
    if (is_tensor(value) && std::count(ids.begin(), ids.end(), value.id) == 0) ids.push_back(value.id);
  }
  return ids;
}

Symbols setting_symbols(const Frame& frame, const OpSettings& settings, const Graph& graph) {
  Symbols symbols{{"release", settings.release.yyyymm},           {"dtype", code_of(frame.dtype)},
                  {"output_dtype", code_of(output_dtype(frame))}, {"fp32_dest", fp32_dest(frame, graph) ? 1 : 0},
                  {"approx", frame.config.approx ? 1 : 0},        {"seed", static_cast<uint32_t>(settings.seed)}};
  symbols.emplace("accurate_mode", frame.config.accurate_mode ? 1 : 0);
  symbols.emplace("integer", is_integer(frame.dtype) ? 1 : 0);
  symbols.emplace("integer_output", is_integer(output_dtype(frame)) ? 1 : 0);
  symbols.emplace("fidelity", frame.config.fidelity ? static_cast<int>(*frame.config.fidelity) : 0);
  for (const Arch arch : all_archs) symbols.emplace(name(arch), arch == settings.arch ? 1 : 0);
  for (const DType dtype : dtypes) symbols.emplace(name(dtype), code_of(dtype));
  for (const Fidelity fidelity : fidelities) symbols.emplace(name(fidelity), static_cast<int>(fidelity));
  return symbols;
}

double code_of(DType dtype) { return static_cast<int>(dtype); }

DType dtype_from(double code, const TextPos& where) { return from_code(dtypes, code, where, "dtype"); }

Fidelity fidelity_from(double code, const TextPos& where) { return from_code(fidelities, code, where, "fidelity"); }

}  // namespace sfpusim::language
