#include "jvm/code_cache.h"

#include <algorithm>

#include "jvm/unloading.h"

namespace nmt::jvm {
namespace {

constexpr std::uint8_t kFreeSegment = 0xff;

stack::Bounds reservation_of(Address virtual_space) noexcept {
  return {read(virtual_space + g_layout.virtual_space.low_boundary),
          read(virtual_space + g_layout.virtual_space.high_boundary)};
}

CodeHeap code_heap_at(Address heap) noexcept {
  const auto& fields = g_layout.code_heap;
  return {reservation_of(heap + fields.memory), reservation_of(heap + fields.segmap),
          read(heap + fields.memory + g_layout.virtual_space.high), read<int>(heap + fields.log2_segment_size)};
}

}  // namespace

FixedList<CodeHeap, 4> code_heaps() noexcept {
  FixedList<CodeHeap, 4> heaps;
  const Address owner = read(g_layout.statics.code_heaps);
  if (owner == 0) return heaps;
  if (g_layout.has_one_code_heap) {
    heaps.push(code_heap_at(owner));
    return heaps;
  }
  const Address array = read(owner + g_layout.array.data);
  for (int index = 0; index < read<int>(owner + g_layout.array.length); ++index) {
    heaps.push(code_heap_at(read(array + index * sizeof(Address))));
  }
  return heaps;
}

stack::Bounds interpreter_code() noexcept {
  const Address queue = read(g_layout.statics.interpreter_code);
  if (queue == 0) return {};
  const Address start = read(queue + g_layout.stub_queue.buffer);
  return {start, start + read<int>(queue + g_layout.stub_queue.limit)};
}

std::optional<Position> Scopes::next() noexcept {
  if (next_ == 0) return std::nullopt;
  CompressedStream stream{g_layout.nmethod.scopes.in(nmethod_) + next_};
  next_ = stream.number();
  // Both count from 1. Bytecode index 0 here is the method's entry, before its first instruction.
  const std::uint32_t method = stream.number();
  const std::uint32_t bytecode = stream.number();
  if (method == 0) return Position{};
  return Position{read(g_layout.nmethod.metadata.in(nmethod_) + (method - 1) * sizeof(Address)),
                  std::max(bytecode, 1U) - 1};
}

// Each byte of the segment map says how many segments to go back, towards the start of the block.
std::optional<Blob> Blob::holding(Address pc, std::span<const CodeHeap> heaps) noexcept {
  for (const CodeHeap& heap : heaps) {
    if (pc < heap.reserved.low || pc >= heap.committed_end) continue;
    std::size_t segment = (pc - heap.reserved.low) >> heap.log2_segment_size;
    while (const auto back = read<std::uint8_t>(heap.segment_map.low + segment)) {
      if (back == kFreeSegment || back > segment) return std::nullopt;
      segment -= back;
    }
    return Blob{heap.reserved.low + (segment << heap.log2_segment_size) + g_layout.code_heap.block_header_size};
  }
  return std::nullopt;
}

Blob::Kind Blob::kind() const noexcept {
  const Address name = read(start_ + g_layout.blob.name);
  // These names are literals in libjvm, where others may have been freed.
  if (stack::module_at(name) == nullptr) return Kind::stub;
  const auto is_named = [&](const char* text) { return std::strcmp(reinterpret_cast<const char*>(name), text) == 0; };
  if (is_named("upcall_stub")) return Kind::upcall_stub;
  return is_named("nmethod") ? Kind::compiled_method : is_named("native nmethod") ? Kind::native_wrapper : Kind::stub;
}

std::size_t Blob::frame_bytes() const noexcept {
  return std::max(read<int>(start_ + g_layout.blob.frame_size), 0) * sizeof(Address);
}

bool Blob::watch() const noexcept { return watch_for_free(read(start_ + g_layout.blob.oop_maps)); }

std::optional<std::ptrdiff_t> Blob::anchor_offset() const noexcept {
  const auto& fields = g_layout.upcall_stub;
  if (fields.frame_data_offset) return read<int>(start_ + *fields.frame_data_offset);
  // It is the header's last word.
  if (fields.header_size) return read<int>(start_ + read<int>(start_ + *fields.header_size) - sizeof(Address));
  return std::nullopt;
}

std::optional<std::ptrdiff_t> Blob::displaced_return_address(Address pc) const noexcept {
  const auto& fields = g_layout.nmethod;
  const bool is_handler =
      pc == fields.deopt_handler.in(start_) || (fields.deopt_mh_handler && pc == fields.deopt_mh_handler->in(start_));
  if (!is_handler) return std::nullopt;
  return read<int>(start_ + fields.orig_pc_offset);
}

std::optional<Scopes> Blob::scopes_at(Address pc) const noexcept {
  const auto& fields = g_layout.pc_desc;
  const auto wanted = static_cast<std::int64_t>(pc - g_layout.blob.code_begin.in(start_));
  const Address first = g_layout.nmethod.pcs_begin.in(start_);
  for (std::size_t low = 0, high = (g_layout.nmethod.pcs_end.in(start_)-first) / fields.size; low < high;) {
    const std::size_t middle = (low + high) / 2;
    const Address description = first + middle * fields.size;
    const int offset = read<int>(description + fields.pc_offset);
    if (offset == wanted) return Scopes{start_, read<std::uint32_t>(description + fields.scope_decode_offset)};
    offset < wanted ? low = middle + 1 : high = middle;
  }
  return std::nullopt;
}

}  // namespace nmt::jvm
