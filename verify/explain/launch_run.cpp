#include "verify/explain/launch_run.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace sfpusim::explainer {

DType LaunchRun::dst_format() const {
  const Launch& launch = device().launch();
  if (is_integer(launch.output)) return launch.output;
  return launch.fp32_dest ? DType::float32 : DType::bfloat16;
}

Values LaunchRun::run(const Executable& executable, std::span<const Tensor* const> operands) const {
  return device_value(executable.run(operands, shape(), node.options.layout, node.options.cores, host()), host())
      .values;
}

Values LaunchRun::dst(const Launch& launch, Experiment experiment) const {
  experiment.skip_pack = true;
  return run(Executable(launch, experiment), inputs());
}

switched::Outcome LaunchRun::run(const switched::SwitchedLaunch& launch, const switched::Setting& setting) const {
  return launch.run(inputs(), tile_count(shape(), node.options.layout), node.options.cores, setting, host());
}

Values LaunchRun::row_major(Doubles values) const {
  if (node.options.layout != Layout::flat)
    return tabulate(shape(), host(), [&](size_t i) { return values[position(i)]; });
  values.resize(element_count(shape()));
  return Values(Array(shape(), std::move(values)));
}

Doubles LaunchRun::in_tiles(const Values& values) const {
  Doubles tiles(tile_count(shape(), node.options.layout) * tile_size, NAN);
  for (size_t i = 0; i < values.size(); ++i) tiles[position(i)] = values[i];
  return tiles;
}

std::optional<Reason> diagnosed(const Executable& executable, Diagnostic::Kind kind, CauseKind cause,
                                std::string_view lead) {
  const auto found = std::ranges::find(executable.diagnostics(), kind, &Diagnostic::kind);
  if (found == executable.diagnostics().end()) return std::nullopt;
  return Reason{cause, fmt::format("{}: {}{}", lead, found->message, found->message.ends_with('.') ? "" : "."),
                source_text(found->file, found->line)};
}

}  // namespace sfpusim::explainer
