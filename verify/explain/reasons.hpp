// What each stage of the hardware does, in words.
#pragma once

#include <span>
#include <string>

#include "kernels/language/op.hpp"
#include "sim/launch/switched/switches.hpp"
#include "verify/explain/cause_kind.hpp"

namespace sfpusim::explainer {

struct Reason {
  CauseKind kind = CauseKind::formula;
  std::string text;
  std::string source;  ///< "file:line", if one line of a kernel answers for it.
};

Reason unpack_reason(bool fp32_dest);
Reason fidelity_reason(Fidelity fidelity);
Reason switch_reason(const switched::Switch& stage, const Launch& launch);
Reason range_loss_reason(switched::Marking how, const switched::Line& line);
Reason unstored_reason(const switched::Line& store, size_t stored_elements);
Reason rounded_numbers_reason(std::span<const UnroundedLaunch::Number> numbers, bool reaches_pole);

/// "k.h:12", or nothing if the line is not known.
std::string source_text(const std::string& file, uint32_t line);

}  // namespace sfpusim::explainer
