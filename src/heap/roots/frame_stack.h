#pragma once

#include <span>

#include "heap/memory/tracked.h"
#include "heap/object/object.h"

namespace nmt::heap {

// A thread's stack, of -Xss bytes. Every word of a frame is a reference or null.
class FrameStack {
 public:
  explicit FrameStack(std::size_t size);

  // An interpreted method's frame. Throws the StackOverflowError.
  std::span<Object*> push_frame(std::size_t locals);
  // For the runtime's own few references, which may use the room that frames must leave.
  Object*& push_word(Object* object) { return *top_++ = object; }

  Object** top() const { return top_; }
  void pop_to(Object** top) { top_ = top; }
  std::span<Object*> words() const { return {bottom(), top_}; }

 private:
  Object** bottom() const { return reinterpret_cast<Object**>(memory_.begin()); }

  Reservation memory_;
  Object** top_;
};

// Holds an object across an allocation, which may move it. Frames that were pushed after it go with it.
class Local {
 public:
  Local(FrameStack& stack, Object* object) : stack_(stack), word_(stack.push_word(object)) {}
  Local(const Local&) = delete;
  ~Local() { stack_.pop_to(&word_); }

  Object* get() const { return word_; }
  void set(Object* object) { word_ = object; }

 private:
  FrameStack& stack_;
  Object*& word_;
};

}  // namespace nmt::heap
