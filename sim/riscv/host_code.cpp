// The x86-64 form of a block. RISC-V registers stay in the hart. RAM is reached directly, and all else by a call.
#include "sim/riscv/host_code.hpp"

#ifdef __x86_64__

#include <algorithm>
#include <deque>
#include <functional>

#include "base/mapping.hpp"
#include "sim/riscv/host_alu.hpp"
#include "sim/riscv/likely_addresses.hpp"

namespace sfpusim::riscv {

/// While blocks run, rbx is the hart, rbp its code, r12 its local RAM, r13 the idle loop's count, r14 what a change
/// resets that to, and r15 the count of instructions before this block. Between two blocks, eax is the pc.
class X86Code final : public HostCode, Xbyak::CodeGenerator {
 public:
  explicit X86Code(Mapping memory)
      : CodeGenerator(memory.bytes().size(), memory.bytes().data()), memory_(std::move(memory)) {}

  [[nodiscard]] bool has_room_for(size_t words) const override {
    return getSize() + (words + 4) * most_bytes_a_word <= memory_.bytes().size();
  }

  void clear() override {
    reset();
    enter_ = nullptr;
  }

  const void* translate(const Hart& hart, uint32_t pc, std::span<const uint32_t> words) override {
    hart_ = &hart;
    if (enter_ == nullptr) emit_entry_and_exits();
    start_ = pc;
    likely_ = likely_addresses(hart, pc, words);
    in_eax_ = discarded;
    const void* entry = emit_comparison(words);
    const uint32_t end = pc + 4 * words.size();
    for (at_ = pc; at_ != end; at_ += 4) {
      const Decoded in = decode(words[(at_ - pc) / 4]);
      in.kind == Kind::tensix ? emit_push(words.subspan((at_ - pc) / 4)) : emit(in);
    }
    if (decode(words.back()).kind < Kind::beq) count(words.size()), go_to(end, false);
    for (; !rare_.empty(); rare_.pop_front()) rare_.front()();
    labels_.clear();
    return entry;
  }

  void link(uint32_t pc, const void* entry) override { links()[link_of(pc)] = entry; }

 private:
  static constexpr size_t most_bytes_a_word = 320;
  static constexpr uint32_t link_count = 1 << 14;
  /// Puts all the registers within a byte's reach of rbx.
  static constexpr int bias = 64;

  // An instruction RAM high in the address space is kept clear of the code at the start of L1.
  static uint32_t link_of(uint32_t pc) { return (pc / 4 ^ pc >> 31 << 12) % link_count; }
  [[nodiscard]] const void** links() const { return reinterpret_cast<const void**>(memory_.bytes().data()); }

  template <class T>
  [[nodiscard]] Xbyak::Address field(const T& member) const {
    const auto offset = reinterpret_cast<const uint8_t*>(&member) - reinterpret_cast<const uint8_t*>(hart_);
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a member may be a pointer.
    return Xbyak::AddressFrame(8 * sizeof(T))[rbx + static_cast<int>(offset - bias)];
  }
  [[nodiscard]] Xbyak::Address x(uint8_t index) const { return field(hart_->x[index]); }

  Xbyak::Label& label() { return labels_.emplace_back(); }
  /// Code that goes after the block.
  template <class Emit>
  Xbyak::Label& rarely(Emit emit) {
    Xbyak::Label& start = label();
    rare_.push_back([this, &start, emit, at = at_] { at_ = at, L(start), emit(); });
    return start;
  }

  void emit_entry_and_exits() {
    setSize(link_count * sizeof(void*) + 4096);                 // A host is slow to write on a page that it runs.
    const std::array saved{rbx, rbp, r12, r13, r14, r15, rcx};  // The last keeps the stack aligned.
    const uint8_t* leave = getCurr();
    mov(field(hart_->idle_.jumps), r13d);
    std::for_each(saved.rbegin(), saved.rend(), [&](const Xbyak::Reg64& each) { pop(each); });
    ret();
    for (size_t why = 0; why < exits_.size(); ++why) {
      exits_[why] = getCurr();
      if (why != Hart::Exit::blocked) mov(field(hart_->instructions), r15);
      mov(rcx, why << 32), or_(rax, rcx), jmp(leave);
    }
    std::fill_n(links(), link_count, exits_[Hart::Exit::untranslated]);

    enter_ = getCurr<decltype(enter_)>();
    for (const Xbyak::Reg64& each : saved) push(each);
    lea(rbx, ptr[rdi + bias]);
    mov(rbp, field(hart_->code_.bytes));
    mov(r12, field(hart_->local_.bytes));
    mov(r13d, field(hart_->idle_.jumps));
    mov(r14d, IdleLoop::first_count);
    mov(r15, field(hart_->instructions));
    mov(eax, esi);
    follow_link();
  }

  void follow_link() {
    mov(ecx, eax), shr(ecx, 31), shl(ecx, 14), xor_(ecx, eax), and_(ecx, 4 * (link_count - 1));
    lea(rdx, ptr[rip + static_cast<const void*>(links())]);
    jmp(ptr[rdx + rcx * 2]);
  }

  /// Gives the entry, which comes after a copy of the words.
  const void* emit_comparison(std::span<const uint32_t> words) {
    const uint8_t* const other = exits_[Hart::Exit::untranslated];
    const uint32_t offset = start_ - hart_->code_.base;
    const uint8_t* const copy = getCurr();
    if (words.size() >= 4) db(reinterpret_cast<const uint8_t*>(words.data()), words.size_bytes());
    const void* const entry = getCurr();
    cmp(eax, start_), jne(other);
    if (words.size() < 4) {
      for (size_t i = 0; i < words.size(); ++i) cmp(dword[rbp + offset + 4 * i], words[i]), jne(other);
      return entry;
    }
    for (size_t i = 0; i < words.size(); i += 4) {
      const size_t first = 4 * std::min(i, words.size() - 4);
      const Xbyak::Xmm& same = i == 0 ? xmm0 : xmm1;
      movups(same, ptr[rbp + offset + first]), movups(xmm2, ptr[rip + static_cast<const void*>(copy + first)]);
      pcmpeqd(same, xmm2);
      if (i != 0) andps(xmm0, same);
    }
    movmskps(ecx, xmm0), cmp(ecx, 15), jne(other);
    return entry;
  }

  void fetch(uint8_t index) {
    if (index != in_eax_) mov(eax, x(index));
  }
  void retire(uint8_t index) {
    mov(x(index), eax);
    in_eax_ = index;
  }
  void count(uint32_t instructions) { add(r15, instructions); }

  void emit(const Decoded& in) {
    using enum Kind;
    if (in.kind == nop) return;
    if (in.kind >= jal) return emit_jump(in);
    if (in.kind >= beq) return emit_branch(in);
    if (in.kind >= lb) return emit_access(in);
    if (in.kind == lui || in.kind == auipc || (in.kind == addi && in.rs1 == 0)) {
      mov(x(in.rd), in.imm + (in.kind == auipc ? at_ : 0));
      if (in.rd == in_eax_) in_eax_ = discarded;
      return;
    }
    if (in.kind == multiply || in.kind == divide)
      CodeGenerator::add(field(hart_->stalls),
                         (in.kind == multiply ? hart_->costs_->multiply : hart_->costs_->divide) - 1);
    if (in.kind >= add) in.rs2 == in_eax_ ? mov(ecx, eax) : mov(ecx, x(in.rs2));
    fetch(in.rs1);
    emit_alu(*this, in);
    retire(in.rd);
  }

  /// Its arguments after the first are in esi and rdx.
  template <class Function>
  void call_out(Function* function) {
    mov(field(hart_->pc), at_), lea(rax, ptr[r15 + (at_ - start_) / 4]), mov(field(hart_->instructions), rax);
    const auto target = reinterpret_cast<intptr_t>(function);
    if (std::abs(target - reinterpret_cast<intptr_t>(getCurr())) < 0x7fff'0000) return call(function);
    mov(rax, target), call(rax);
  }
  template <class Function>
  void call_hart(Function* function) {
    lea(rdi, ptr[rbx - bias]), call_out(function);
  }

  void take_access() {
    cmp(al, static_cast<uint32_t>(Access::active)), ja(exits_[Hart::Exit::blocked]), cmove(r13d, r14d);
  }

  void emit_push(std::span<const uint32_t> words) {
    uint32_t length = 1;
    while (length < words.size() && (words[length] & 3) != 3) ++length;
    mov(esi, length), call_hart(&Hart::push_for_block), take_access();
    at_ += 4 * (length - 1);
    in_eax_ = discarded;
  }

  /// The likely way is tried in line, and the others after the block.
  void emit_access(const Decoded& in) {
    const bool stores = in.kind >= Kind::sb;
    const uint32_t likely = likely_[(at_ - start_) / 4];
    const Ram* const shared = stores ? &hart_->storable_ : &hart_->loadable_;
    Xbyak::Label& done = label();
    Xbyak::Label& elsewhere = rarely([=, this, &done] {
      for (const Ram* ram : {&hart_->local_, shared}) {
        Xbyak::Label& next = label();
        in_eax_ = discarded, try_ram(in, *ram, next), jmp(done, T_NEAR), L(next);
      }
      access_device(in), jmp(done, T_NEAR);
    });
    Shortcut* const shortcut = size_of(in.kind) == 4 ? hart_->device_->shortcut(likely, stores) : nullptr;
    shortcut != nullptr ? try_shortcut(in, shortcut, elsewhere)
                        : try_ram(in, shared->holds(likely) ? *shared : hart_->local_, elsewhere);
    L(done);
    in_eax_ = stores ? discarded : in.rd;
  }

  static int size_of(Kind kind) {
    using enum Kind;
    return kind == lw || kind == sw ? 4 : kind == lb || kind == lbu || kind == sb ? 1 : 2;
  }

  void try_ram(const Decoded& in, const Ram& ram, Xbyak::Label& elsewhere) {
    const bool is_local = &ram == &hart_->local_;
    const int size = size_of(in.kind);
    fetch(in.rs1);
    if (const uint32_t offset = in.imm - (is_local ? ram.base : 0)) add(eax, offset);
    if (!is_local) sub(eax, field(ram.base)), mov(rdx, field(ram.bytes));
    cmp(eax, field(ram.size)), jae(elsewhere, T_NEAR);
    if (size > 1) and_(eax, -size);  // The hardware rounds an address down.
    const Xbyak::Address place = Xbyak::AddressFrame(8 * size)[(is_local ? r12 : rdx) + rax];
    if (in.kind >= Kind::sb) {
      const Xbyak::Reg value = ecx.changeBit(8 * size);
      mov(ecx, x(in.rs2)), cmp(place, value), cmovne(r13d, r14d), mov(place, value);
      return;
    }
    size == 4 ? mov(eax, place) : in.kind < Kind::lw ? movsx(eax, place) : movzx(eax, place);
    mov(x(in.rd), eax);
  }

  void try_shortcut(const Decoded& in, Shortcut* shortcut, Xbyak::Label& elsewhere) {
    mov(esi, x(in.rs1));
    if (in.imm != 0) add(esi, in.imm);
    mov(rdi, field(hart_->device_)), lea(rdx, x(in.kind == Kind::sw ? in.rs2 : in.rd)), call_out(shortcut);
    cmp(al, static_cast<uint32_t>(Access::active));
    ja(rarely([this, &elsewhere] {
         cmp(al, static_cast<uint32_t>(Access::blocked)), je(exits_[Hart::Exit::blocked]), jmp(elsewhere, T_NEAR);
       }),
       T_NEAR);
    cmove(r13d, r14d);
    if (in.kind == Kind::lw) mov(eax, x(in.rd));
  }

  void access_device(const Decoded& in) {
    mov(esi, x(in.rs1)), add(esi, in.imm);
    in.kind >= Kind::sb ? mov(edx, x(in.rs2)) : mov(edx, in.rd);
    call_hart(Hart::access_for_block(in.kind)), take_access();
    if (in.kind < Kind::sb) mov(eax, x(in.rd));
  }

  void emit_branch(const Decoded& in) {
    count((at_ - start_) / 4 + 1);
    fetch(in.rs1);
    in.rs2 == 0 ? cmp(eax, 0) : cmp(eax, x(in.rs2));
    Xbyak::Label& taken = label();
    switch (in.kind) {
      case Kind::beq: je(taken, T_NEAR); break;
      case Kind::bne: jne(taken, T_NEAR); break;
      case Kind::blt: jl(taken, T_NEAR); break;
      case Kind::bge: jge(taken, T_NEAR); break;
      case Kind::bltu: jb(taken, T_NEAR); break;
      default: jae(taken, T_NEAR);
    }
    predict(in, false), go_to(at_ + 4, false);
    L(taken), predict(in, true), go_to(at_ + in.imm, at_ + in.imm <= at_);
  }

  /// As Hart::is_predicted does.
  void predict(const Decoded& in, bool taken) {
    if (static_cast<int32_t>(in.imm) <= 0) return taken ? void() : add(field(hart_->stalls), hart_->costs_->mispredict);
    const Xbyak::Address last = field(hart_->last_taken_[at_ / 32 % hart_->last_taken_.size()]);
    const uint32_t bit = 1 << at_ / 4 % 8;
    Xbyak::Label& right = label();
    test(last, bit);
    taken ? jnz(right) : jz(right);
    mov(ecx, bit), xor_(last, cl), add(field(hart_->stalls), hart_->costs_->mispredict);
    L(right);
  }

  void emit_jump(const Decoded& in) {
    in.kind == Kind::jal ? mov(eax, at_ + in.imm) : (fetch(in.rs1), add(eax, in.imm), and_(eax, ~1U));
    Xbyak::Label& noted = label();
    Xbyak::Label& note = rarely(
        [=, this, &noted] { mov(esi, eax), mov(edx, in.word), call_hart(&Hart::jump_for_block), jmp(noted, T_NEAR); });
    cmp(eax, field(hart_->call_.returns_to)), je(note, T_NEAR);
    if (in.rd != discarded) cmp(field(hart_->call_.in_kernel), 0), je(note, T_NEAR);
    L(noted);
    if (in.rd != discarded) mov(x(in.rd), at_ + 4);
    count((at_ - start_) / 4 + 1);
    if (in.kind == Kind::jal) return go_to(at_ + in.imm, at_ + in.imm <= at_);

    Xbyak::Label& onward = label();
    mov(eax, eax), lea(ecx, ptr[rax + static_cast<int32_t>(-hart_->code_.base)]);
    cmp(ecx, hart_->code_.size), jae(exits_[Hart::Exit::onward]);
    cmp(eax, at_), ja(onward);
    test(al, 3), jnz(exits_[Hart::Exit::backward]), count_backward_jump();
    L(onward), test(al, 3), jnz(exits_[Hart::Exit::onward]), follow_link();
  }

  /// The hart itself counts the jumps at which the budget ends, or the idle loop may look at the registers.
  void count_backward_jump() {
    lea(ecx, ptr[r13 + 1]), test(ecx, r13d), jz(exits_[Hart::Exit::backward]);
    cmp(r15, field(hart_->limit_)), jae(exits_[Hart::Exit::backward]);
    mov(r13d, ecx);
  }

  void go_to(uint32_t target, bool backward) {
    mov(eax, target);
    if (!hart_->code_.holds(target)) return jmp(exits_[Hart::Exit::onward]);
    if (target % 4 != 0) return jmp(exits_[backward ? Hart::Exit::backward : Hart::Exit::onward]);
    if (backward) count_backward_jump();
    jmp(ptr[rip + static_cast<const void*>(&links()[link_of(target)])]);
  }

  Mapping memory_;  ///< The links, and then the code.
  std::array<const uint8_t*, 4> exits_{};

  // Of the block that is being translated.
  const Hart* hart_ = nullptr;
  uint32_t start_ = 0;
  uint32_t at_ = 0;
  std::vector<uint32_t> likely_;
  uint8_t in_eax_ = discarded;
  std::deque<Xbyak::Label> labels_;
  std::deque<std::function<void()>> rare_;
};

std::unique_ptr<HostCode> HostCode::create(size_t capacity) {
  Mapping memory(capacity);
  if (!Xbyak::CodeArray::protect(memory.bytes().data(), capacity, Xbyak::CodeArray::PROTECT_RWE)) return nullptr;
  return std::make_unique<X86Code>(std::move(memory));
}

}  // namespace sfpusim::riscv

#else

std::unique_ptr<sfpusim::riscv::HostCode> sfpusim::riscv::HostCode::create(size_t /*capacity*/) { return nullptr; }

#endif
