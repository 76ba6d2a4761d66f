#include "io/tensorbin.hpp"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "arch/conversion.hpp"
#include "io/archives.hpp"
#include "io/flat_table.hpp"
#include "sim/tensor/tensor.hpp"

namespace sfpusim {
namespace tensorbin {
namespace {

// The fields of ttnn's tables Tensor, TensorShard, TensorSpec, TensorLayout, TilePageConfig and Tile.
constexpr size_t tensor_spec = 0, tensor_shards = 2;
constexpr size_t shard_buffer = 1;
constexpr size_t spec_shape = 0, spec_layout = 1;
constexpr size_t layout_dtype = 0, layout_page_kind = 1, layout_page = 2, layout_alignment = 4;
constexpr size_t page_tile = 0;
constexpr size_t tile_height = 0, tile_width = 1, tile_transposed = 2;

constexpr uint64_t tiled_page = 2;
constexpr size_t length_bytes = 8;
constexpr size_t face_side = 16;
constexpr size_t l1_alignment = 16;
constexpr std::string_view old_format_mark = "\xff\xff\xff\xff\xff\xff\xff\xff";

struct Encoding {
  Stored type;
  std::optional<DType> block_float;
};

/// In the order of ttnn's codes.
constexpr Encoding encodings[] = {{Stored::bfloat16},
                                  {Stored::float32},
                                  {Stored::uint32},
                                  {Stored::float32, DType::bfloat8_b},
                                  {Stored::float32, DType::bfloat4_b},
                                  {Stored::uint8},
                                  {Stored::uint16},
                                  {Stored::int32},
                                  {Stored::int8}};

/// A tile is stored a face at a time. A row-major tensor is taken as tiles of one element.
struct Tile {
  size_t height = 1;
  size_t width = 1;
  bool transposed = false;

  [[nodiscard]] size_t size() const { return height * width; }

  [[nodiscard]] size_t place(size_t row, size_t column) const {
    if (transposed) return Tile{width, height}.place(column, row);
    const size_t face_height = std::min(height, face_side);
    const size_t face_width = std::min(width, face_side);
    const size_t face = row / face_height * (width / face_width) + column / face_width;
    return (face * face_height + row % face_height) * face_width + column % face_width;
  }
};

Tile tile_of(const FlatTable& layout) {
  if (layout.number(layout_page_kind, 1) != tiled_page) return {};
  const FlatTable table = layout.table(layout_page).table(page_tile);
  const Tile tile{table.number(tile_height, 4), table.number(tile_width, 4), table.number(tile_transposed, 1) != 0};
  if (tile.height == 0 || tile_side % tile.height != 0 || (tile.width != face_side && tile.width != tile_side) ||
      (tile.transposed && tile.height != tile.width)) {
    fail(ErrorKind::input, "its {}tiles of {}x{} are not read", tile.transposed ? "transposed " : "", tile.height,
         tile.width);
  }
  return tile;
}

/// The buffer is a matrix. The last alignment rounds up its width, and each before it the rows of one more axis.
struct Matrix {
  size_t width = 1;
  size_t height = 1;
  Shape row_strides;  ///< For each axis but the last, from the innermost.

  Matrix(const Shape& shape, const std::vector<size_t>& alignment) {
    for (size_t back = 1; back <= std::max(shape.size(), alignment.size()); ++back) {
      const size_t extent = back <= shape.size() ? shape[shape.size() - back] : 1;
      const size_t step = back <= alignment.size() ? std::max<size_t>(alignment[alignment.size() - back], 1) : 1;
      if (back > 1 && back <= shape.size()) row_strides.push_back(height);
      size_t& size = back == 1 ? width : height;
      size = divide_up(element_count({size, extent}), step) * step;
    }
  }
};

/// A tile of block floats is its exponents, padded to L1's alignment, and then its codes, low bits first.
class Buffer {
 public:
  Buffer(Encoding encoding, size_t tile_elements) : encoding_(encoding) {
    if (encoding.block_float) {
      bits_ = encoding.block_float == DType::bfloat8_b ? 8 : 4;
      exponent_bytes_ = divide_up(tile_elements / bfp_block_size, l1_alignment) * l1_alignment;
    }
    tile_bytes_ = exponent_bytes_ + tile_elements * bits_ / 8;
  }

  [[nodiscard]] size_t tile_bytes() const { return tile_bytes_; }

  void append(std::string_view tile, size_t place, std::string& out) const {
    const std::string_view element = tile.substr(exponent_bytes_ + place * bits_ / 8);
    if (!encoding_.block_float) {
      out += element.substr(0, bits_ / 8);
      return;
    }
    BfpBlock block{.exponent = static_cast<uint8_t>(tile[place / bfp_block_size])};
    block.codes[0] = little_endian(element, 1) >> (place * bits_ % 8) & ((1U << bits_) - 1);
    const uint32_t word = decode_block(block, *encoding_.block_float)[0];
    out.append(reinterpret_cast<const char*>(&word), sizeof word);
  }

 private:
  Encoding encoding_;
  size_t bits_ = 8 * byte_size(encoding_.type);
  size_t exponent_bytes_ = 0;
  size_t tile_bytes_ = 0;
};

/// Devices that hold copies of one tensor share a buffer.
std::string_view chosen_buffer(const FlatTable& tensor, std::string_view data, std::string_view member) {
  std::vector<std::string_view> buffers;
  std::vector<std::string> names;
  for (const FlatTable& shard : tensor.tables(tensor_shards)) {
    const uint64_t offset = shard.member(shard_buffer, 0);
    const uint64_t size = shard.member(shard_buffer, 1);
    if (offset > data.size() || size > data.size() - offset) {
      fail(ErrorKind::input, "its data needs {} bytes from byte {} of {}; the file is cut short", size, offset,
           data.size());
    }
    names.push_back(std::to_string(buffers.size()));
    buffers.push_back(data.substr(offset, size));
  }
  const auto is_first = [&](std::string_view buffer) { return buffer.data() == buffers[0].data(); };
  if (member.empty() && !buffers.empty() && std::ranges::all_of(buffers, is_first)) return buffers[0];
  return buffers[choose_member(names, member)];
}

Array read_buffer(const FlatTable& spec, std::string_view bytes) {
  const Shape shape = spec.numbers(spec_shape);
  const size_t count = element_count(shape);
  const FlatTable layout = spec.table(spec_layout);
  const uint64_t code = layout.number(layout_dtype, 1);
  if (code >= std::size(encodings)) fail(ErrorKind::input, "its dtype, number {} of ttnn's, is unknown", code);
  const Tile tile = tile_of(layout);
  const Matrix matrix(shape, layout.numbers(layout_alignment));
  const Buffer buffer(encodings[code], tile.size());
  if (matrix.width % tile.width != 0 || matrix.height % tile.height != 0 ||
      (encodings[code].block_float && tile.size() == 1)) {
    fail(ErrorKind::input, "its header is damaged: the data is not in whole tiles");
  }
  const size_t needed = element_count({matrix.height, matrix.width}) / tile.size() * buffer.tile_bytes();
  if (bytes.size() != needed) {
    fail(ErrorKind::input, "shape {} needs {} bytes of data, but there are {}", to_string(shape), needed, bytes.size());
  }

  std::string elements;
  const size_t columns = shape.empty() ? 1 : shape.back();
  for (size_t first = 0; first < count; first += columns) {
    size_t row = 0;
    for (size_t i = 0, rest = first / columns; i < matrix.row_strides.size(); ++i) {
      const size_t extent = shape[shape.size() - 2 - i];
      row += rest % extent * matrix.row_strides[i];
      rest /= extent;
    }
    for (size_t column = 0; column < columns; ++column) {
      const size_t index = row / tile.height * (matrix.width / tile.width) + column / tile.width;
      buffer.append(bytes.substr(index * buffer.tile_bytes()), tile.place(row % tile.height, column % tile.width),
                    elements);
    }
  }
  return decode({encodings[code].type, shape, elements});
}

}  // namespace
}  // namespace tensorbin

// The format has no magic number. It starts with a small length in 8 bytes and a smaller offset in 4, as no text does.
bool is_tensorbin(std::string_view bytes) {
  using tensorbin::length_bytes;
  if (bytes.size() < length_bytes + 4) return false;
  const uint64_t length = little_endian(bytes, length_bytes);
  const uint64_t root = little_endian(bytes.substr(length_bytes), 4);
  return bytes.starts_with(tensorbin::old_format_mark) ||
         (length < (1U << 24) && root != 0 && root % 4 == 0 && root < std::min<uint64_t>(length, 256));
}

Array read_tensorbin(std::string_view bytes, std::string_view member) {
  using namespace tensorbin;
  if (bytes.starts_with(old_format_mark)) {
    fail(ErrorKind::input,
         "it looks like a dump in ttnn's former format; convert it, in the ttnn that wrote it, with np.save('x.npy', "
         "ttnn.to_torch(ttnn.load_tensor(path)).float().numpy())");
  }
  const uint64_t length = little_endian(bytes, length_bytes);
  bytes.remove_prefix(length_bytes);
  if (length > bytes.size()) fail(ErrorKind::input, "the header of this ttnn dump is cut short");
  const FlatTable tensor = FlatTable::root(bytes.substr(0, length));
  return read_buffer(tensor.table(tensor_spec), chosen_buffer(tensor, bytes.substr(length), member));
}

}  // namespace sfpusim
