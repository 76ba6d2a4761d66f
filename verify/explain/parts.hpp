// The parts of an explanation. Each is defined in the file of its subject, and verify/explain/explain.cpp puts them
// together.
#pragma once

#include "io/tensor_file.hpp"
#include "verify/explain/explain.hpp"

namespace sfpusim::explainer {

/// Fills in the measure, the loss and the rungs. The case has a golden and at least one element.
void climb(const Prepared& prepared, Explanation& explanation, const Threads& host);

std::vector<Cause> group_causes(const std::vector<Rung>& rungs);

/// Where PCC misleads, and when nothing is really wrong.
std::vector<std::string> pcc_notes(const Prepared& prepared, const Result& result, const Threads& host);

/// Fills in the remedies and the cheapest of them.
void try_remedies(const Prepared& prepared, Explanation& explanation, const Threads& host);

DeviceComparison compare_device(const Prepared& prepared, const Result& result, const WrittenTensor& device,
                                const Threads& host);

/// What the card gave for inputs that occur more than once, where it differs from the simulation.
struct Repeats {
  size_t equal = 0;
  std::optional<std::pair<size_t, size_t>> unequal;  ///< Two elements with equal inputs and unequal outputs.
};

/// Finds none unless the op is element-wise.
Repeats compare_repeats(const Prepared& prepared, const Array& card, const Array& simulated,
                        const std::vector<bool>& differs, const Threads& host);

struct Pattern {
  std::string name;   ///< "core", "tiles", "faces", "rows", "columns" or "scattered".
  std::string place;  ///< "fill tile 3, on core 1"; empty if the differences are scattered.
};

/// `differs` has one entry for each element of `shape`.
Pattern find_pattern(const std::vector<bool>& differs, const Shape& shape, Layout layout, int cores);

/// The result as numbers, also when it is raw bits.
Array output_values(const Result& result);

}  // namespace sfpusim::explainer
