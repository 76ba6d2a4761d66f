// JUnit XML, which CI services show as a list of tests.
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace sfpusim {

struct JunitCase {
  enum class Outcome : uint8_t { passed, skipped, failure, error };

  std::string group;
  std::string name;
  double seconds = 0;
  Outcome outcome = Outcome::passed;
  std::string type;  ///< With `message`, for one that did not pass.
  std::string message;
  std::string details;
};

std::string junit_text(std::span<const JunitCase> cases);

}  // namespace sfpusim
