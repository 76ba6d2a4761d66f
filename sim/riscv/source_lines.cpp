#include "sim/riscv/source_lines.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <algorithm>
#include <array>
#include <filesystem>

namespace sfpusim::riscv {
namespace {

constexpr int max_depth = 256;
constexpr size_t max_entries = 2'000'000;

constexpr auto sfpi_headers =
    std::to_array<std::string_view>({"lltt.h", "sfpi.h", "sfpi_builtins.h", "sfpi_classes.h", "sfpi_fp16.h",
                                     "sfpi_funcs.h", "sfpi_hw.h", "sfpi_imp.h", "sfpi_lib.h"});

bool is_library(std::string_view path) {
  return std::ranges::find(sfpi_headers, path.substr(path.rfind('/') + 1)) != sfpi_headers.end() ||
         path.find("/include/c++/") != std::string_view::npos;
}

const char* string_of(Dwarf_Die* die, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

Dwarf_Word number_of(Dwarf_Die* die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) == 0 ? value : 0;
}

/// Walks one compilation unit from the outside in, so that a deeper call replaces the one around it.
class Unit {
 public:
  Unit(Dwarf_Die die, SourceLines& lines) : die_(die), lines_(lines) {
    if (dwarf_getsrcfiles(&die_, &files_, nullptr) != 0) files_ = nullptr;
    if (const char* folder = string_of(&die_, DW_AT_comp_dir)) folder_ = folder;
  }

  void run() {
    visit_children(&die_, 0);
    for (auto& [address, line] : lines_) {
      Dwarf_Line* entry = dwarf_getsrc_die(&die_, address);
      int number = 0;
      if (entry == nullptr || dwarf_lineno(entry, &number) != 0) continue;
      offer(line, dwarf_linesrc(entry, nullptr, nullptr), static_cast<uint32_t>(number));
    }
  }

 private:
  void offer(SourceLine& best, const char* file, uint32_t line) const {
    if (file == nullptr || line == 0 || (best.line != 0 && is_library(file))) return;
    if (best.line != 0) best.callers.push_back({best.file, best.line});
    best.file = (folder_ / file).lexically_normal().string();
    best.line = line;
  }

  void visit_children(Dwarf_Die* parent, int depth) {
    Dwarf_Die child;
    if (depth == max_depth || dwarf_child(parent, &child) != 0) return;
    do {
      if (dwarf_tag(&child) == DW_TAG_inlined_subroutine) visit_call(&child);
      visit_children(&child, depth + 1);
    } while (++entries_ < max_entries && dwarf_siblingof(&child, &child) == 0);
  }

  void visit_call(Dwarf_Die* call) {
    const char* file = dwarf_filesrc(files_, number_of(call, DW_AT_call_file), nullptr, nullptr);
    const auto line = static_cast<uint32_t>(number_of(call, DW_AT_call_line));
    Dwarf_Addr base = 0;
    Dwarf_Addr first = 0;
    Dwarf_Addr end = 0;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(call, next, &base, &first, &end)) > 0;) {
      for (auto at = lines_.lower_bound(static_cast<uint32_t>(first)); at != lines_.end() && at->first < end; ++at) {
        offer(at->second, file, line);
      }
    }
  }

  Dwarf_Die die_;
  SourceLines& lines_;
  Dwarf_Files* files_ = nullptr;
  std::filesystem::path folder_;
  size_t entries_ = 0;
};

}  // namespace

void find_source_lines(const ElfFile& elf, SourceLines& lines) {
  const std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf(dwarf_begin_elf(elf.handle(), DWARF_C_READ, nullptr), dwarf_end);
  if (!dwarf) return;
  Dwarf_CU* unit = nullptr;
  Dwarf_Die die;
  while (dwarf_get_units(dwarf.get(), unit, &unit, nullptr, nullptr, &die, nullptr) == 0) {
    if (dwarf_tag(&die) == DW_TAG_compile_unit) Unit(die, lines).run();
  }
}

}  // namespace sfpusim::riscv
