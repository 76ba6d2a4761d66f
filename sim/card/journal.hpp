// What the card has to tell its user: errors and diagnostics, each once, with its core and source line.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sim/card/kernel_sources.hpp"

namespace sfpusim::card {

struct CardDiagnostic {
  Diagnostic::Kind kind;
  std::string message;
  std::string core;  ///< The first on which it happened.
  Processor processor;
  uint32_t pc;
  KernelLine line;
  KernelLine related;
  uint64_t count;
};

class Journal {
 public:
  explicit Journal(std::filesystem::path kernel_cache) : sources_(std::move(kernel_cache)) {}

  /// If set, it is told of each new entry, as a line of text.
  std::function<void(const std::string&)> listener;
  std::vector<std::string> errors;
  std::vector<CardDiagnostic> diagnostics;

  void add_error(const std::string& message);
  void add_warning(const Core& core, const Notice& notice);

  /// "trisc1 at log.cpp:12".
  std::string place_of(const Core& core, const Notice& notice);
  KernelSources& sources() { return sources_; }

 private:
  KernelSources sources_;
};

}  // namespace sfpusim::card
