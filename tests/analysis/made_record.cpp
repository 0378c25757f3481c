#include "analysis/made_record.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include "analysis/target.h"
#include "base/sizes.h"
#include "record/timeline.h"

#include <ranges>

namespace nmt::test {

using namespace record;

MadeRecord::MadeRecord() : storage_((1 << 20) / sizeof(Header)), bytes_(reinterpret_cast<char*>(storage_.data())) {
  header().magic = kMagic;
  header().version = kVersion;
  header().used_bytes = sizeof(Header);
  header().category_count = kBuiltInCategories.size();
  for (std::size_t i = 0; i < kBuiltInCategories.size(); ++i) {
    kBuiltInCategories[i].copy(header().categories[i].name.data(), kMaxCategoryName);
  }
  header().process = {.pid = 4242, .state = State::exited, .status = -1, .command = text({"made\0up\0", 8})};
}

std::uint32_t MadeRecord::add_chunk(Kind kind, std::string_view contents) {
  const std::uint32_t start = header().used_bytes;
  const auto taken = static_cast<std::uint32_t>(sizeof(Chunk) + contents.size());
  header().used_bytes += at(Ref<Chunk>{start}).bytes = static_cast<std::uint32_t>(round_up(taken, sizeof(Chunk)));
  at(Ref<Chunk>{start}).kind = kind;
  at(Ref<Chunk>{start}).taken = taken;
  contents.copy(bytes_ + start + sizeof(Chunk), contents.size());
  return start + static_cast<std::uint32_t>(sizeof(Chunk));
}

Text MadeRecord::text(std::string_view text) {
  return {{add_chunk(Kind::text, text)}, static_cast<std::uint32_t>(text.size())};
}

ModuleId MadeRecord::module(std::string_view path, std::string_view build_id) {
  Module module{
      .path = text(path), .build_id_size = static_cast<std::uint8_t>(build_id.size()), .id = ModuleId{++modules_}};
  std::ranges::copy(build_id, module.build_id.begin());
  add(module);
  return module.id;
}

Frame MadeRecord::label(std::string_view function, std::uint32_t line) {
  return make_frame(ModuleId::label, add(Label{text(function), text("Made.java"), line}).offset);
}

Ref<Node> MadeRecord::stack(const std::vector<Frame>& frames) {
  Ref<Node> node{};
  for (const Frame frame : frames | std::views::reverse) node = add(Node{frame, node});
  return node;
}

Ref<Site> MadeRecord::site(Ref<Node> stack, Totals totals, Category category, Source source) {
  return add(Site{.totals = totals, .stack = stack, .category = category, .source = source});
}

analysis::Profile MadeRecord::read() { return read_bytes(bytes()); }

MadeRecord rich_record() {
  MadeRecord made;
  const Frame native = make_frame(made.module("/nowhere/libmade.so"), 0x1234);
  const Ref<Node> stack = made.stack({native, made.label("Made.run"), make_frame(ModuleId::cut, 0)});
  const Ref<Site> site = made.site(stack, {{5, 500}, {1, 100}});
  const Ref<Site> mapping = made.site(stack, {{1, 4096}}, Category::heap, Source::mapping);
  made.add(Region{.start = 1 << 20, .end = 2 << 20, .committed = 4096, .site = id_of(mapping)});
  made.add(Span{4 << 20, 6 << 20, Span::Use::blocks});
  made.add(Ledger{.table = {made.add(Cell{.totals = {{2, 200}}, .site = id_of(site)}), 1}});
  made.add(Fact{made.text("cgroup"), made.text("0::/"), 1});
  made.add(
      Fault{.summary = made.text("bad"), .allocated_by = id_of(site), .found_by = stack, .kind = FaultKind::overflow});
  made.add(Name{native, {made.text("made_function"), made.text("made.c"), 7}});

  const Ref<Series> series = made.add(Series{});
  for (int sample = 1; sample <= 3; ++sample) {
    add_sample(made.at(series), advance(made.header().timeline, sample * 250), sample * 100);
  }
  made.at(site).has_series = 1;
  made.at(site).series_or_since = series.offset & 0x7fffffff;
  return made;
}

analysis::Profile read_bytes(std::string_view bytes) {
  const process::Descriptor file{memfd_create("record", MFD_CLOEXEC)};
  process::write_all(file.get(), bytes);
  return analysis::read_profile({fmt::format("/proc/self/fd/{}", file.get())});
}

}  // namespace nmt::test
