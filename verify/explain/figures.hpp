// Numbers as an explanation writes them.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/wording.hpp"

namespace sfpusim::explainer {

std::string figure(double value, int digits = 4);

/// Enough digits, and at least four, to show how two values differ.
int digits_apart(double a, double b);

/// An operand, so that it can be typed in again: the shortest text that gives the same float32.
std::string operand_figure(double value);

/// With as many decimals as it takes to show the distance from 1.
std::string pcc_figure(double pcc);

/// "a", "a and b", "a, b and c"; past `most`, "a, b, c and 4 more".
std::string listed(std::span<const std::string> items, size_t most = 3);

}  // namespace sfpusim::explainer
