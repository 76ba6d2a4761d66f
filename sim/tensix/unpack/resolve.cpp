// From an UNPACR's word, the configuration and the counters to an UnpackTransfer.
#include <algorithm>
#include <array>

#include "arch/config/unpack.hpp"
#include "arch/unpack_costs.hpp"
#include "base/bit_field.hpp"
#include "base/flatten.hpp"
#include "sim/tensix/unpack/transfer.hpp"

namespace sfpusim::tensix {
namespace {

namespace field = config::unpack;
using config::DataFormat;

/// Tiles, and each section of one, start at a multiple of 16 bytes.
constexpr uint32_t whole_lines(uint32_t bytes) { return (bytes + 15) & ~15U; }

[[gnu::cold, gnu::noinline]] void warn_of_unpacr(UnpacrWord word, const Context& context, const char* message) {
  // Wormhole's library follows each unpack to Dst with a row of zeros to SrcA, under whatever settings are left.
  if (!word.all_zero()) context.warn(Diagnostic::Kind::undefined, message);
}

/// The chip and the unpacker are constants, so that reading a field is a load and a mask.
template <Arch arch, int unpacker>
class UnpackResolver {
 public:
  UnpackResolver(UnpacrWord word, const Context& context, UnpackTransfer& transfer)
      : word_(word), context_(context), bank_(context.bank().data()), t_(transfer) {}

  void resolve() {
    choose_context();
    choose_formats();
    find_input();
    find_output();
    choose_rule();
    count_cycles();
  }

 private:
  static constexpr bool blackhole = arch == Arch::blackhole;

  [[nodiscard]] uint32_t read(const config::Field& from, uint32_t distance = field::section_words(arch)) const {
    return from.on(arch).of(bank_[from.on(arch).word + unpacker * distance]);
  }
  [[nodiscard]] uint32_t read(const field::ContextField& from) const {
    const config::Location at = from.first.on(arch);
    const uint32_t bits = from.bits_on(context_number_);
    return at.of(bank_[at.word + bits / 32 + unpacker * field::section_words(arch)] >> bits % 32);
  }
  [[nodiscard]] uint32_t read(const config::ThreadField& from) const {
    return from.on(arch).of(context_.thread.config[from.on(arch).word]);
  }
  [[nodiscard]] bool has_context_addresses() const { return word_.multi_context() && unpacker == src_a; }

  void undefined_if(bool happens, const char* message) const {
    if (happens) warn_of_unpacr(word_, context_, message);
  }

  void choose_context() {
    t_.adc_thread = context_.thread_number;
    if (!word_.multi_context()) return;
    const uint32_t number =
        word_.uses_context_counter() ? context_.thread.unpack_context[unpacker] : word_.context_number();
    t_.context = context_number_ = (number + (read(field::context_offsets) >> 8 * unpacker)) % 8;
    undefined_if(unpacker == src_b && context_number_ >= 2, "UNPACR uses a context above 1, which unpacker 1 lacks");
    undefined_if(word_.context_adc() == 3, "UNPACR uses the address counters of thread 3, which does not exist");
    if (word_.context_adc() < thread_count) t_.adc_thread = word_.context_adc();
  }

  void choose_formats() {
    const bool by_context = word_.multi_context() && read(field::formats_by_context);
    t_.in = static_cast<DataFormat>(by_context ? read(field::context_in_format) : read(field::in_format));
    t_.out = static_cast<DataFormat>(by_context ? read(field::context_out_format) : read(field::out_format));
    t_.bits = datum_bits(t_.in);
    t_.compressed = !(word_.multi_context() ? read(field::context_uncompressed) : read(field::uncompressed));
    if (!shares_exponents(t_.in)) return;
    t_.reads_exponents = !read(field::forces_exponent);
    t_.forced_exponent = read(field::forced_exponent, field::output_words(arch));
  }

  /// A tile is a header, the starts of its rows if it is compressed, its exponents if it has any, and its datums.
  void find_input() {
    const Adc& adc = context_.registers.threads[t_.adc_thread].adc[unpacker];
    const auto& own = context_.thread.adc[unpacker][0].value;
    const uint32_t x_dim = has_context_addresses() ? read(field::context_x_dim) : read(field::x_dim);
    const uint32_t z_dim = std::max(read(field::z_dim), 1U);
    const uint32_t planes = z_dim * std::max(read(field::w_dim), 1U);
    const uint32_t plane = own[AdcChannel::w] * z_dim + own[AdcChannel::z];
    uint32_t address = (read(field::tile_address) + read(field::tile_offset) + 1 + read(field::digest_size)) * 16;

    uint32_t first = 0;
    if (t_.compressed) [[unlikely]] {
      first = select_compressed(adc, address, plane, x_dim);
      const uint32_t blobs = read(field::blobs_per_plane);
      address += whole_lines(2 * ((blobs != 0 ? blobs : read(field::y_dim)) * planes + 1));
    } else {
      first = plane * read(field::y_dim) * x_dim + select_plain(adc, x_dim);
    }
    if (t_.reads_exponents) {
      t_.exponent_sixteenth = uint64_t{address} * 16 + first;
      const bool has_section = t_.bits == 8 || !read(field::no_exponent_section);
      if (has_section) address += whole_lines((x_dim * read(field::y_dim) * planes + 15) / 16);
    }
    t_.datum_bit = uint64_t{address} * 8 + uint64_t{first} * t_.bits;
    if (t_.compressed) [[unlikely]] {
      t_.datum_bit += uint64_t{first} / 32 * 128;
      t_.run_bit = t_.datum_bit + (32 - first % 32) * t_.bits + first % 32 * 4;
    }
    if (t_.reads_exponents && !t_.compressed && t_.datum_bit % 128 != 0) {
      undefined_if(first % 16 != 0 || t_.datum_bit % 128 + t_.count * t_.bits > 128,
                   "UNPACR reads block floats from an address that is not a multiple of 16 bytes");
    }
    t_.fifo_limit = read(field::fifo_limit) * 16;
    t_.fifo_size = read(field::fifo_size) * 16;
    t_.row_datums = blackhole && t_.bits > 8 ? 32 : 16;
    t_.row_stride_bits = read(field::tilize) ? read(field::tilize_stride) * 128 : t_.row_datums * t_.bits;
  }

  [[nodiscard]] uint32_t length(uint32_t start, uint32_t end) const {
    undefined_if(end < start, "UNPACR's last datum comes before its first");
    return end < start ? 0 : end - start;
  }

  /// Sets the count, and returns the first datum's place in its plane.
  uint32_t select_plain(const Adc& adc, uint32_t x_dim) {
    uint32_t start = adc[0].value[AdcChannel::x];
    uint32_t end = adc[1].value[AdcChannel::x] + 1;
    uint32_t y = adc[0].value[AdcChannel::y] & 0xff;
    if (word_.searches_rows() && read(field::blobs_per_plane) != 0) [[unlikely]] {
      const uint64_t starts = has_context_addresses()
                                  ? context_.read(field::context_blob_starts, context_number_ / 2 % 2)
                                  : read(field::high_blob_starts) << 16 | read(field::low_blob_starts);
      const uint32_t after = start % 8 + 1;
      end = after == read(field::blobs_per_plane) ? x_dim & 0x1f0 : (starts >> 4 * after & 15) * 16;
      start = (starts >> 4 * (y % 8) & 15) * 16;
      y = 0;
    } else if (word_.searches_rows()) [[unlikely]] {
      start = 0;
      --end;
    }
    undefined_if(end * std::max<uint32_t>(t_.bits, 8) > 8 * 8192, "UNPACR's X counters reach past 8192 bytes");
    t_.count = length(start, end);
    return y * x_dim + start;
  }

  /// Sets the counts from the table of row starts, and returns the first datum's place in the tile.
  uint32_t select_compressed(const Adc& adc, uint32_t table, uint32_t plane, uint32_t x_dim) {
    const uint32_t blobs = word_.searches_rows() ? read(field::blobs_per_plane) : 0;
    const uint32_t first_row = plane * (blobs != 0 ? blobs : read(field::y_dim));
    const auto row_start = [&](uint32_t row) -> uint32_t {
      const uint8_t* bytes = context_.in_l1(table + 2 * uint64_t{first_row + row}, 2);
      return bytes[0] | bytes[1] << 8;
    };
    const uint32_t x = adc[0].value[AdcChannel::x];
    const uint32_t y = adc[0].value[AdcChannel::y] & 0xff;
    const uint32_t end = adc[1].value[AdcChannel::x] + 1;
    const uint32_t first = row_start(y);
    if (word_.searches_rows() || (x == 0 && end == x_dim)) {
      t_.count = length(first, row_start((word_.searches_rows() ? x & 0xff : y) + 1));
    } else {
      t_.count = end;  // At most: each datum gives at least one value.
      t_.skipped = x;
      t_.wanted = length(x, end);
    }
    return first;
  }

  void find_output() {
    const auto& counters = context_.thread.adc[unpacker][1].value;
    const uint32_t bytes = read(field::out_base, field::output_words(arch)) +
                           counters[AdcChannel::y] * read(field::out_y_stride, field::stride_words) +
                           counters[AdcChannel::z] * read(field::out_z_stride, field::stride_words) +
                           counters[AdcChannel::w] * read(field::out_w_stride, field::stride_words);
    const uint32_t log2_size = datum_bits(t_.out) / 16;
    undefined_if(bytes >> log2_size << log2_size != bytes, "UNPACR's output address is not a whole number of datums");
    t_.position = static_cast<int32_t>(bytes >> log2_size);
    t_.spacing = 1 << read(field::log2_upsampling);
    t_.interleaves = read(field::interleaves);
    if (unpacker == src_a) {
      aim_unpacker_0();
    } else {
      t_.target = UnpackTarget::src_b;
      t_.row_base = context_.thread.src_row[src_b];
      // The LLK's list of instructions is the only source for this bit: no library code sets it.
      t_.broadcasts = blackhole && word_.broadcasts();
      undefined_if(passes_row(src_rows - t_.row_base), "UNPACR writes past the last row of SrcB");
    }
    if (t_.transposes || read(field::tilize)) {
      undefined_if(t_.datum_bit % 128 != 0,
                   "UNPACR transposes or tilizes from an address that is not a multiple of 16 bytes");
      undefined_if(read(field::tilize) && (t_.bits < 8 || t_.compressed || t_.spacing > 1),
                   "UNPACR tilizes data that is compressed, upsampled or narrower than a byte");
    }
  }

  /// Its addresses start four rows before the register does.
  void aim_unpacker_0() {
    const bool to_dst = word_.multi_context() ? read(field::context_to_dst) : read(field::to_dst);
    if (word_.multi_context()) {
      if (!to_dst && !read(field::adds_out_counters)) t_.position = 0;
      t_.position += static_cast<int32_t>(read(field::context_out_address));
    }
    t_.position -= 4 * 16;
    const uint32_t shift = read(field::tilize) ? 0 : read(field::column_shift);
    const bool by_address = read(config::src_a_set_by_address);
    if (to_dst) {
      using enum DataFormat;
      const bool wide_exponent =
          t_.out == bf16 || t_.out == int16 || t_.out == bfp8 || t_.out == bfp4 || t_.out == bfp2;
      t_.target = wide_exponent ? UnpackTarget::dst_bf16 : UnpackTarget::dst_fp16;
      if (datum_bits(t_.out) == 32) t_.target = UnpackTarget::dst_word;
      undefined_if(shift != 0 || read(field::haloize), "UNPACR to Dst cannot transpose or shift columns");
      undefined_if(by_address, "UNPACR to Dst needs SRCA_SET_SetOvrdWithAddr to be clear");
      return;
    }
    t_.column_shift = shift;
    t_.transposes = read(field::haloize);
    t_.row_base = by_address ? 0 : context_.thread.src_row[src_a];
    // Blackhole's fast tilize counts on the rows wrapping round.
    undefined_if(by_address ? !blackhole && passes_row(src_rows) : passes_row(16),
                 "UNPACR writes past the rows of SrcA that it can address");
  }

  [[nodiscard]] bool passes_row(uint32_t rows) const {
    return t_.position + int64_t{std::min(t_.count, t_.wanted)} * t_.spacing > int64_t{rows} * 16;
  }

  void choose_rule() {
    using enum DataFormat;
    const bool converts = t_.in == fp32 && (t_.out == tf32 || t_.out == bf16 || t_.out == fp16);
    undefined_if(t_.in != t_.out && !converts, "UNPACR cannot convert between its input and output formats");
    undefined_if(t_.bits == 32 && !converts && !t_.to_dst(),
                 "UNPACR puts 32-bit data in SrcA or SrcB, which hold 19 bits: it is taken as TF32");
    t_.rule = word_.all_zero() ? UnpackRule::zero : rule_of_formats();
  }

  [[nodiscard]] UnpackRule rule_of_formats() const {
    using enum DataFormat;
    switch (t_.in) {
      case fp32:
        if (t_.out == bf16) return UnpackRule::fp32_to_bf16;
        if (t_.out == fp16) return UnpackRule::fp32_to_fp16;
        [[fallthrough]];
      case tf32:
      case int32: return t_.to_dst() ? UnpackRule::word : UnpackRule::fp32_to_tf32;
      case bf16: return UnpackRule::bf16;
      case fp16: return UnpackRule::fp16;
      case int16: return UnpackRule::int16;
      case int8: return bit_set(read(field::unsigned_int8, 0), unpacker) ? UnpackRule::uint8 : UnpackRule::int8;
      case fp8:
        if (!blackhole) return UnpackRule::e5m2;
        return read(field::fp8_is_e4m3) ? UnpackRule::e4m3 : UnpackRule::e5m2_blackhole;
      case bfp8:
      case bfp4:
      case bfp2: return UnpackRule::bfp_b;
      case bfp4a:
        if (blackhole && throttle() == 2) return UnpackRule::bfp4_a_blackhole_x4;
        [[fallthrough]];
      case bfp8a:
      case bfp2a: return blackhole ? UnpackRule::bfp_a_blackhole : UnpackRule::bfp_a;
    }
    undefined_if(true, "UNPACR's input format has a code that names no format");
    return UnpackRule::zero;
  }

  /// 0 for x1 speed, up to 3 for x8.
  [[nodiscard]] uint32_t throttle() const {
    if (blackhole && !read(field::obeys_throttle, 0)) return t_.bits == 8 ? 3 : 2;
    return read(field::throttle);
  }

  void count_cycles() {
    uint32_t speed = throttle();
    undefined_if(speed == 3 && (!blackhole || t_.bits == 4 || t_.bits > 8),
                 "UNPACR cannot read this format at x8 speed");
    if (read(field::tilize)) speed = 2;
    if (blackhole && speed == 2 && t_.bits > 8) speed = 3;
    if (t_.spacing == 2 || (t_.bits == 4 && t_.to_dst())) speed = std::min(speed, 1U);
    if (t_.compressed || t_.spacing > 2 || t_.bits == 2) speed = 0;
    const uint32_t lines = (t_.count * t_.bits + 8 * unpack_costs::x1_bytes - 1) / (8 * unpack_costs::x1_bytes);
    const auto fetching = static_cast<Cycles>((lines + (1 << speed) - 1) >> speed);
    t_.cycles =
        std::max<Cycles>(fetching, unpack_costs::address) + (t_.compressed ? unpack_costs::row_search.value : 0);
  }

  const UnpacrWord word_;
  const Context& context_;
  const uint32_t* const bank_;
  uint32_t context_number_ = 0;
  UnpackTransfer& t_;
};

template <Arch arch, int unpacker>
SFPUSIM_FLATTEN UnpackTransfer resolve_on(UnpacrWord word, const Context& context) {
  UnpackTransfer transfer;
  UnpackResolver<arch, unpacker>(word, context, transfer).resolve();
  return transfer;
}

}  // namespace

UnpackTransfer resolve_unpack(UnpacrWord word, const Context& context) {
  static constexpr std::array wormhole{resolve_on<Arch::wormhole, src_a>, resolve_on<Arch::wormhole, src_b>};
  static constexpr std::array blackhole{resolve_on<Arch::blackhole, src_a>, resolve_on<Arch::blackhole, src_b>};
  return (context.arch() == Arch::blackhole ? blackhole : wormhole)[word.unpacker()](word, context);
}

}  // namespace sfpusim::tensix
