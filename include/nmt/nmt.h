/* Tags memory from code. There is nothing to link: without libnmt.so preloaded, every call does nothing.
 *
 *   nmt_category outer = nmt_set_category(nmt_category_named("cache"));
 *   entry = malloc(size);
 *   nmt_set_category(outer);
 *
 * In C++:
 *
 *   nmt::CategoryScope scope{"cache"};
 */
#ifndef NMT_NMT_H
#define NMT_NMT_H

#ifndef __PIC__
#include <dlfcn.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef unsigned nmt_category;
#define NMT_NO_CATEGORY 0u

#ifndef NMT_IMPLEMENTATION

typedef nmt_category (*nmt_lookup_function)(const char* name);
typedef nmt_category (*nmt_set_function)(nmt_category category);

#ifdef __PIC__

__attribute__((weak, visibility("default"))) nmt_category nmt_library_category(const char* name);
__attribute__((weak, visibility("default"))) nmt_category nmt_library_set_category(nmt_category category);
#define NMT_DEFINE_FINDER(type, name) \
  static __inline__ type name##_found(void) { return name; }

#else

/* In code that is not position-independent the linker makes a weak symbol null for good, so the loader is asked. */
#define NMT_DEFINE_FINDER(type, name)                                      \
  static __inline__ type name##_found(void) {                              \
    static void* known; /* its own address, once the loader has said no */ \
    void* found = __atomic_load_n(&known, __ATOMIC_RELAXED);               \
    if (!found) {                                                          \
      found = dlsym((void*)0, #name);                                      \
      if (!found && dlerror()) found = (void*)&known;                      \
      __atomic_store_n(&known, found, __ATOMIC_RELAXED);                   \
    }                                                                      \
    return __extension__(type)(found != (void*)&known ? found : (void*)0); \
  }

#endif

NMT_DEFINE_FINDER(nmt_lookup_function, nmt_library_category)
NMT_DEFINE_FINDER(nmt_set_function, nmt_library_set_category)
#undef NMT_DEFINE_FINDER

/* Whether this process is tracked. */
static __inline__ int nmt_is_active(void) { return nmt_library_category_found() ? 1 : 0; }

/* A built-in category, or one of your own, which is made at first use. A name has 1 to 31 letters, digits, dots,
 * hyphens or underscores. NMT_NO_CATEGORY for any other name, and past 64 categories. */
static __inline__ nmt_category nmt_category_named(const char* name) {
  return nmt_is_active() ? nmt_library_category_found()(name) : NMT_NO_CATEGORY;
}

/* From now on, what this thread allocates and maps counts as `category`. Returns the one before, to set again later. */
static __inline__ nmt_category nmt_set_category(nmt_category category) {
  return nmt_is_active() ? nmt_library_set_category_found()(category) : NMT_NO_CATEGORY;
}

#endif

#ifdef __cplusplus
}

#ifndef NMT_IMPLEMENTATION
namespace nmt {

/* Sets this thread's category until the end of the scope. Scopes nest. */
class CategoryScope {
 public:
  explicit CategoryScope(nmt_category category) : outer_(nmt_set_category(category)) {}
  explicit CategoryScope(const char* name) : CategoryScope(nmt_category_named(name)) {}
  ~CategoryScope() { nmt_set_category(outer_); }
  CategoryScope(const CategoryScope&) = delete;
  CategoryScope& operator=(const CategoryScope&) = delete;

 private:
  nmt_category outer_;
};

} /* namespace nmt */
#endif
#endif

#endif
