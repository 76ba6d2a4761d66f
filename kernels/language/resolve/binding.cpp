#include "kernels/language/resolve/binding.hpp"

#include <algorithm>

#include "base/names.hpp"
#include "kernels/language/catalog.hpp"

namespace sfpusim::language {
namespace {

/// No tt-metal of the dates that the library covers before this one ran on Blackhole.
constexpr Release blackhole_arrives{202404};

Release date_of(const Definition* version) { return version->release.value_or(Release{0}); }

bool set_config(const Argument& argument, Config& config) {
  const std::string& key = argument.keyword;
  const double number = argument.value.number;
  if (argument.value.kind != Value::Kind::number) return false;
  if (key == "output_dtype" || key == "dtype") {
    config.output_dtype = dtype_from(number, argument.where);
  } else if (key == "fidelity") {
    config.fidelity = fidelity_from(number, argument.where);
  } else if (key == "fp32_dest") {
    config.fp32_dest = number != 0;
  } else if (key == "approx" || key == "fast_and_approximate_mode") {
    config.approx = number != 0;
    config.accurate_mode = key != "approx" && number == 0;
  } else {
    return false;
  }
  return true;
}

}  // namespace

std::vector<const Definition*> by_preference(std::span<const Definition* const> versions, Arch arch, Release release) {
  std::vector<const Definition*> order;
  std::copy_if(versions.rbegin(), versions.rend(), std::back_inserter(order),
               [&](const Definition* version) { return runs_on(*version, arch); });
  const auto rank = [&](const Definition* version) {
    const Release date = date_of(version);
    return date <= release ? -date.yyyymm : date.yyyymm;
  };
  std::stable_sort(order.begin(), order.end(), [&](const auto* a, const auto* b) { return rank(a) < rank(b); });
  return order;
}

std::string version_note(const Definition& version, const OpSettings& settings) {
  if (version.release && settings.arch == Arch::blackhole && settings.release < blackhole_arrives) {
    return fmt::format("blackhole is younger than release {}, so it runs its earliest kernels",
                       to_string(settings.release));
  }
  if (date_of(&version) <= settings.release) return {};
  return fmt::format("the library has no version as old as {}, so the earliest ran", to_string(settings.release));
}

Definition definition_of(const Function& function) {
  Definition definition{.name = std::string(function.name)};
  Expr means{.kind = Expr::Kind::call, .text = definition.name};
  for (const auto& [name, fallback] : function.arguments) {
    if (definition.operands.size() < function.operands) {
      definition.operands.emplace_back(name);
    } else {
      definition.params.push_back(
          {std::string(name), fallback ? std::optional(Expr{.number = *fallback}) : std::nullopt});
    }
    means.arguments.push_back({.kind = Expr::Kind::name, .text = std::string(name)});
  }
  definition.means = std::move(means);
  return definition;
}

bool has_parameter(const Definition& definition, const std::string& name) {
  return std::any_of(definition.params.begin(), definition.params.end(),
                     [&](const Parameter& param) { return param.name == name; });
}

Names bind_arguments(const Definition& definition, const Call& call, Config& config) {
  std::vector<std::string> order = definition.operands;
  for (const Parameter& param : definition.params) order.push_back(param.name);
  const std::string signature = signature_text(definition);
  Names names;
  size_t position = 0;
  for (const Argument& argument : call.arguments) {
    std::string name = argument.keyword;
    if (name.empty()) {
      if (position == order.size()) fail_call(call, fmt::format("too many arguments for {}", signature));
      name = order[position++];
    } else if (std::count(order.begin(), order.end(), name) == 0) {
      if (set_config(argument, config)) continue;
      fail_call(call, fmt::format("{} has no parameter '{}'{}", signature, name, suggestion(name, order)));
    }
    if (is_tensor(argument.value) && has_parameter(definition, name)) {
      fail_call(call, fmt::format("'{}' in {} is a number, not a tensor", name, signature));
    }
    if (argument.value.kind == Value::Kind::none) continue;
    if (!names.emplace(name, argument.value).second) fail_call(call, fmt::format("'{}' is given twice", name));
  }
  for (const std::string& operand : definition.operands) {
    if (!names.contains(operand)) fail_call(call, fmt::format("{} needs its operand '{}'", signature, operand));
  }
  return names;
}

void fail_call(const Call& call, std::string_view message) {
  if (call.where.file.empty() || call.where.file.starts_with(builtin_prefix)) fail(ErrorKind::usage, "{}", message);
  fail_at(call.where, message);
}

}  // namespace sfpusim::language
