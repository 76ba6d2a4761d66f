// A Result as text and as JSON.
#pragma once

#include <string>

#include "verify/json.hpp"
#include "verify/run.hpp"

namespace sfpusim {

/// "logit (2023-12)": with its release, if the op is one of the library's.
std::string versioned_name(const std::string& op, const std::vector<Provenance>& provenance);

/// The versions that ran, the remarks on them and the chip's standing, each with a label.
std::vector<std::pair<std::string, std::string>> origin_lines(Arch arch, const std::vector<Provenance>& provenance);
std::string origin_text(Arch arch, const std::vector<Provenance>& provenance);
Json versions_json(const std::vector<Provenance>& provenance);

/// "logit (2023-12) on wormhole, bfloat16, 691,200 elements"
std::string headline(const Result& result);

/// What a report says first if a stand-in ran, and otherwise nothing.
std::string unjudged_text(const std::vector<Provenance>& provenance);

/// The headline, tt-metal's line of figures and the verdict.
std::string summary_text(const Result& result);

/// Cost, the versions that ran, the chip's standing, warnings and diagnostics.
std::string details_text(const Result& result);

std::string run_text(const Result& result);
Json run_json(const Result& result);

/// `passed`, the metrics, `checks` and `warnings`.
Json verdict_json(const Verdict& verdict);

Json diagnostics_json(const std::vector<Diagnostic>& diagnostics);

}  // namespace sfpusim
