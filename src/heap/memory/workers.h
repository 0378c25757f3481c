#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace nmt::heap {

// The collector's threads. Phases give them only tasks whose result does not depend on who runs which, or when.
class Workers {
 public:
  using Task = std::function<void(std::size_t)>;

  // The caller counts as one. The others start when they are first needed.
  explicit Workers(std::size_t count) : count_(count) {}
  ~Workers();

  std::size_t count() const { return count_; }

  // Calls `task` with each number below `tasks`, and returns when all are done.
  void run(std::size_t tasks, const Task& task);

 private:
  void serve();
  void take_tasks(const Task& task) noexcept;

  std::size_t count_;
  std::vector<std::thread> threads_;
  std::mutex mutex_;
  std::condition_variable posted_;
  const Task* task_ = nullptr;  // null once no further thread may join
  std::size_t tasks_ = 0;
  std::size_t round_ = 0;
  bool stopping_ = false;
  std::exception_ptr failure_;
  std::atomic<std::size_t> next_ = 0;
  std::atomic<std::size_t> helping_ = 0;
};

}  // namespace nmt::heap
