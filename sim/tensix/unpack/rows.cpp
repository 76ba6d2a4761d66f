// Unpacking whole rows with vectors.
#include <algorithm>
#include <cstring>

#include "arch/conversion.hpp"
#include "sim/tensix/unpack/transfer.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sim/tensix/unpack/rows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "sim/tensix/registers/dst-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sfpusim::tensix::HWY_NAMESPACE {
namespace {

using Row = SrcBank::Row;
constexpr uint32_t face_rows = 16;
constexpr size_t lanes = hn::MaxLanes(di);

/// Where the next row is in L1. Rows come in pairs, since Blackhole tilizes wide formats 32 datums at a time.
struct RowCursor {
  const uint8_t* datums;
  size_t offset;
  size_t step;
  size_t pair_step;
  const uint8_t* exponent;
  size_t exponent_step;
};

/// From an address of any alignment.
template <class D>
HWY_INLINE auto load_bytes(D d, const uint8_t* from) {
  if constexpr (hn::MaxLanes(D()) == 1) {
    hn::TFromD<D> lane;
    std::memcpy(&lane, from, sizeof lane);
    return hn::Set(d, lane);
  } else {
    return hn::BitCast(d, hn::LoadU(hn::Repartition<uint8_t, D>(), from));
  }
}

/// Datums from `column` on, each in the top bits of its lane.
template <int width>
HWY_INLINE V top_datums(const uint8_t* row, size_t column) {
  if constexpr (width < 8) {
    std::array<uint32_t, width / 2> words;
    std::memcpy(words.data(), row, sizeof words);
    const V at = left<width / 2>(hn::Iota(di, static_cast<int32_t>(column)));
    const V word = hn::IfThenElse(hn::Lt(at, all(32)), all(words.front()), all(words.back()));
    return left<32 - width>(right(word, keep(at, 31)));
  } else {
    using Datum = hwy::UnsignedFromSize<width / 8>;
    const auto datums = load_bytes(hn::Rebind<Datum, hn::DFromV<V>>(), row + column * sizeof(Datum));
    if constexpr (width == 32) {
      return hn::BitCast(di, datums);
    } else {
      return left<32 - width>(hn::PromoteTo(di, datums));
    }
  }
}

/// `unpack_datum`, from the top bits of each lane.
template <UnpackRule rule>
HWY_INLINE V converted(V x, uint32_t shared) {
  using enum UnpackRule;
  if constexpr (rule == fp32_to_tf32) {
    return keep(x, tf32_mask);
  } else if constexpr (rule == fp32_to_bf16) {
    return keep(flushed(x), bf16_mask);
  } else if constexpr (rule == int16) {
    return left<16>(from_held(right<16>(x)));
  } else if constexpr (rule == fp16 || rule == e5m2) {
    return hn::Or(sign(x), right<3>(magnitude(x)));
  } else if constexpr (rule == e5m2_blackhole) {
    return hn::Or(converted<e5m2>(x, 0), hn::IfThenElseZero(equals(magnitude(x), 0x7f << 24), all(0xff << 13)));
  } else if constexpr (rule == e4m3) {
    const V moved = right<4>(magnitude(x));
    const V rebiased = hn::IfThenElse(has_zero_exponent(moved), moved, plus(moved, all(8 << 23)));
    return hn::Or(hn::Or(sign(x), rebiased), hn::IfThenElseZero(equals(moved, 0x7f << 20), all(0x7f << 13)));
  } else if constexpr (rule == uint8) {
    return hn::IfThenZeroElse(equals(x, 0), hn::Or(right<11>(x), all(16 << 23)));
  } else if constexpr (rule == int8) {
    return hn::Or(sign(x), converted<uint8>(magnitude(x), 0));
  } else if constexpr (rule == bfp_b) {
    // The conversion to a float is exact, and normalizes. Bit 30 stands for the shared exponent.
    const V size = magnitude(x);
    const V scaled = plus(bits(hn::ConvertTo(df, size)), all((shared - 127 - 30) << 23));
    return hn::IfThenElse(equals(size, 0), hn::ShiftRight<8>(x), hn::Or(sign(x), magnitude(scaled)));
  } else {
    static_assert(rule == word || rule == bf16);
    return x;
  }
}

template <UnpackRule rule, int width>
void read_rows(RowCursor& cursor, Row* out, uint32_t count) {
  RowCursor at = cursor;
  for (const Row* end = out + count; out != end; ++out) {
    const uint32_t shared = *at.exponent;
    for (size_t column = 0; column < dst_columns; column += lanes) {
      put(converted<rule>(top_datums<width>(at.datums + at.offset, column), shared), &(*out)[column]);
    }
    at.offset += at.step;
    at.step = at.pair_step - at.step;
    at.exponent += at.exponent_step;
  }
  cursor.offset = at.offset;
  cursor.step = at.step;
  cursor.exponent = at.exponent;
}

void zero_rows(RowCursor& /*cursor*/, Row* out, uint32_t count) { std::fill_n(out, count, Row{}); }

using RowReader = void (*)(RowCursor&, Row*, uint32_t);

/// There is none for the formats that ttnn has no dtype for.
RowReader reader_of(const UnpackTransfer& transfer) {
  using enum UnpackRule;
  switch (transfer.rule) {
    case zero: return zero_rows;
    case word: return read_rows<word, 32>;
    case fp32_to_tf32: return read_rows<fp32_to_tf32, 32>;
    case fp32_to_bf16: return read_rows<fp32_to_bf16, 32>;
    case bf16: return read_rows<bf16, 16>;
    case fp16: return read_rows<fp16, 16>;
    case int16: return read_rows<int16, 16>;
    case e5m2: return read_rows<e5m2, 8>;
    case e5m2_blackhole: return read_rows<e5m2_blackhole, 8>;
    case e4m3: return read_rows<e4m3, 8>;
    case int8: return read_rows<int8, 8>;
    case uint8: return read_rows<uint8, 8>;
    case bfp_b:
      if (transfer.bits == 8) return read_rows<bfp_b, 8>;
      return transfer.bits == 4 ? read_rows<bfp_b, 4> : read_rows<bfp_b, 2>;
    default: return nullptr;
  }
}

/// Interleaving the quarters of a face turns the 8 bits of each datum's index by two. Twice is a transposition.
void interleave_quarters(const Row* in, Row* out) {
  constexpr size_t stored_rows = std::max<size_t>(lanes / 4, 1);
  for (size_t row = 0; row < 4; ++row) {
    for (size_t column = 0; column < dst_columns; column += lanes) {
      const auto quarter = [&](size_t which) HWY_ATTR { return hn::LoadU(du, &in[4 * which + row][column]); };
      std::array<uint32_t, stored_rows * dst_columns> mixed;
      hn::StoreInterleaved4(quarter(0), quarter(1), quarter(2), quarter(3), du, mixed.data());
      std::memcpy(reinterpret_cast<uint8_t*>(out) + 16 * (16 * row + column), mixed.data(), 16 * lanes);
    }
  }
}

void transpose_face(Row* face) {
  alignas(64) std::array<Row, face_rows> half_way;
  interleave_quarters(face, half_way.data());
  interleave_quarters(half_way.data(), face);
}

void write_dst_rows(const Row* rows, uint32_t count, uint32_t first, bool wide, Dst& dst) {
  for (uint32_t row = 0; row < count; ++row) {
    const uint32_t index = wide ? dst.wide(first + row) : dst.narrow(first + row);
    dst.valid[index] = true;
    for (size_t column = 0; column < dst_columns; column += lanes) {
      const V words = get(&rows[row][column]);
      wide ? put_words(words, dst, index, column) : put_bf16(words, dst, index, column);
    }
  }
}

bool is_whole_rows(const UnpackTransfer& transfer) {
  const bool plain = !transfer.compressed && transfer.fifo_size == 0 && transfer.spacing == 1 &&
                     transfer.column_shift == 0 && transfer.target != UnpackTarget::dst_fp16;
  const bool aligned = (transfer.position | transfer.count | transfer.exponent_sixteenth) % 16 == 0;
  return plain && aligned && transfer.datum_bit % 8 == 0 && transfer.position >= 0 && transfer.count > 0;
}

}  // namespace

bool unpack_whole_rows(const UnpackTransfer& transfer, const Context& context) {
  const RowReader read = reader_of(transfer);
  if (read == nullptr || !is_whole_rows(transfer)) return false;

  uint32_t rows = transfer.count / 16;
  const size_t row_bytes = 2 * transfer.bits;
  const size_t stride = transfer.row_stride_bits / 8;
  RowCursor cursor{context.l1.data(), transfer.datum_bit / 8, stride, 2 * stride, &transfer.forced_exponent, 0};
  size_t extent = (rows - 1) * stride + row_bytes;
  if (transfer.row_datums == 32) {
    cursor.step = row_bytes;
    cursor.pair_step = stride;
    extent = (rows - 1) / 2 * stride + 2 * row_bytes;
  }
  // What comes near the end of L1 is left to the other path, which finds the first address that is outside.
  if (cursor.offset + extent > context.l1.size()) return false;
  if (transfer.reads_exponents) {
    if (transfer.exponent_sixteenth / 16 + rows > context.l1.size()) return false;
    cursor.exponent = &context.l1[transfer.exponent_sixteenth / 16];
    cursor.exponent_step = 1;
  }

  auto& src = context.registers.src[transfer.unpacker()].for_unpacker().rows;
  for (uint32_t row = transfer.position / 16 + transfer.row_base; rows > 0;) {
    const uint32_t count = std::min(rows, face_rows - row % face_rows);
    if (transfer.to_dst()) {
      alignas(64) std::array<Row, face_rows> face;
      read(cursor, face.data(), count);
      const bool wide = transfer.target == UnpackTarget::dst_word;
      write_dst_rows(face.data(), count, row % dst_rows, wide, context.registers.dst);
    } else {
      Row* face = &src[row % src_rows - row % face_rows];
      if (transfer.transposes && count < face_rows) transpose_face(face);  // The other columns go there and back.
      read(cursor, face + row % face_rows, count);
      if (transfer.transposes) transpose_face(face);
    }
    row += count;
    rows -= count;
  }
  return true;
}

}  // namespace sfpusim::tensix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sfpusim::tensix {

HWY_EXPORT(unpack_whole_rows);

bool unpack_by_rows(const UnpackTransfer& transfer, const Context& context) {
  return HWY_DYNAMIC_DISPATCH(unpack_whole_rows)(transfer, context);
}

}  // namespace sfpusim::tensix
#endif
