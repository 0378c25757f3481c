#pragma once

#include "heap/script/pool.h"

namespace nmt::heap {

class Interpreter {
 public:
  Interpreter(Vm& vm, const Script& script, bool through_handles)
      : vm_(vm), script_(script), through_handles_(through_handles) {}

  // Throws VmError, or InputError for a statement that finds nothing to work on.
  void run();

  // Of the statement that ran last.
  std::size_t line() const { return current_ != nullptr ? current_->line : 0; }
  std::vector<Sample> take_samples() { return std::move(samples_); }

 private:
  void declare();
  void step(const Statement& statement);
  Object* make(const Statement& statement, std::uint64_t amount);
  Object* make_chain(const Klass& klass, std::uint64_t length);
  Object* make_tree(const Klass& klass, std::uint64_t depth);
  Object* newest_class_in(const Pool& pool);
  void link(const Pool& holders, const Pool& targets);
  void recurse(std::uint64_t depth, const std::optional<Amount>& holding);
  std::uint64_t draw(Amount amount);
  void take_sample();

  Vm& vm_;
  const Script& script_;
  bool through_handles_;
  std::vector<Pool> pools_;
  std::vector<const Klass*> classes_;
  const Statement* current_ = nullptr;
  std::uint64_t random_ = 1;
  std::uint64_t next_string_ = 0;
  std::vector<Sample> samples_;
  std::uint64_t sample_interval_ = 1;
};

}  // namespace nmt::heap
