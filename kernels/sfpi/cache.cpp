#include "kernels/sfpi/cache.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/files.hpp"

namespace sfpusim::sfpi {
namespace {

namespace fs = std::filesystem;

constexpr size_t max_files = 4000;
constexpr size_t digest_length = 32;

/// A stored file ends with the digest of the rest, so that damage is a miss.
void write_checked(const fs::path& path, std::string_view bytes) { write_file(path, {bytes, digest(bytes)}); }

std::string read_checked(const fs::path& path) {
  const std::string stored = read_file(path);
  std::string bytes = stored.substr(0, stored.size() - std::min(stored.size(), digest_length));
  if (stored.substr(bytes.size()) != digest(bytes)) fail(ErrorKind::input, "{} is damaged", path.string());
  return bytes;
}

/// Removes the older half of a folder that has grown too large.
void prune(const fs::path& folder) {
  std::vector<std::pair<fs::file_time_type, fs::path>> files;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    files.emplace_back(entry.last_write_time(ignored), entry.path());
  }
  if (files.size() <= max_files) return;
  std::ranges::sort(files);
  files.resize(files.size() / 2);
  for (const auto& file : files) fs::remove_all(file.second, ignored);
}

}  // namespace

BuildCache::BuildCache(fs::path folder, const std::string& recipe, std::vector<fs::path> search_path)
    : folder_(std::move(folder)),
      key_(digest("sfpusim build cache 1\n" + recipe)),
      search_path_(std::move(search_path)) {}

fs::path BuildCache::elf_path(const std::vector<fs::path>& headers) const {
  std::string state = key_;
  std::set<std::string> names;
  for (const fs::path& header : headers) {
    const std::string& path = header.native();
    state += path + digest(read_file(path));
    for (const fs::path& folder : search_path_) {
      const std::string prefix = (folder / "").native();
      if (path.starts_with(prefix)) names.insert(path.substr(prefix.size()));
    }
  }
  // A new file of the same name, earlier on the search path, would be read instead.
  std::error_code ignored;
  for (const std::string& name : names) {
    for (const fs::path& folder : search_path_) state += fs::exists(folder / name, ignored) ? '+' : '-';
  }
  return folder_ / (digest(state) + ".elf");
}

std::optional<std::string> BuildCache::find() const {
  if (folder_.empty()) return std::nullopt;
  try {
    const std::string list = read_checked(list_path());
    std::vector<fs::path> headers;
    for (size_t at = 0; at < list.size(); at += headers.back().native().size() + 1) headers.emplace_back(&list[at]);
    return read_checked(elf_path(headers));
  } catch (const Error&) {
    return std::nullopt;
  }
}

void BuildCache::keep(const Build& build) const {
  if (folder_.empty()) return;
  try {
    const fs::path place = elf_path(build.headers);
    std::string list;
    for (const fs::path& header : build.headers) {
      // If it was saved while the compiler ran, there is no telling which text was compiled.
      const fs::file_time_type saved = fs::last_write_time(header);
      if (saved >= build.started && saved <= fs::file_time_type::clock::now()) return;
      list += header.native() + '\0';
    }
    write_checked(place, build.elf);
    write_checked(list_path(), list);
    prune(folder_);
  } catch (const std::runtime_error&) {
    return;
  }
}

std::vector<fs::path> parse_dependencies(std::string_view rule) {
  std::vector<fs::path> paths;
  std::string path;
  for (size_t i = rule.find(':') + 1; i <= rule.size(); ++i) {
    const std::string_view rest = rule.substr(i);
    if (rest.starts_with("\\ ") || rest.starts_with("\\#") || rest.starts_with("\\:") || rest.starts_with("$$")) {
      path += rule[++i];
    } else if (rest.empty() || rest[0] == ' ' || rest[0] == '\n' || rest.starts_with("\\\n")) {
      if (!path.empty()) paths.emplace_back(std::exchange(path, {}));
    } else {
      path += rest[0];
    }
  }
  return paths;
}

}  // namespace sfpusim::sfpi
