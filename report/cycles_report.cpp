#include "report/cycles_report.hpp"

#include <nlohmann/json.hpp>
#include <set>

#include "arch/isa.hpp"
#include "base/names.hpp"
#include "report/cycle_totals.hpp"
#include "report/diagnostic_lines.hpp"
#include "report/listing.hpp"
#include "report/run_report.hpp"
#include "report/text.hpp"

namespace sfpusim {
namespace {

std::string whole(double cycles) { return with_commas(static_cast<size_t>(cycles)); }

std::string heading(const Cycles& cycles) {
  const Chip& device = chip(cycles.resolved.settings.arch);
  std::string text = fmt::format("{} on {}: {} cycles per tile", versioned_name(cycles.name, cycles.provenance),
                                 device.name, whole(cycles.cost.cycles_per_tile));
  if (cycles.launches.size() == 1) {
    text += fmt::format(", bound by {}", cycles.launches[0].timing.bound);
  } else {
    text += fmt::format(" over {}", counted(cycles.launches.size(), "launch"));
  }
  return text + fmt::format("\n{} on {} at {} GHz: {}, without dispatch or data movement\n",
                            counted(cycles.cost.tiles, "tile"), counted(cycles.resolved.cores, "core"),
                            device.clock_ghz, duration_text(cycles.cost.seconds));
}

std::string math_text(const MathCycles& math) {
  std::vector<std::string> parts;
  for (const auto& [cycles, what] : {std::pair{math.fpu, "FPU"},
                                     {math.init, "init"},
                                     {math.issue, "issue"},
                                     {math.stalls, "stalls"},
                                     {math.starved, "RISC-V"},
                                     {math.overhead, "overhead"}}) {
    if (cycles != 0) parts.push_back(fmt::format("{} {}", whole(cycles), what));
  }
  return join(parts, " + ");
}

std::string launch_table(const Cycles& cycles) {
  std::vector<std::vector<std::string>> rows{{"launch", "cycles", "bound by", "unpack", "math", "pack", "math is"}};
  for (const LaunchCycles& launch : cycles.launches) {
    const Timing& timing = launch.timing;
    rows.push_back({launch.site, whole(timing.cycles_per_tile), std::string(timing.bound), whole(timing.unpack),
                    whole(timing.math), whole(timing.pack), math_text(launch.math)});
  }
  return table_text(rows, "lrlrrr");
}

/// A kernel that several launches share is listed once.
std::string listings(const Cycles& cycles) {
  std::set<std::string> shown;
  std::string text;
  for (const LaunchCycles& launch : cycles.launches) {
    for (const KernelCycles& kernel : launch.kernels) {
      const auto [listing, is_new] = shown.insert(listing_text(kernel));
      if (is_new) text += fmt::format("\n{}, one tile\n{}{}", launch.site, *listing, totals_text(kernel));
    }
  }
  return text;
}

Json listing_json(const KernelCycles& kernel) {
  Json listing = Json::array();
  for (const ListedIssue& issue : kernel.listing) {
    Json entry{{"cycle", issue.cycle}, {"instruction", disassemble(issue.word, kernel.program->arch)}};
    if (issue.source.line != 0) {
      entry["file"] = kernel.program->files.at(issue.source.file);
      entry["line"] = issue.source.line;
    }
    entry["stall"] = issue.stall;
    if (issue.stall != 0) entry["stall_reason"] = name(issue.reason);
    entry["riscv_wait"] = issue.starved;
    if (issue.replayed) entry["replayed"] = true;
    if (issue.recorded_only) entry["recorded_only"] = true;
    if (issue.hazard) entry["hazard"] = true;
    listing.push_back(std::move(entry));
  }
  return listing;
}

Json launch_json(const LaunchCycles& launch) {
  const Timing& timing = launch.timing;
  Json listings = Json::array();
  Json totals = Json::array();
  for (const KernelCycles& kernel : launch.kernels) {
    listings.push_back(listing_json(kernel));
    totals.push_back(totals_json(kernel));
  }
  return {{"site", launch.site},
          {"cycles_per_tile", timing.cycles_per_tile},
          {"bound", timing.bound},
          {"unpack", timing.unpack},
          {"math", timing.math},
          {"pack", timing.pack},
          {"init", timing.init},
          {"sfpu_insns_per_tile", timing.sfpu_instructions},
          {"math_parts",
           {{"fpu", launch.math.fpu},
            {"init", launch.math.init},
            {"issue", launch.math.issue},
            {"stalls", launch.math.stalls},
            {"riscv_wait", launch.math.starved},
            {"overhead", launch.math.overhead}}},
          {"listings", std::move(listings)},
          {"totals", std::move(totals)}};
}

}  // namespace

std::string cycles_text(const Cycles& cycles) {
  std::string text = heading(cycles);
  if (!cycles.launches.empty()) text += "\n" + launch_table(cycles) + listings(cycles);
  text += "\n" + origin_text(cycles.resolved.settings.arch, cycles.provenance);
  for (const std::string& line : diagnostic_lines(cycles.diagnostics)) text += line + "\n";
  return text;
}

Json cycles_json(const Cycles& cycles) {
  Json launches = Json::array();
  for (const LaunchCycles& launch : cycles.launches) launches.push_back(launch_json(launch));
  return {{"op", cycles.name},
          {"arch", name(cycles.resolved.settings.arch)},
          {"release", to_string(cycles.resolved.settings.release)},
          {"standing", chip(cycles.resolved.settings.arch).standing},
          {"cycles_per_tile", cycles.cost.cycles_per_tile},
          {"sfpu_insns_per_tile", cycles.cost.sfpu_instructions},
          {"tiles", cycles.cost.tiles},
          {"cores", cycles.resolved.cores},
          {"device_seconds", cycles.cost.seconds},
          {"diagnostics", diagnostics_json(cycles.diagnostics)},
          {"versions", versions_json(cycles.provenance)},
          {"launches", cycles.cost.launches},
          {"breakdown", std::move(launches)}};
}

}  // namespace sfpusim
