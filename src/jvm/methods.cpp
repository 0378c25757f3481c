#include "jvm/methods.h"

#include <algorithm>

#include "jvm/compressed_stream.h"

namespace nmt::jvm {
namespace {

constexpr std::uint8_t kHasLineTable = 1;
constexpr std::uint8_t kLongLineEntry = 0xff;
constexpr std::size_t kLongestSymbol = 1000;

std::string_view symbol_text(CheckedMemory& memory, Address symbol) noexcept {
  const std::size_t size =
      std::min<std::size_t>(memory.read<std::uint16_t>(symbol + g_layout.symbol.length), kLongestSymbol);
  const Address body = symbol + g_layout.symbol.body;
  return memory.holds(body, size) ? std::string_view{reinterpret_cast<const char*>(body), size} : "";
}

std::string_view constant_text(CheckedMemory& memory, Address pool, Address index_place) noexcept {
  const auto index = memory.read<std::uint16_t>(index_place);
  if (index == 0) return "";
  // Java 8 may keep a tag in the lowest bit.
  return symbol_text(memory, memory.read(pool + g_layout.constant_pool.size + index * sizeof(Address)) & ~Address{1});
}

// The table is in no order. An entry is a step in bytecodes and in lines: 5 and 3 bits of one byte where they fit.
std::uint32_t line_at(Address table, std::int64_t bytecode) noexcept {
  CompressedStream stream{table};
  std::int64_t start = 0;
  std::int32_t line = 0;
  std::int64_t best_start = 0;
  std::int32_t best_line = 0;
  while (const std::uint8_t entry = stream.byte()) {
    start += entry == kLongLineEntry ? stream.signed_number() : entry >> 3;
    line += entry == kLongLineEntry ? stream.signed_number() : entry & 7;
    if (start == bytecode) return line;
    if (start > bytecode || start < best_start) continue;
    best_start = start;
    best_line = line;
  }
  return best_line;
}

// A hidden class's name ends in its address, which would differ from run to run.
void append_class_name(FixedText<1023>& text, std::string_view name) noexcept {
  name.remove_suffix(name.size() - std::min(name.rfind("+0x"), name.size()));
  for (const char character : name) text << (character == '/' ? '.' : character);
}

}  // namespace

std::optional<Source> source_of(Position position) noexcept {
  CheckedMemory memory;
  const Address method = memory.read(position.method + g_layout.method.const_method);
  const Address pool = memory.read(method + g_layout.const_method.constants);
  const Address code = method + g_layout.const_method.size;
  const std::size_t code_size = memory.read<std::uint16_t>(method + g_layout.const_method.code_size);
  const bool has_lines = (memory.read<std::uint8_t>(method + g_layout.const_method.flags) & kHasLineTable) != 0;
  const Address klass = memory.read(pool + g_layout.constant_pool.holder);
  const auto& file_index = g_layout.constant_pool.source_file_index;

  Source source{.loader_data = memory.read(klass + g_layout.klass.loader_data)};
  append_class_name(source.function, symbol_text(memory, memory.read(klass + g_layout.klass.name)));
  source.function << '.' << constant_text(memory, pool, method + g_layout.const_method.name_index);
  source.file << constant_text(memory, pool,
                               file_index ? pool + *file_index : klass + g_layout.klass.source_file_index);

  const Address bytecode = position.is_index() ? position.bytecode : position.bytecode - code;
  if (memory.has_failed() || (code_size != 0 && bytecode >= code_size)) return std::nullopt;
  if (has_lines && code_size != 0 && memory.holds(code + code_size, 1)) {
    source.line = line_at(code + code_size, static_cast<std::int64_t>(bytecode));
  }
  return source;
}

std::uint64_t incarnation_of(Address method) noexcept {
  const Address constant_part = read(method + g_layout.method.const_method);
  return constant_part * 31 + read(constant_part + g_layout.const_method.constants);
}

}  // namespace nmt::jvm
