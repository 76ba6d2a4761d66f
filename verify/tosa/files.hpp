// TOSA's check of a result in files.
#pragma once

#include <string>

#include "verify/tosa/rules.hpp"

namespace sfpusim::tosa {

struct Files {
  std::string config;  ///< A compliance config or a desc.json.
  std::string reference;
  std::string implementation;
  std::string bounds;  ///< Empty if there are none.
  std::string tensor;  ///< The entry of the config to use. Empty if it has only one.
};

struct FileVerdict {
  std::string tensor;
  std::string mode;
  std::string data_type;
  Outcome outcome;
};

FileVerdict verify_files(const Files& files);

}  // namespace sfpusim::tosa
