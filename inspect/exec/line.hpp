// One line of `exec`, with its keys read as names and as strings of hex digits.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "verify/json.hpp"

namespace sfpusim {

/// Every reader fails, naming the key, if it is missing or of the wrong form.
class ExecLine {
 public:
  explicit ExecLine(std::string_view text);
  ~ExecLine();

  [[nodiscard]] bool has(const std::string& key) const;
  /// False if it is missing.
  [[nodiscard]] bool flag(const std::string& key) const;
  [[nodiscard]] std::string text(const std::string& key) const;
  /// A string of numbers that have `digits` each.
  [[nodiscard]] std::vector<uint32_t> numbers(const std::string& key, int digits) const;
  /// A string of 8 digits.
  [[nodiscard]] uint32_t word(const std::string& key) const;
  /// A list of such strings.
  [[nodiscard]] std::vector<uint32_t> word_list(const std::string& key) const;

  void set_numbers(const std::string& key, std::span<const uint32_t> numbers, int digits);
  [[nodiscard]] std::string dump() const;

 private:
  [[nodiscard]] const Json& at(const std::string& key) const;

  std::unique_ptr<Json> json_;
};

/// The words (arch/format.hpp) of a key that holds elements of this format, and the reverse.
std::vector<uint32_t> read_dst(const ExecLine& line, const std::string& key, DstFormat format);
void write_dst(ExecLine& line, const std::string& key, std::vector<uint32_t> words, DstFormat format);

/// `dst_format`, refused if the chip lacks it.
DstFormat dst_format_of(const ExecLine& line, Arch arch);

}  // namespace sfpusim
