// Atomic access to plain fields. The record is plain data, so that it can be copied, but threads and processes share
// it.
#pragma once

#include <atomic>
#include <type_traits>

namespace nmt::shared {

template <class T>
[[gnu::always_inline]] inline T load(const T& field, int order = __ATOMIC_ACQUIRE) noexcept {
  std::remove_cv_t<T> value;
  __atomic_load(&field, &value, order);
  return value;
}

template <class T>
[[gnu::always_inline]] inline void store(T& field, std::type_identity_t<T> value,
                                         int order = __ATOMIC_RELEASE) noexcept {
  __atomic_store(&field, &value, order);
}

// On failure, `expected` becomes what the field holds.
template <class T>
inline bool replace(T& field, T& expected, std::type_identity_t<T> value) noexcept {
  return __atomic_compare_exchange(&field, &expected, &value, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
}

template <class T>
inline T exchange(T& field, std::type_identity_t<T> value) noexcept {
  T before;
  __atomic_exchange(&field, &value, &before, __ATOMIC_ACQ_REL);
  return before;
}

// Returns the value before.
template <class T>
inline T add(T& field, std::type_identity_t<T> amount) noexcept {
  return __atomic_fetch_add(&field, amount, __ATOMIC_ACQ_REL);
}

// Keeps the compiler from moving stores across this point, for a kill or a signal can land on it.
[[gnu::always_inline]] inline void keep_order() noexcept { std::atomic_signal_fence(std::memory_order_seq_cst); }

}  // namespace nmt::shared
