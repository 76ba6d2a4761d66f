// What comes before a kernel: how much of tt-metal, and which headers of its compute API.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace sfpusim::sfpi {

/// The harness's SFPUSIM_HEADERS.
enum class Headers { sfpi_only, ckernel, llk, compute_api };

/// Whether the tree has the compute API in api/compute, as it has since 2026.
bool is_todays_tree(const std::filesystem::path& tt_metal);

/// The headers, as they are included, that define the compute API's functions which this C++ calls and `own` does not
/// define.
std::vector<std::string> compute_api_headers(const std::filesystem::path& tt_metal, std::string_view code,
                                             std::string_view own);

/// tt-metal's kernels count on headers that they do not include, a standalone kernel builds faster without them, and an
/// edited copy of one of the LLK's kernels clashes with the original. So each is tried, the likeliest first.
std::vector<Headers> headers_to_try(std::string_view text, bool in_tree, bool calls_api,
                                    const std::filesystem::path& tt_metal);

}  // namespace sfpusim::sfpi
