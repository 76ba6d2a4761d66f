// Looking up the names that users type.
#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "base/error.hpp"

namespace sfpusim {

std::string lower_case(std::string_view text);

std::string join(std::span<const std::string> parts, std::string_view separator = ", ");

/// "; did you mean 'log'?" if one of `known` is a small edit away from `name`, and otherwise nothing.
std::string suggestion(std::string_view name, std::span<const std::string> known);

/// The value that `text` names, in any letter case. `choices` is the list that the error offers.
template <class T>
T parse_name(std::string_view text, std::string_view what, std::string_view choices,
             std::initializer_list<std::pair<std::string_view, T>> names) {
  const std::string key = lower_case(text);
  for (const auto& [name, value] : names) {
    if (name == key) return value;
  }
  fail(ErrorKind::usage, "unknown {} '{}'; choose from {}", what, text, choices);
}

}  // namespace sfpusim
