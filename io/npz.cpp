// NumPy's .npz: a zip archive of .npy files.

#include <zip.h>

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "io/archives.hpp"
#include "io/errors.hpp"
#include "io/npy.hpp"

namespace sfpusim {
namespace {

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;
using Entry = std::unique_ptr<zip_file_t, decltype(&zip_fclose)>;

[[noreturn]] void damaged_archive(std::string_view reason) {
  fail(ErrorKind::input, "the zip archive is damaged or cut short ({})", reason);
}

Archive open_archive(std::string_view bytes) {
  zip_error_t error;
  zip_error_init(&error);
  zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, &error);
  Archive archive(source != nullptr ? zip_open_from_source(source, ZIP_RDONLY, &error) : nullptr, zip_discard);
  const std::string reason = zip_error_strerror(&error);
  zip_error_fini(&error);
  if (!archive) {
    zip_source_free(source);
    damaged_archive(reason);
  }
  return archive;
}

/// Memory grows only with what really unpacks, whatever the archive claims.
void read_until(zip_file_t* entry, std::string& bytes, size_t size) {
  std::array<char, 1 << 16> block;
  while (bytes.size() < size) {
    const zip_int64_t count = zip_fread(entry, block.data(), std::min(block.size(), size - bytes.size()));
    if (count < 0) damaged_archive(zip_file_strerror(entry));
    if (count == 0) return;
    bytes.append(block.data(), count);
  }
}

Array read_entry(zip_t* archive, zip_uint64_t index) {
  zip_stat_t status;
  const Entry entry(zip_fopen_index(archive, index, 0), zip_fclose);
  if (!entry || zip_stat_index(archive, index, 0, &status) != 0) damaged_archive(zip_strerror(archive));

  constexpr size_t longest_header = size_t{1} << 17;
  std::string bytes;
  read_until(entry.get(), bytes, longest_header);
  const StoredTensor start = parse_npy(bytes);
  const size_t header_size = bytes.size() - start.bytes.size();
  require_size(start, status.size - std::min<size_t>(status.size, header_size));
  read_until(entry.get(), bytes, status.size + 1);  // Reaching the end checks the CRC.
  return decode(parse_npy(bytes));
}

}  // namespace

bool is_zip(std::string_view bytes) { return bytes.starts_with("PK\x03\x04") || bytes.starts_with("PK\x05\x06"); }

Array read_npz(std::string_view bytes, std::string_view member) {
  const Archive archive = open_archive(bytes);
  std::vector<std::string> names;
  std::vector<zip_uint64_t> indices;
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive.get(), 0); ++i) {
    const char* stored = zip_get_name(archive.get(), i, 0);
    const std::string_view name = stored != nullptr ? stored : "";
    if (name.ends_with("data.pkl")) return read_torch(bytes, member);
    if (name == "xl/workbook.xml" || name == "content.xml")
      fail(ErrorKind::input, "it is a spreadsheet; save it as CSV");
    if (!name.ends_with(".npy") || name.starts_with("__MACOSX/")) continue;
    names.emplace_back(name.substr(0, name.size() - 4));
    indices.push_back(i);
  }
  if (names.empty()) fail(ErrorKind::input, "it is a zip archive with no .npy file in it");
  const size_t chosen = choose_member(names, member);
  return naming_errors(names[chosen], [&] { return read_entry(archive.get(), indices[chosen]); });
}

}  // namespace sfpusim
