// The tree of stacks, the modules that its frames lie in, and the names that the record has for them.
#include <algorithm>

#include "analysis/record_io/read_parts.h"

namespace nmt::analysis {
namespace {

// A runtime can add frames of its own to the native ones.
constexpr std::size_t kDeepestStack = 8 * record::kMaxFrames;

std::vector<Module> read_modules(const RecordFile& file) {
  std::vector<Module> modules;
  file.view().for_each<record::Module>([&](const record::Module& module) {
    const auto id = static_cast<std::size_t>(shared::load(module.id));
    if (id == 0) return;
    file.require(
        id < static_cast<std::size_t>(record::ModuleId::label) && module.build_id_size <= module.build_id.size(),
        "a library's entry makes no sense");
    modules.resize(std::max(modules.size(), id));
    const std::string build_id(module.build_id.begin(), module.build_id.begin() + module.build_id_size);
    modules[id - 1] = {
        {file.text(module.path), build_id, module.file_bytes, module.file_mtime}, module.bias, module.is_program != 0};
  });
  return modules;
}

symbols::Location location_from(const RecordFile& file, const record::Label& label) {
  return {file.text(label.function), file.text(label.file), label.line};
}

void read_names(const RecordFile& file, Stacks& stacks) {
  const record::View view = file.view();
  record::Frame previous{};
  std::size_t inlined = 0;
  view.for_each<record::Name>([&](const record::Name& name) {
    if (stacks.module_of(name.frame) == nullptr) return;
    inlined = name.frame == previous ? inlined + 1 : 0;
    previous = name.frame;
    file.require(inlined < kDeepestStack, "a frame has too many names");
    stacks.name(name.frame, location_from(file, name.label));
  });
}

class TreeReader {
 public:
  TreeReader(const RecordFile& file, Stacks& stacks)
      : file_(file), stacks_(stacks), ids_(file.view().used_bytes() / sizeof(record::Node)) {
    const record::View view = file.view();
    view.for_each<record::Node>([&](const record::Node& node) { add(view.ref(node), node.frame, node.caller); });
  }

  void settle(StackId& pending) const {
    const record::Ref<record::Node> node{static_cast<std::uint32_t>(pending)};
    pending = id_at(node);
    file_.require(!node || pending != StackId::none, "a stack is broken");
  }

 private:
  StackId id_at(record::Ref<record::Node> node) const {
    const std::size_t index = node.offset / sizeof(record::Node);
    return node.offset % sizeof(record::Node) == 0 && index < ids_.size() ? ids_[index] : StackId::none;
  }

  // A node that makes no sense may be one that the host is still writing. It is damage only if something uses it.
  void add(record::Ref<record::Node> where, record::Frame frame, record::Ref<record::Node> caller_node) {
    const std::size_t index = where.offset / sizeof(record::Node);
    const StackId caller = id_at(caller_node);
    const std::size_t depth = depths_[static_cast<std::size_t>(caller)] + 1U;
    if (index >= ids_.size() || (caller_node && caller == StackId::none) || depth > kDeepestStack) return;
    if (!accept(frame)) return;
    ids_[index] = stacks_.add(frame, caller);
    depths_.push_back(static_cast<std::uint16_t>(depth));
  }

  bool accept(record::Frame frame) {
    switch (record::module_of(frame)) {
      case record::ModuleId::none:
      case record::ModuleId::cut: return true;
      case record::ModuleId::label: return accept_label(frame);
      default: return stacks_.module_of(frame) != nullptr;
    }
  }

  bool accept_label(record::Frame frame) {
    if (stacks_.was_looked_up(frame)) return true;
    const auto* label = file_.view().find(record::Ref<record::Label>{static_cast<std::uint32_t>(value_of(frame))});
    if (label != nullptr) stacks_.name(frame, location_from(file_, *label));
    return label != nullptr;
  }

  const RecordFile& file_;
  Stacks& stacks_;
  std::vector<StackId> ids_;              // by offset
  std::vector<std::uint16_t> depths_{0};  // by id
};

}  // namespace

void read_stacks(const RecordFile& file, Profile& profile, std::shared_ptr<symbols::Symbolizer> symbolizer) {
  profile.stacks = Stacks{read_modules(file), std::move(symbolizer)};
  read_names(file, profile.stacks);
  const TreeReader tree{file, profile.stacks};
  for (Site& site : profile.sites) tree.settle(site.stack);
  for (Fault& fault : profile.faults) {
    tree.settle(fault.found_by);
    tree.settle(fault.freed_by);
  }
}

}  // namespace nmt::analysis
