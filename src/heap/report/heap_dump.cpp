#include "heap/report/heap_dump.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "heap/phases/mark.h"
#include "heap/report/hprof_file.h"

namespace nmt::heap {
namespace {

enum Entry : std::uint8_t {
  kUnknownRoot = 0xff,
  kJniRoot = 0x01,
  kFrameRoot = 0x03,
  kSystemClassRoot = 0x05,
  kThreadRoot = 0x08,
  kClassDump = 0x20,
  kInstanceDump = 0x21,
  kObjectArrayDump = 0x22,
  kPrimitiveArrayDump = 0x23,
};

constexpr std::uint32_t kTrace = 1;
constexpr std::uint32_t kMainThread = 1;
constexpr std::uint64_t kIdSize = 8;

std::string dump_path(const JvmFlags& flags) {
  const std::string name = fmt::format("java_pid{}.hprof", getpid());
  struct stat status{};
  const bool is_folder = stat(flags.heap_dump_path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
  return is_folder ? flags.heap_dump_path + '/' + name : flags.heap_dump_path.empty() ? name : flags.heap_dump_path;
}

class Dumper {
 public:
  Dumper(Vm& vm, const std::string& path)
      : vm_(vm), model_(vm.model()), known_(vm.classes().known()), live_(mark_from_roots(vm.world())), file_(path) {}

  void run() {
    find_classes();
    file_.begin(HprofFile::Record::stack_trace, 12).u4(kTrace).u4(kMainThread).u4(0);
    name_classes();
    for (const auto& [klass, mirror] : mirrors_) dump_class(*klass, mirror);
    dump_roots();
    for_each_live([this](Object* object) { dump_object(object); });
    file_.close();
  }

 private:
  template <class Visit>
  void for_each_live(Visit&& visit) {
    for (std::size_t index = 0; index < Heap::kSpaces; ++index) live_.for_each(vm_.world().heap.space(index), visit);
  }

  void find_classes() {
    for (const Klass* klass : {&root_class_, known_.mirror, known_.loader, known_.string, known_.thread, known_.bytes,
                               known_.chars, known_.objects}) {
      mirrors_.emplace(klass, nullptr);
    }
    for_each_live([this](Object* object) {
      const Klass& klass = model_.klass_of(object);
      mirrors_.try_emplace(&klass, nullptr);
      if (&klass == known_.mirror) mirrors_[&vm_.classes().klass_of_mirror(object)] = object;
    });
  }

  // The boot loader's classes have no Class object here, so the address of their metadata stands in.
  const void* id_of(const Klass& klass) const {
    const Object* const mirror = mirrors_.at(&klass);
    return mirror != nullptr ? static_cast<const void*>(mirror) : &klass;
  }

  std::uint64_t text_id(const std::string& text) {
    const auto [entry, is_new] = texts_.try_emplace(text);
    if (is_new) entry->second = file_.add_text(text);
    return entry->second;
  }

  void name_classes() {
    for (const Field& field : known_.mirror->shape->fields) text_id(field.name);
    std::uint32_t serial = 0;
    for (const auto& [klass, mirror] : mirrors_) {
      for (const Field& field : klass->shape->fields) text_id(field.name);
      const std::uint64_t name = text_id(klass->shape->name);
      file_.begin(HprofFile::Record::load_class, 24).u4(++serial).id(id_of(*klass)).u4(kTrace).id(name);
    }
  }

  std::size_t dumped_size(FieldType type) const {
    return type == FieldType::reference ? kIdSize : model_.size_of(type);
  }
  std::size_t dumped_size(const Shape& shape) const {
    std::size_t size = 0;
    for (const Field& field : shape.fields) size += dumped_size(field.type);
    return size;
  }

  void dump_value(std::byte* address, FieldType type) {
    if (type == FieldType::reference) return void(file_.id(model_.load({address})));
    std::uint64_t value = 0;
    std::memcpy(&value, address, model_.size_of(type));
    file_.number(value, model_.size_of(type));
  }

  // What a Class object refers to appears as its static fields.
  void dump_class(const Klass& klass, Object* mirror) {
    file_.begin_entry(kClassDump).id(id_of(klass)).u4(kTrace).id(&klass == &root_class_ ? nullptr : &root_class_);
    file_.id(vm_.roots().loader_of(klass));
    for (int unused = 0; unused < 4; ++unused) file_.id(nullptr);
    file_.u4(dumped_size(*klass.shape)).number(0, 2).number(mirror != nullptr ? model_.slot_count(mirror) : 0, 2);
    for (const Field& field : known_.mirror->shape->fields) {
      if (mirror == nullptr || field.type != FieldType::reference) continue;
      file_.id(texts_.at(field.name)).number(static_cast<std::uint8_t>(field.type), 1);
      dump_value(address_of(mirror) + field.offset, field.type);
    }
    file_.number(klass.shape->fields.size(), 2);
    for (const Field& field : klass.shape->fields) {
      file_.id(texts_.at(field.name)).number(static_cast<std::uint8_t>(field.type), 1);
    }
    if (mirror == nullptr) file_.begin_entry(kSystemClassRoot).id(id_of(klass));
  }

  void dump_roots() {
    Roots& roots = vm_.roots();
    // Readers want a thread for the frames. Its object would take heap, so the dump makes one up.
    file_.begin_entry(kThreadRoot).id(&roots.frames).u4(kMainThread).u4(kTrace);
    begin_instance(&roots.frames, *known_.thread);
    for (const Field& field : known_.thread->shape->fields) file_.number(0, dumped_size(field.type));

    for (const Object* object : roots.frames.words()) {
      if (object != nullptr) file_.begin_entry(kFrameRoot).id(object).u4(kMainThread).u4(UINT32_MAX);
    }
    for (RootTable* table : roots.strong()) {
      for (Object* const& entry : table->entries()) {
        if (entry == nullptr) continue;
        file_.begin_entry(table == &roots.jni.table ? kJniRoot : kUnknownRoot).id(entry);
        if (table == &roots.jni.table) file_.id(static_cast<const void*>(&entry));
      }
    }
  }

  void begin_instance(const void* id, const Klass& klass) {
    file_.begin_entry(kInstanceDump).id(id).u4(kTrace).id(id_of(klass)).u4(dumped_size(*klass.shape));
  }

  void dump_object(Object* object) {
    const Klass& klass = model_.klass_of(object);
    if (&klass == known_.mirror) return;
    if (klass.layout.element_size != 0) return dump_array(object, klass);
    begin_instance(object, klass);
    for (const Field& field : klass.shape->fields) dump_value(address_of(object) + field.offset, field.type);
  }

  void dump_array(Object* array, const Klass& klass) {
    const FieldType type = klass.shape->element_type;
    const bool of_objects = type == FieldType::reference;
    const std::size_t length =
        std::min<std::size_t>(model_.length_of(array), HprofFile::kLongestEntry / dumped_size(type));
    file_.begin_entry(of_objects ? kObjectArrayDump : kPrimitiveArrayDump).id(array).u4(kTrace).u4(length);
    if (of_objects) {
      file_.id(id_of(klass));
    } else {
      file_.number(static_cast<std::uint8_t>(type), 1);
    }
    std::byte* const elements = model_.elements_of(array);
    if (type == FieldType::int8) return file_.bytes({elements, length});
    for (std::size_t index = 0; index < length; ++index) dump_value(elements + index * klass.layout.element_size, type);
  }

  Vm& vm_;
  const ObjectModel& model_;
  const KnownClasses& known_;
  const Shape root_shape_{"java/lang/Object"};
  const Klass root_class_{.shape = &root_shape_};
  LiveMap live_;
  HprofFile file_;
  std::map<const Klass*, Object*> mirrors_;
  std::map<std::string, std::uint64_t> texts_;
};

}  // namespace

std::string write_heap_dump(Vm& vm) {
  std::string path = dump_path(vm.flags());
  Dumper{vm, path}.run();
  return path;
}

}  // namespace nmt::heap
