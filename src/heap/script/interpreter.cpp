#include "heap/script/interpreter.h"

#include <algorithm>

#include "heap/input_error.h"
#include "heap/script/array_batch.h"

namespace nmt::heap {
namespace {

constexpr std::size_t kMostSamples = 512;

}  // namespace

void Interpreter::declare() {
  for (const auto [kind, slots] : script_.pools) {
    pools_.emplace_back(vm_, through_handles_ && kind == PoolKind::statics ? PoolKind::jni : kind, slots);
  }
  for (const ClassDeclaration& klass : script_.classes)
    classes_.push_back(&vm_.classes().define(klass.name, klass.fields));
}

inline std::uint64_t Interpreter::draw(Amount amount) {
  if (amount.least == amount.most) return amount.least;
  random_ = random_ * 6364136223846793005U + 1442695040888963407U;
  // Dividing in 32 bits is faster, and the draw has only 31.
  const std::uint64_t choices = std::min<std::uint64_t>(amount.most - amount.least + 1, UINT32_MAX);
  return amount.least + static_cast<std::uint32_t>(random_ >> 33) % static_cast<std::uint32_t>(choices);
}

void Interpreter::run() {
  declare();
  const Statement* const first = script_.statements.data();
  const Statement* const last = first + script_.statements.size();
  ArrayBatch arrays{vm_};
  std::vector<std::uint64_t> rounds_left(script_.statements.size());
  take_sample();
  for (const Statement* statement = first; statement != last; ++statement) {
    current_ = statement;
    if (statement->verb == Verb::bytes) [[likely]] {
      Object* const array = arrays.make(draw(statement->amount));
      if (const auto into = statement->into) {
        Pool& pool = pools_[*into];
        if (pool.may_allocate()) arrays.finish();
        pool.add(array);
      }
    } else if (statement->verb == Verb::end) {
      if (--rounds_left[statement->partner] != 0) statement = first + statement->partner;
      continue;
    } else if (statement->verb == Verb::repeat) {
      rounds_left[statement - first] = statement->amount.least;
      continue;
    } else {
      arrays.finish();
      step(*statement);
    }
    if ((++vm_.steps & (sample_interval_ - 1)) == 0) take_sample();
  }
  arrays.finish();
}

void Interpreter::step(const Statement& statement) {
  const std::uint64_t amount = draw(statement.amount);
  switch (statement.verb) {
    case Verb::link: return link(pools_[statement.pool], pools_[statement.into.value()]);
    case Verb::reflect: return vm_.reflection().invoke(amount);
    case Verb::unsafe: return vm_.unsafe().allocate(amount);
    case Verb::free: return vm_.unsafe().free_oldest(amount);
    case Verb::thread: return vm_.threads().start();
    case Verb::join: return vm_.threads().join_oldest(amount);
    case Verb::recurse: return recurse(amount, statement.holding);
    case Verb::clear: return pools_[statement.pool].clear();
    case Verb::drop: return pools_[statement.into.value()].drop_oldest(amount);
    case Verb::gc: return vm_.system_gc("The program called System.gc().");
    case Verb::sleep: return vm_.sleep(std::chrono::milliseconds{amount});
    default: break;
  }
  Object* const object = make(statement, amount);
  if (statement.into) pools_[*statement.into].add(object);
}

Object* Interpreter::make(const Statement& statement, std::uint64_t amount) {
  ClassLoaders& loaders = vm_.classes();
  switch (statement.verb) {
    case Verb::array: return vm_.make(*loaders.known().objects, amount);
    case Verb::chain: return make_chain(*classes_[statement.klass], amount);
    case Verb::tree: return make_tree(*classes_[statement.klass], amount);
    case Verb::direct: return vm_.buffers().make(amount);
    case Verb::loader: return loaders.make_loader(amount);
    case Verb::instance: return vm_.make(loaders.klass_of_mirror(newest_class_in(pools_[statement.pool])));
    case Verb::mirror: return newest_class_in(pools_[statement.pool]);
    case Verb::intern: return vm_.strings().intern(amount);
    case Verb::intern_next: return vm_.strings().intern(next_string_++);
    case Verb::literal: return vm_.strings().literal(amount);
    default: return vm_.make(*classes_[statement.klass]);
  }
}

Object* Interpreter::make_chain(const Klass& klass, std::uint64_t length) {
  Local head{vm_.roots().frames, nullptr};
  for (; length != 0; --length) {
    Object* const node = vm_.make(klass);
    vm_.store(node, 0, head.get());
    head.set(node);
  }
  return head.get();
}

Object* Interpreter::make_tree(const Klass& klass, std::uint64_t depth) {
  if (depth == 0) return nullptr;
  const Local node{vm_.roots().frames, vm_.make(klass)};
  for (std::size_t index = 0, count = depth > 1 ? vm_.model().slot_count(node.get()) : 0; index < count; ++index) {
    Object* const child = make_tree(klass, depth - 1);
    vm_.store(node.get(), index, child);
  }
  return node.get();
}

Object* Interpreter::newest_class_in(const Pool& pool) {
  Object* const mirror = vm_.classes().newest_class_of(pool.newest());
  if (mirror == nullptr) throw InputError("the newest entry of the pool is not a loader with classes");
  return mirror;
}

void Interpreter::link(const Pool& holders, const Pool& targets) {
  const auto any_of = [this](const Pool& pool) {
    return pool.size() == 0 ? nullptr : pool.at(draw({0, pool.size() - 1}));
  };
  Object* const holder = any_of(holders);
  Object* const target = any_of(targets);
  if (holder == nullptr) return;
  // The runtime's own objects, such as strings and loaders, are not the script's to rewire.
  const Klass& klass = vm_.model().klass_of(holder);
  if (&klass != vm_.classes().known().objects && !std::ranges::contains(classes_, &klass)) return;
  if (const std::size_t count = vm_.model().slot_count(holder); count != 0)
    vm_.store(holder, draw({0, count - 1}), target);
}

void Interpreter::recurse(std::uint64_t depth, const std::optional<Amount>& holding) {
  FrameStack& frames = vm_.roots().frames;
  Object** const caller = frames.top();
  for (; depth != 0; --depth) {
    for (Object*& local : frames.push_frame(holding ? 1 : 0))
      local = vm_.make(*vm_.classes().known().bytes, draw(holding.value()));
  }
  frames.pop_to(caller);
}

// The length of a run is not known in advance, so samples thin out as it goes.
void Interpreter::take_sample() {
  samples_.push_back({vm_.steps, vm_.occupancy()});
  if (samples_.size() < kMostSamples) return;
  sample_interval_ *= 2;
  std::erase_if(samples_, [this](const Sample& sample) { return sample.step % sample_interval_ != 0; });
}

}  // namespace nmt::heap
