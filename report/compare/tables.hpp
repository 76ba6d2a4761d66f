// What every form of a comparison shows.
#pragma once

#include "report/accuracy.hpp"
#include "verify/compare.hpp"

namespace sfpusim {

/// The ways in which rows can differ.
enum class CompareAxis : uint8_t { op, release, dtype, fidelity, chip };

inline constexpr std::array compare_axes{CompareAxis::op, CompareAxis::release, CompareAxis::dtype,
                                         CompareAxis::fidelity, CompareAxis::chip};

std::string_view name(CompareAxis axis);

/// As it was asked for: "newest" for no release, "default" for no fidelity.
std::string axis_value(const CompareRow& row, CompareAxis axis);

/// The values that rows have on this axis, in order.
std::vector<std::string> axis_values(const Comparison& comparison, CompareAxis axis);

/// The axes that have more than one value; the chip, if none has.
std::vector<CompareAxis> varying_axes(const Comparison& comparison);

/// "2023-12 wormhole"
std::string row_label(const CompareRow& row, const std::vector<CompareAxis>& axes);

/// "logit on 3 chips and 2 releases"
std::string compare_headline(const Comparison& comparison);

/// What decides the verdict, and why the first row to fail does.
std::vector<std::string> compare_findings(const Comparison& comparison);

/// The varying axes, then the figures. A row that cannot run has one cell after its axes, which says why.
TextTable row_table(const Comparison& comparison);

/// Where there are many pairs, only those that differ on one axis.
TextTable pair_table(const Comparison& comparison);

/// Stand-ins, substituted releases, diagnostics and each chip's standing.
std::vector<std::string> compare_notes(const Comparison& comparison);

}  // namespace sfpusim
