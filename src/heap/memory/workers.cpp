#include "heap/memory/workers.h"

#include <utility>

namespace nmt::heap {

Workers::~Workers() {
  {
    const std::lock_guard lock{mutex_};
    stopping_ = true;
  }
  posted_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Workers::run(std::size_t tasks, const Task& task) {
  if (count_ == 1 || tasks <= 1) {
    for (std::size_t index = 0; index < tasks; ++index) task(index);
    return;
  }
  while (threads_.size() + 1 < std::min(count_, tasks)) threads_.emplace_back([this] { serve(); });
  {
    const std::lock_guard lock{mutex_};
    task_ = &task;
    tasks_ = tasks;
    next_ = 0;
    ++round_;
  }
  posted_.notify_all();
  take_tasks(task);
  {
    const std::lock_guard lock{mutex_};
    task_ = nullptr;
  }
  // Only threads that hold a task are waited for, and a task is shorter than a sleep and a wake-up.
  while (helping_ != 0) std::this_thread::yield();
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void Workers::serve() {
  std::unique_lock lock{mutex_};
  for (std::size_t served = 0;;) {
    posted_.wait(lock, [&] { return stopping_ || (task_ != nullptr && round_ != served); });
    if (stopping_) return;
    served = round_;
    const Task& task = *task_;
    ++helping_;
    lock.unlock();
    take_tasks(task);
    --helping_;
    lock.lock();
  }
}

void Workers::take_tasks(const Task& task) noexcept {
  try {
    for (std::size_t index = next_++; index < tasks_; index = next_++) task(index);
  } catch (...) {
    const std::lock_guard lock{mutex_};
    failure_ = std::current_exception();
  }
}

}  // namespace nmt::heap
