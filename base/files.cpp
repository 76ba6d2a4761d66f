#include "base/files.hpp"

#include <fcntl.h>
#include <iconv.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <random>
#include <system_error>

#include "base/error.hpp"

namespace sfpusim {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

struct Closer {
  void operator()(FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<FILE, Closer>;

[[noreturn]] void refuse(std::string_view action, const std::string& path, int reason) {
  fail(ErrorKind::input, "cannot {} '{}': {}", action, path, std::generic_category().message(reason));
}

std::optional<std::string> to_utf8(std::string_view bytes, const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<intptr_t>(converter) == -1) return std::nullopt;
  std::string text(3 * bytes.size(), '\0');
  char* in = const_cast<char*>(bytes.data());
  char* out = text.data();
  size_t unread = bytes.size();
  size_t room = text.size();
  const bool converted = iconv(converter, &in, &unread, &out, &room) != static_cast<size_t>(-1);
  iconv_close(converter);
  text.resize(text.size() - room);
  return converted ? std::optional(std::move(text)) : std::nullopt;
}

std::string decode(std::string_view bytes) {
  const auto is_ascii = [](char c) { return c > 0 && static_cast<unsigned char>(c) < 0x80; };
  if (std::all_of(bytes.begin(), bytes.end(), is_ascii)) return std::string(bytes);
  const char* encoding = "UTF-8";
  if (bytes.size() >= 2) {
    if (bytes.starts_with("\xff\xfe") || (is_ascii(bytes[0]) && bytes[1] == 0)) encoding = "UTF-16LE";
    if (bytes.starts_with("\xfe\xff") || (bytes[0] == 0 && is_ascii(bytes[1]))) encoding = "UTF-16BE";
  }
  if (auto text = to_utf8(bytes, encoding)) return *std::move(text);
  return to_utf8(bytes, "WINDOWS-1252").value_or(std::string(bytes));
}

/// A link is written through, not replaced.
fs::path final_target(const std::string& path) {
  std::error_code error;
  const fs::path target = fs::canonical(path, error);
  return error ? fs::path(path) : target;
}

bool write_parts(FILE* file, std::initializer_list<std::string_view> parts) {
  for (const std::string_view part : parts) {
    if (!part.empty() && std::fwrite(part.data(), 1, part.size(), file) != part.size()) return false;
  }
  return std::fflush(file) == 0;
}

constexpr std::string_view draft_prefix = ".sfpusim-";
constexpr std::string_view draft_suffix = ".tmp";

/// A writer locks its draft, and the lock ends with the process. So a draft that can be locked has no writer.
void remove_abandoned_drafts(const fs::path& folder) {
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (!name.starts_with(draft_prefix) || !name.ends_with(draft_suffix)) continue;
    const int draft = open(entry->path().c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (draft < 0) continue;
    if (flock(draft, LOCK_SH | LOCK_NB) == 0) unlink(entry->path().c_str());
    close(draft);
  }
}

/// Locked, and empty. Null if it cannot be made.
File create_draft(const fs::path& draft) {
  while (true) {
    File file(std::fopen(draft.c_str(), "wbxe"));
    struct stat status {};
    // Until the lock is held, another writer may take the draft for abandoned.
    if (!file || flock(fileno(file.get()), LOCK_EX) != 0 || fstat(fileno(file.get()), &status) != 0 ||
        status.st_nlink != 0) {
      return file;
    }
  }
}

fs::path folder_holding(const fs::path& file) { return file.has_parent_path() ? file.parent_path() : "."; }

}  // namespace

std::string read_file(const std::string& path) {
  const File owned(path == "-" ? nullptr : std::fopen(path.c_str(), "rbe"));
  FILE* file = path == "-" ? stdin : owned.get();
  if (file == nullptr) refuse("read", path, errno);
  std::string bytes;
  struct stat status {};
  if (fstat(fileno(file), &status) == 0) {
    if (S_ISCHR(status.st_mode) && isatty(fileno(file)) == 0 && path != "-") {
      fail(ErrorKind::input, "cannot read '{}': it is a device, not a file", path);
    }
    if (S_ISREG(status.st_mode)) bytes.reserve(status.st_size);
  }
  std::array<char, 1 << 16> block;
  while (const size_t count = std::fread(block.data(), 1, block.size(), file)) bytes.append(block.data(), count);
  if (std::ferror(file) != 0) refuse("read", path, errno);
  return bytes;
}

std::string plain_text(std::string_view bytes) {
  static constexpr std::pair<std::string_view, std::string_view> replacements[] = {
      {"\r\n", "\n"},  {"\r", "\n"},    {"\ufeff", ""},  {"\u200b", ""}, {"\u00a0", " "},
      {"\u202f", " "}, {"\u2009", " "}, {"\u2212", "-"}, {"\x1a"sv, ""}};
  const std::string text = decode(bytes);
  std::string result;
  result.reserve(text.size());
  for (std::string_view rest = text; !rest.empty();) {
    const auto* found = std::end(replacements);
    if (rest[0] < ' ' || static_cast<unsigned char>(rest[0]) >= 0x80) {
      found = std::find_if(std::begin(replacements), found, [&](const auto& r) { return rest.starts_with(r.first); });
    }
    const bool replaced = found != std::end(replacements);
    result += replaced ? found->second : rest.substr(0, 1);
    rest.remove_prefix(replaced ? found->first.size() : 1);
  }
  return result;
}

void require_writable(const std::string& path) {
  if (path.empty()) fail(ErrorKind::usage, "the output path is empty");
  const fs::path target = final_target(path);
  std::error_code ignored;
  if (fs::is_directory(target, ignored)) refuse("write", path, EISDIR);
  if (fs::is_other(target, ignored)) return;
  if (access((folder_holding(target) / "").c_str(), W_OK) != 0) refuse("write", path, errno);
}

void write_file(const std::string& path, std::initializer_list<std::string_view> parts) {
  require_writable(path);
  const fs::path target = final_target(path);
  struct stat old {};
  const bool exists = stat(target.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {  // A pipe or a terminal cannot be replaced.
    const File file(std::fopen(path.c_str(), "wbe"));
    if (!file || !write_parts(file.get(), parts)) refuse("write", path, errno);
    return;
  }
  const fs::path folder = folder_holding(target);
  remove_abandoned_drafts(folder);
  const fs::path draft =
      folder / fmt::format("{}{}-{}{}", draft_prefix, getpid(), std::random_device()(), draft_suffix);
  const File file = create_draft(draft);
  if (!file) refuse("write", path, errno);
  if (exists) fchmod(fileno(file.get()), old.st_mode & 0777);
  if (!write_parts(file.get(), parts) || fsync(fileno(file.get())) != 0 ||
      std::rename(draft.c_str(), target.c_str()) != 0) {
    const int reason = errno;
    unlink(draft.c_str());
    refuse("write", path, reason);
  }
}

}  // namespace sfpusim
