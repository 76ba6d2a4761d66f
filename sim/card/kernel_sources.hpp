// From a place in a running kernel to its source line, through the ELF files in tt-metal's cache.
#pragma once

#include <filesystem>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "sim/card/core.hpp"
#include "sim/riscv/source_lines.hpp"

namespace sfpusim::card {

struct KernelLine {
  riscv::SourceLine innermost;  ///< Often in one of tt-metal's headers.
  riscv::SourceLine in_kernel;  ///< The call in the kernel's own file that led there, if it was inlined.
};

/// "reader.cpp:14 (in dataflow_api.h:310)", or with no line, "address 0x8a40".
std::string describe(const KernelLine& line, uint32_t pc);

class KernelSources {
 public:
  explicit KernelSources(std::filesystem::path cache) : cache_(std::move(cache)) {}

  /// The kernel is found by its bytes, so it does not matter where it was loaded. Without one, the lines are empty.
  KernelLine find(riscv::Ram kernel, Processor processor, uint32_t pc);

 private:
  struct Image {
    std::filesystem::path path;
    uint32_t link_address = 0;
    std::vector<uint8_t> code;
    std::map<uint32_t, KernelLine> lines;
  };

  Image* image_of(riscv::Ram kernel, Processor processor);

  std::filesystem::path cache_;
  std::vector<Image> images_;
  std::set<std::string> unknown_;  ///< The first bytes of the kernels that were sought in vain.
};

}  // namespace sfpusim::card
