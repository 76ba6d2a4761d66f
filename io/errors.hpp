// Saying which file an error is about.
#pragma once

#include <string_view>

#include "base/error.hpp"

namespace sfpusim {

/// Returns `work()`, and puts "name: " before the message of an Error that it throws.
template <class Work>
auto naming_errors(std::string_view name, Work work) {
  try {
    return work();
  } catch (const Error& error) {
    fail(error.kind(), "{}: {}", name, error.what());
  }
}

}  // namespace sfpusim
