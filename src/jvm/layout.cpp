#include "jvm/layout.h"

#include "base/kernel_text.h"
#include "jvm/vm_structs.h"

namespace nmt::jvm {
namespace {

PointerField pointer_or_distance(VmStructs& vm, std::string_view pointer, std::string_view distance,
                                 std::optional<Address> base = std::nullopt) noexcept {
  if (const auto offset = vm.find(pointer)) return {*offset, false};
  return {vm.require(distance), true, base};
}

void learn_statics(VmStructs& vm, Layout& layout) noexcept {
  layout.statics = {
      .release = vm.require("Abstract_VM_Version::_s_vm_release"),

      .collected_heap = vm.require("Universe::_collectedHeap"),
      .object_klass = vm.require("vmClasses::_klasses[static_cast<int>(vmClassID::Object_klass_knum)]|"
                                 "SystemDictionary::_well_known_klasses[SystemDictionary::Object_klass_knum]"),
      .first_loader_data = vm.require("ClassLoaderDataGraph::_head"),
      .code_heaps = vm.require("CodeCache::_heaps|CodeCache::_heap"),
      .interpreter_code = vm.require("AbstractInterpreter::_code"),
      .call_stub_return_address = vm.require("StubRoutines::_call_stub_return_address")};
  layout.flags = {vm.flag("UseZGC"), vm.flag("UseCompressedClassPointers")};
  layout.collected_heap = {vm.require("CollectedHeap::_reserved")};
}

void learn_code_cache(VmStructs& vm, Layout& layout) noexcept {
  layout.has_one_code_heap = !vm.find("CodeCache::_heaps");
  layout.array = {vm.require("GrowableArrayBase::_len|GenericGrowableArray::_len"),
                  vm.require("GrowableArray<int>::_data")};
  layout.virtual_space = {vm.require("VirtualSpace::_low_boundary"), vm.require("VirtualSpace::_high_boundary"),
                          vm.require("VirtualSpace::_high")};
  layout.code_heap = {vm.require("CodeHeap::_memory"), vm.require("CodeHeap::_segmap"),
                      vm.require("CodeHeap::_log2_segment_size"), vm.require_size("HeapBlock")};
  layout.stub_queue = {vm.require("StubQueue::_stub_buffer"), vm.require("StubQueue::_buffer_limit")};
  layout.blob = {vm.require("CodeBlob::_name"), vm.require("CodeBlob::_frame_size"), vm.require("CodeBlob::_oop_maps"),
                 pointer_or_distance(vm, "CodeBlob::_code_begin", "CodeBlob::_code_offset")};
  layout.call_wrapper = {vm.require("JavaCallWrapper::_anchor")};
  layout.anchor = {vm.require("JavaFrameAnchor::_last_Java_sp"), vm.require("JavaFrameAnchor::_last_Java_pc"),
                   vm.require("JavaFrameAnchor::_last_Java_fp")};
}

// From Java 23 an nmethod's debug information lies outside the code cache, and from 25 its metadata too.
void learn_nmethod(VmStructs& vm, Layout& layout) noexcept {
  const std::optional<Address> immutable = vm.find("nmethod::_immutable_data");
  const std::optional<Address> changing = vm.find("CodeBlob::_mutable_data");
  auto& nmethod = layout.nmethod;
  nmethod.method = vm.require("nmethod::_method|CompiledMethod::_method");
  nmethod.orig_pc_offset = vm.require("nmethod::_orig_pc_offset");
  nmethod.deopt_handler = pointer_or_distance(vm, "CompiledMethod::_deopt_handler_begin",
                                              "nmethod::_deopt_handler_offset|nmethod::_deoptimize_offset");
  if (const auto offset = vm.find("CompiledMethod::_deopt_mh_handler_begin")) {
    nmethod.deopt_mh_handler = {*offset, false};
  } else if (const auto distance = vm.find("nmethod::_deopt_mh_handler_offset|nmethod::_deoptimize_mh_offset")) {
    nmethod.deopt_mh_handler = {*distance, true};
  }
  nmethod.pcs_begin = {vm.require("nmethod::_scopes_pcs_offset"), true, immutable};
  nmethod.pcs_end = {vm.require(immutable ? "nmethod::_scopes_data_offset" : "nmethod::_dependencies_offset"), true,
                     immutable};
  nmethod.scopes =
      pointer_or_distance(vm, "CompiledMethod::_scopes_data_begin", "nmethod::_scopes_data_offset", immutable);
  nmethod.metadata = {vm.require(immutable ? "CodeBlob::_relocation_size" : "nmethod::_metadata_offset"), true,
                      changing};
  if (immutable) vm.require("CodeBlob::_mutable_data");
  layout.pc_desc = {vm.require_size("PcDesc"), vm.require("PcDesc::_pc_offset"),
                    vm.require("PcDesc::_scope_decode_offset")};
}

void learn_metadata(VmStructs& vm, Layout& layout) noexcept {
  layout.method = {vm.require("Method::_constMethod")};
  layout.const_method = {vm.require_size("ConstMethod"), vm.require("ConstMethod::_constants"),
                         vm.require("ConstMethod::_flags._flags|ConstMethod::_flags"),
                         vm.require("ConstMethod::_code_size"), vm.require("ConstMethod::_name_index")};
  layout.constant_pool = {vm.require_size("ConstantPool"), vm.require("ConstantPool::_pool_holder"),
                          vm.find("ConstantPool::_source_file_name_index")};
  layout.klass = {vm.require("Klass::_name"), vm.require("Klass::_class_loader_data|InstanceKlass::_class_loader_data"),
                  vm.require("InstanceKlass::_constants"),
                  layout.constant_pool.source_file_index ? 0 : vm.require("InstanceKlass::_source_file_name_index")};
  layout.symbol = {vm.require("Symbol::_length"), vm.require("Symbol::_body")};
}

}  // namespace

std::string_view learn_layout(const stack::Module& libjvm) noexcept {
  VmStructs vm{libjvm};
  learn_statics(vm, g_layout);
  learn_code_cache(vm, g_layout);
  learn_nmethod(vm, g_layout);
  learn_metadata(vm, g_layout);
  if (!vm.missing().empty()) return vm.missing();
  // Until Java 9 split the code cache, HotSpot had version numbers of its own: 25 for Java 8.
  const auto number = static_cast<int>(leading_number(vm_release()).value_or(0));
  g_layout.java_version = g_layout.has_one_code_heap ? number - 17 : number;
  g_layout.upcall_stub = {vm.find("UpcallStub::_frame_data_offset"),
                          g_layout.java_version == 21 ? vm.find("CodeBlob::_header_size") : std::nullopt};
  return {};
}

stack::Bounds java_heap() noexcept {
  const Address heap = read(g_layout.statics.collected_heap);
  if (heap == 0) return {};
  // A MemRegion: a start, and a length in words.
  const auto [start, words] = read<std::array<Address, 2>>(heap + g_layout.collected_heap.reserved);
  return {start, start + words * sizeof(Address)};
}

}  // namespace nmt::jvm
