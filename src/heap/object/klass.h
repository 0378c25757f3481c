// What a class says about its objects.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace nmt::heap {

// Numbered as in a heap dump.
enum class FieldType : std::uint8_t {
  reference = 2,
  boolean = 4,
  character = 5,
  float32 = 6,
  float64 = 7,
  int8 = 8,
  int16 = 9,
  int32 = 10,
  int64 = 11,
};

struct Field {
  std::string name;
  FieldType type = FieldType::reference;
  std::uint32_t offset = 0;  // set by lay_out
};

// All that a collector needs to size and scan an object.
struct Layout {
  std::uint32_t base_size = 0;     // of an instance, or of an array before its elements
  std::uint32_t element_size = 0;  // 0 for an instance
  std::uint32_t first_reference = 0;
  std::uint32_t references = 0;   // that lie together, from first_reference on
  bool reference_in_gap = false;  // one more, in the 4 bytes after a 12-byte header
  bool has_references = false;

  bool is_primitive_array() const { return element_size != 0 && !has_references; }
};

// The part of a class that many classes can share.
struct Shape {
  std::string name;  // as Java writes it inside a class file: java/lang/String, [B
  std::vector<Field> fields;
  FieldType element_type = FieldType::int8;
  Layout layout;
};

enum class LoaderId : std::uint32_t { boot = UINT32_MAX };

// What a class pointer points to. It lives in metaspace.
struct Klass {
  Layout layout;
  LoaderId loader = LoaderId::boot;
  const Shape* shape = nullptr;
};

}  // namespace nmt::heap
