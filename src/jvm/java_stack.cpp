#include "jvm/java_stack.h"

#include <utility>

#include "jvm/code_cache.h"
#include "jvm/labels.h"
#include "track/thread_state.h"

namespace nmt::jvm {
namespace {

// Words from the frame pointer on x86-64, as in HotSpot's frame_x86.hpp.
constexpr int kReturnAddressSlot = 1;
constexpr int kSenderSpSlot = -1;
constexpr int kMethodSlot = -3;
constexpr int kBytecodeSlotOfJava8 = -7;
constexpr int kBytecodeSlot = -8;
constexpr int kCallWrapperSlot = -6;

constexpr Address slot(Address base, int index) noexcept { return base + index * sizeof(Address); }

constinit stack::Module g_label_module{.id = static_cast<std::uint16_t>(record::ModuleId::label),
                                       .role = stack::Role::library};

class JavaWalker {
 public:
  JavaWalker(const stack::Walker::Registers& from, stack::Trace& trace) noexcept
      : trace_(trace),
        stack_(track::t_own_stack.contains(from.sp) ? stack::Bounds{from.fp_slot, track::t_own_stack.high}
                                                    : stack::Bounds{}),
        pc_(from.pc),
        sp_(from.sp),
        fp_slot_(from.fp_slot) {}

  void walk() noexcept {
    Step step = Step::on;
    for (Address below = 0; step == Step::on;) {
      // Every step goes up the stack, so even nonsense ends.
      if (stack_.has_failed() || fp_slot_ <= std::exchange(below, fp_slot_)) break;
      step = interpreter_.contains(pc_) ? leave_interpreted() : pc_ == call_stub_ ? leave_call_stub() : leave_blob();
    }
    trace_.cut = step != Step::finished || stack_.has_failed();
  }

 private:
  enum class Step : std::uint8_t { on, finished, lost };

  Address word(Address place) noexcept {
    const Address value = stack_.read(place);
    trace_.reads.note(place, value);
    return value;
  }
  Address link(Address place) noexcept {
    const Address value = stack_.read(place);
    trace_.reads.note_link(place, value);
    return value;
  }

  Step add(Position position) noexcept {
    const auto [label, is_watched] = label_of(position);
    if (!is_watched) trace_.reads.spoil();
    if (label == nullptr) return Step::lost;
    if (label->role != Label::Role::shown) return label->role == Label::Role::root ? Step::finished : Step::on;
    return trace_.frames.push({&g_label_module, label->text.offset, label->mark}) ? Step::on : Step::lost;
  }

  Step leave_interpreted() noexcept {
    const Address fp = link(fp_slot_);
    Position position{stack_.read(slot(fp, kMethodSlot)),
                      word(slot(fp, g_layout.java_version <= 8 ? kBytecodeSlotOfJava8 : kBytecodeSlot))};
    // A bytecode's address implies its method. A native method has none, and Java 8 keeps an index during collections.
    if (position.is_index()) word(slot(fp, kMethodSlot));
    pc_ = word(slot(fp, kReturnAddressSlot));
    // An adapter or the callee's locals may have moved a compiled caller's stack pointer; others do not need theirs.
    if (!interpreter_.contains(pc_)) sp_ = link(slot(fp, kSenderSpSlot));
    fp_slot_ = fp;
    return add(position);
  }

  // Native code has called Java. The anchor of that call says where Java was left, if it was.
  Step follow_anchor(Address anchor) noexcept {
    sp_ = link(anchor + g_layout.anchor.sp);
    if (sp_ == 0) return Step::finished;
    pc_ = word(anchor + g_layout.anchor.pc);
    if (pc_ == 0) pc_ = word(slot(sp_, -1));
    fp_slot_ = anchor + g_layout.anchor.fp;
    return Step::on;
  }

  Step leave_call_stub() noexcept {
    return follow_anchor(link(slot(link(fp_slot_), kCallWrapperSlot)) + g_layout.call_wrapper.anchor);
  }

  Step leave_blob() noexcept {
    const std::optional<Blob> blob = Blob::holding(pc_, heaps_);
    if (!blob) return Step::lost;
    const Blob::Kind kind = blob->kind();
    // Such a stub cannot be watched, but adds no frame, and code that takes its place would not have its anchor.
    if (kind == Blob::Kind::upcall_stub) {
      const std::optional<std::ptrdiff_t> offset = blob->anchor_offset();
      return offset ? follow_anchor(sp_ + *offset) : Step::lost;
    }
    if (blob->frame_bytes() == 0) return Step::lost;
    if (!blob->watch()) trace_.reads.spoil();
    const Step step = kind == Blob::Kind::compiled_method  ? add_scopes(*blob)
                      : kind == Blob::Kind::native_wrapper ? add(blob->method())
                                                           : Step::on;
    if (step != Step::on) return step;
    sp_ += blob->frame_bytes();
    pc_ = word(slot(sp_, -1));
    fp_slot_ = slot(sp_, -2);
    return Step::on;
  }

  Step add_scopes(const Blob& blob) noexcept {
    if (const auto offset = blob.displaced_return_address(pc_)) pc_ = word(sp_ + *offset);
    std::optional<Scopes> scopes = blob.scopes_at(pc_);
    if (!scopes) return Step::lost;
    while (const std::optional<Position> position = scopes->next()) {
      if (const Step step = add(*position); step != Step::on) return step;
    }
    return Step::on;
  }

  stack::Trace& trace_;
  CheckedMemory stack_;
  const FixedList<CodeHeap, 4> heaps_ = code_heaps();
  const stack::Bounds interpreter_ = interpreter_code();
  const Address call_stub_ = read(g_layout.statics.call_stub_return_address);
  Address pc_;
  Address sp_;
  Address fp_slot_;
};

}  // namespace

void add_java_frames(const stack::Walker::Registers& from, stack::Trace& trace) noexcept {
  JavaWalker{from, trace}.walk();
}

}  // namespace nmt::jvm
