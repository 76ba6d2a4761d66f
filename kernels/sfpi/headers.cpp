#include "kernels/sfpi/headers.hpp"

#include <algorithm>
#include <cctype>
#include <set>

#include "base/files.hpp"

namespace sfpusim::sfpi {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view include_root = "tt_metal/hw/inc";

bool in_name(char letter) { return std::isalnum(letter & 0xff) != 0 || letter == '_'; }

/// The names that stand before a parenthesis or template arguments. With `defined`, only those that follow `void`.
std::set<std::string> function_names(std::string_view code, bool defined) {
  std::set<std::string> names;
  std::string_view previous;
  for (size_t at = 0; at < code.size(); ++at) {
    if (code.substr(at).starts_with("//")) at = std::min(code.find('\n', at), code.size() - 1);
    if (!in_name(code[at])) continue;
    const size_t start = at;
    while (at + 1 < code.size() && in_name(code[at + 1])) ++at;
    const std::string_view name = code.substr(start, at + 1 - start);
    const size_t next = code.find_first_not_of(" \t\n", at + 1);
    const bool called = next != std::string_view::npos && (code[next] == '(' || code[next] == '<');
    if (called && (!defined || previous == "void")) names.emplace(name);
    previous = name;
  }
  return names;
}

/// Sorted, with the experimental ones last.
std::vector<fs::path> api_files(const fs::path& tt_metal) {
  std::vector<fs::path> files;
  for (const char* folder : {"eltwise_unary", "", "experimental"}) {
    const auto first = static_cast<std::ptrdiff_t>(files.size());
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(tt_metal / include_root / "api/compute" / folder, ignored)) {
      if (entry.path().extension() == ".h") files.push_back(entry.path());
    }
    std::sort(files.begin() + first, files.end());
  }
  return files;
}

}  // namespace

bool is_todays_tree(const fs::path& tt_metal) {
  std::error_code ignored;
  return !tt_metal.empty() && fs::exists(tt_metal / include_root / "api/compute", ignored);
}

std::vector<std::string> compute_api_headers(const fs::path& tt_metal, std::string_view code, std::string_view own) {
  std::set<std::string> wanted = function_names(code, false);
  const auto take = [&](std::string_view text) {
    size_t taken = 0;
    for (const std::string& name : function_names(text, true)) taken += wanted.erase(name);
    return taken > 0;
  };
  take(own);
  std::vector<std::string> headers;
  if (!is_todays_tree(tt_metal)) return headers;
  // A function may also be in a header that has been given up, so the one of its own name comes first.
  std::vector<fs::path> files = api_files(tt_metal);
  std::stable_partition(files.begin(), files.end(),
                        [&](const fs::path& file) { return wanted.contains(file.stem().string() + "_tile"); });
  for (const fs::path& file : files) {
    if (wanted.empty()) break;
    if (take(read_file(file))) headers.push_back(file.lexically_relative(tt_metal / include_root));
  }
  return headers;
}

std::vector<Headers> headers_to_try(std::string_view text, bool in_tree, bool calls_api, const fs::path& tt_metal) {
  using enum Headers;
  const auto has = [&](std::string_view part) { return text.find(part) != std::string_view::npos; };
  if (tt_metal.empty()) return {sfpi_only};
  if (is_todays_tree(tt_metal) && (calls_api || has("api/compute/") || has("SFPU_UNARY_"))) return {compute_api};
  if (!has("ckernel") && !has("llk_")) return {sfpi_only, llk, ckernel};
  if (has("void _calculate_") && !in_tree) return {ckernel, llk, sfpi_only};
  return {llk, ckernel, sfpi_only};
}

}  // namespace sfpusim::sfpi
