// The ways in which the rows of a comparison differ.
#pragma once

#include <string>
#include <vector>

#include "verify/compare.hpp"

namespace sfpusim {

/// "op", "release", "dtype", "fidelity", "chip", or the name of a CompareList.
using CompareAxis = std::string;
using CompareRows = std::vector<const CompareRow*>;

/// In the order in which rows run through them: the last changes fastest.
std::vector<CompareAxis> all_axes(const Comparison& comparison);

/// As it was asked for: "newest" for no release, "default" for no fidelity.
std::string axis_value(const CompareRow& row, const CompareAxis& axis);

/// The values that rows have on this axis, in order.
std::vector<std::string> axis_values(const Comparison& comparison, const CompareAxis& axis);

/// The axes that have more than one value; the chip, if none has.
std::vector<CompareAxis> varying_axes(const Comparison& comparison);

/// The varying axes along which rows have the same inputs and golden.
std::vector<CompareAxis> rival_axes(const Comparison& comparison);

/// "wormhole", or "eps=0.25" where the value would not say what it is.
std::string axis_label(const CompareRow& row, const CompareAxis& axis);

/// "2023-12 wormhole"
std::string row_label(const CompareRow& row, const std::vector<CompareAxis>& axes);

/// Some part of it was computed by no kernel, so it says nothing of a chip.
bool has_stand_in(const CompareRow& row);

/// Kernels computed it, and there is a golden to check it against.
bool is_checked(const CompareRow& row);

std::vector<std::string> failed_rng_tests(const CompareRow& row);

/// The releases of the kernels that ran: "2026-09", "2023-12 to 2024-03", "own" or "stand-in".
std::string kernel_version(const CompareRow& row);

void add_once(std::vector<std::string>& list, const std::string& item);
/// Adds it if it is not there.
size_t index_of(std::vector<std::string>& names, const std::string& name);

/// "a, b and c"
std::string series_text(std::vector<std::string> items);

}  // namespace sfpusim
