#include "analysis/jvm_budget.h"

#include "analysis/memory_limit.h"
#include "base/kernel_text.h"

namespace nmt::analysis {
namespace {

// HotSpot spells "none" as a number near 2^64.
constexpr std::uint64_t kUnboundedFrom = std::uint64_t{1} << 52;

std::optional<std::int64_t> setting(const Profile& profile, const std::string& name) {
  const std::optional<std::uint64_t> value = leading_number(profile.fact("jvm." + name).value_or(""));
  if (!value || *value == 0 || *value >= kUnboundedFrom) return std::nullopt;
  return static_cast<std::int64_t>(*value);
}

std::optional<std::int64_t> binding_ceiling(const Usage& usage) {
  if (!usage.ceiling.is_set() || usage.ceiling.action == record::Action::warn) return std::nullopt;
  return static_cast<std::int64_t>(usage.ceiling.bytes);
}

JvmBudget::Item item_of(const Profile& profile, record::Category category, std::string_view flag,
                        std::optional<std::int64_t> flag_bytes) {
  const Usage& usage = profile.category(category).usage;
  return {record::kBuiltInCategories[record::index_of(category)], usage.bytes(), flag, flag_bytes,
          binding_ceiling(usage)};
}

}  // namespace

std::optional<std::int64_t> JvmBudget::Item::bound() const {
  if (flag_bytes && ceiling_bytes) return std::min(*flag_bytes, *ceiling_bytes);
  return flag_bytes ? flag_bytes : ceiling_bytes;
}

std::int64_t JvmBudget::held() const {
  std::int64_t sum = 0;
  for (const Item* part : parts()) sum += part->bytes;
  return sum;
}

std::int64_t JvmBudget::needed() const {
  std::int64_t sum = 0;
  for (const Item* part : parts()) sum += part->needed();
  return sum;
}

std::optional<bool> JvmBudget::fits() const {
  return container_bytes ? std::optional{needed() <= *container_bytes} : std::nullopt;
}

bool is_jvm(const Profile& profile) { return setting(profile, "version").has_value(); }

std::optional<JvmBudget> jvm_budget(const Profile& profile) {
  const std::optional<std::int64_t> version = setting(profile, "version");
  if (!version) return std::nullopt;
  const std::optional<std::int64_t> max_heap = setting(profile, "MaxHeapSize");
  const std::optional<std::int64_t> max_direct = setting(profile, "MaxDirectMemorySize");
  JvmBudget budget{
      .release = std::string{profile.fact("jvm.release").value_or("")},
      .version = *version,
      .collector = std::string{profile.fact("jvm.collector").value_or("")},
      .stack_bytes = setting(profile, "ThreadStackSize").value_or(0) * 1024,
      .heap = item_of(profile, record::Category::heap, "-Xmx", max_heap),
      .direct =
          item_of(profile, record::Category::direct, "-XX:MaxDirectMemorySize", max_direct ? max_direct : max_heap),
      .metaspace =
          item_of(profile, record::Category::metaspace, "-XX:MaxMetaspaceSize", setting(profile, "MaxMetaspaceSize")),
      .thread = item_of(profile, record::Category::thread, "-Xss",
                        profile.category(record::Category::thread).usage.reserved_bytes),
      .code = item_of(profile, record::Category::code, "-XX:ReservedCodeCacheSize",
                      setting(profile, "ReservedCodeCacheSize")),
      .class_space = {"class_space", 0, "-XX:CompressedClassSpaceSize", setting(profile, "CompressedClassSpaceSize")},
      .other = {"other"},
      .container_bytes = memory_limit_of(profile)};
  for (const record::Region& region : profile.regions) {
    if ((region.flags & record::Region::kClassSpace) != 0) {
      budget.class_space.bytes += static_cast<std::int64_t>(region.committed);
    }
    if (profile.find(region.site)->source == record::Source::thread_stack) ++budget.threads;
  }
  budget.other.bytes =
      profile.total.bytes() + profile.category(record::Category::tracker).usage.bytes() - budget.held();
  return budget;
}

}  // namespace nmt::analysis
