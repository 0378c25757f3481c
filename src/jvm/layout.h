// Where this process's HotSpot keeps what we read. Fields are named as in its sources: offsets within an object,
// except under `statics` and `flags`, which are addresses.
#pragma once

#include <optional>
#include <string_view>

#include "jvm/memory.h"
#include "stack/modules.h"

namespace nmt::jvm {

// A pointer that one release stores as such and another as a 32-bit distance from some base.
struct PointerField {
  Address offset;
  bool is_relative;
  std::optional<Address> base;  // the offset of the pointer that a distance counts from, if not the object itself

  Address in(Address object) const noexcept {
    if (!is_relative) return read(object + offset);
    return (base ? read(object + *base) : object) + read<std::int32_t>(object + offset);
  }
};

struct Layout {
  int java_version;  // as in "Java 17"
  struct {
    Address release, collected_heap, object_klass, first_loader_data;
    Address code_heaps, interpreter_code, call_stub_return_address;
  } statics;
  struct {
    Address use_zgc, use_compressed_class_pointers;
  } flags;
  bool has_one_code_heap;  // then statics.code_heaps points at that, and not at an array
  struct {
    Address length, data;
  } array;
  struct {
    Address reserved;
  } collected_heap;
  struct {
    Address low_boundary, high_boundary, high;
  } virtual_space;
  struct {
    Address memory, segmap, log2_segment_size, block_header_size;
  } code_heap;
  struct {
    Address buffer, limit;
  } stub_queue;
  struct {
    Address name, frame_size, oop_maps;
    PointerField code_begin;
  } blob;
  struct {
    Address method, orig_pc_offset;
    PointerField deopt_handler, pcs_begin, pcs_end, scopes, metadata;
    std::optional<PointerField> deopt_mh_handler;
  } nmethod;
  struct {
    Address size, pc_offset, scope_decode_offset;
  } pc_desc;
  struct {
    Address anchor;
  } call_wrapper;
  struct {
    std::optional<Address> frame_data_offset;
    std::optional<Address> header_size;  // for Java 21, which does not list that field
  } upcall_stub;
  struct {
    Address sp, pc, fp;  // of the last Java frame before a call into Java
  } anchor;
  struct {
    Address const_method;
  } method;
  struct {
    Address size, constants, flags, code_size, name_index;
  } const_method;
  struct {
    Address size, holder;
    std::optional<Address> source_file_index;  // otherwise the class has it
  } constant_pool;
  struct {
    Address name, loader_data, constants, source_file_index;
  } klass;
  struct {
    Address length, body;
  } symbol;
};

// Written once, before anything reads it.
inline constinit Layout g_layout{};

// Fills g_layout. Returns the name of something that this VM lacks, or nothing.
std::string_view learn_layout(const stack::Module& libjvm) noexcept;

inline std::string_view vm_release() noexcept { return read<const char*>(g_layout.statics.release); }

inline bool is_on(Address flag) noexcept { return flag != 0 && read<bool>(flag); }

// Empty until the heap is reserved.
stack::Bounds java_heap() noexcept;

}  // namespace nmt::jvm
