#include "report/doctor_report.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/version.hpp"
#include "report/text.hpp"

namespace sfpusim {
namespace {

constexpr size_t indent = 14;

std::string line(std::string_view label, std::string_view text) {
  return fmt::format("{:{}}{}\n", label, indent, text);
}

std::string toolchain_text(const ToolchainCheck& toolchain) {
  std::string text = line("Found by", toolchain.found_by);
  text +=
      line("tt-metal", toolchain.tt_metal.empty() ? "none, so a kernel may include only sfpi.h" : toolchain.tt_metal);
  text += line("Compiler", toolchain.compiler);
  if (!toolchain.version.empty()) text += line("", toolchain.version);
  if (toolchain.driver_crashes) {
    text += hanging("",
                    "As packaged, this driver crashes: a read-only segment shares a page with .dynamic. sfpusim runs a "
                    "repaired copy and leaves yours alone. 'make toolchain' installs one that you can run yourself.",
                    indent);
  }
  return text;
}

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json toolchain_json(const ToolchainCheck& toolchain) {
  Json json{{"found_by", toolchain.found_by},
            {"tt_metal", or_null(toolchain.tt_metal)},
            {"compiler", toolchain.compiler},
            {"version", or_null(toolchain.version)},
            {"driver_crashes", toolchain.driver_crashes}};
  for (const auto& [arch, flags] : toolchain.flags) json["flags"][std::string(name(arch))] = flags;
  return json;
}

}  // namespace

std::string doctor_text(const Checkup& checkup) {
  std::string text = line("sfpusim", version());
  text += line("SIMD target", fmt::format("{}, {}", checkup.simd, counted(checkup.threads, "thread")));
  text += line("Cache", checkup.cache.empty() ? "none" : checkup.cache);
  if (checkup.toolchain) text += toolchain_text(*checkup.toolchain);
  if (checkup.problem.empty()) return text + line("SFPI source", "ready: a small kernel was built and captured");
  return text + line("SFPI source", "cannot be run, though everything else can") + line("", checkup.problem);
}

std::string ttnn_text(const Json& ttnn) {
  if (!ttnn.at("ready")) {
    return line("ttnn programs", "cannot be run") + hanging("", ttnn.at("problem").get<std::string>(), indent);
  }
  const std::string version = ttnn.at("version").is_string() ? " " + ttnn.at("version").get<std::string>() : "";
  return line("ttnn programs", fmt::format("ready: ttnn{} compiled an op and ran it on the card", version)) +
         line("", ttnn.at("python").get<std::string>());
}

Json doctor_json(const Checkup& checkup, const Json& ttnn) {
  return {{"version", version()},
          {"simd", checkup.simd},
          {"threads", checkup.threads},
          {"cache", or_null(checkup.cache)},
          {"toolchain", checkup.toolchain ? toolchain_json(*checkup.toolchain) : Json()},
          {"sfpi_ready", checkup.problem.empty()},
          {"problem", or_null(checkup.problem)},
          {"ttnn", ttnn}};
}

}  // namespace sfpusim
