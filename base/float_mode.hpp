// The host's floating-point mode. No result may depend on how the caller left it.
#pragma once

#include <cstdint>

#ifdef __x86_64__
#include <xmmintrin.h>
#else
#include <cfenv>
#endif

namespace sfpusim {

/// While it lives, this thread rounds to nearest, keeps denormals and traps nothing.
class DefaultFloatMode {
 public:
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;

#ifdef __x86_64__
  // fesetenv also reloads the x87 unit, which takes longer than many a call to the card.
  DefaultFloatMode() {
    if (differs()) _mm_setcsr(default_control);
    if (saved_x87_ != default_x87) set_x87(default_x87);
  }
  ~DefaultFloatMode() {
    if (differs()) _mm_setcsr(saved_);
    if (saved_x87_ != default_x87) set_x87(saved_x87_);
  }

 private:
  static constexpr uint32_t default_control = 0x1f80;
  static constexpr uint32_t exception_flags = 0x3f;

  [[nodiscard]] bool differs() const { return (saved_ & ~exception_flags) != default_control; }

  // The C library reads its rounding mode from the x87 unit, as when it converts decimals.
  static constexpr uint16_t default_x87 = 0x037f;

  static uint16_t x87() {
    uint16_t control = 0;
    __asm__ volatile("fnstcw %0" : "=m"(control));
    return control;
  }
  static void set_x87(uint16_t control) { __asm__ volatile("fldcw %0" : : "m"(control)); }

  uint32_t saved_ = _mm_getcsr();
  uint16_t saved_x87_ = x87();
#else
  DefaultFloatMode() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatMode() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
#endif
};

/// While it lives, the host may give zero for a denormal result, over which some take a hundred times as long.
class MayFlushDenormals {
 public:
  MayFlushDenormals(const MayFlushDenormals&) = delete;
  MayFlushDenormals& operator=(const MayFlushDenormals&) = delete;

#ifdef __x86_64__
  MayFlushDenormals() { _mm_setcsr(saved_ | _MM_FLUSH_ZERO_ON); }
  ~MayFlushDenormals() { _mm_setcsr(saved_); }

 private:
  uint32_t saved_ = _mm_getcsr();
#else
  MayFlushDenormals() {}
#endif
};

}  // namespace sfpusim
