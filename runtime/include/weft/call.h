/* What a rewritten source file needs. It is C11 and includes nothing, so it cannot disturb feature-test macros. */
#ifndef WEFT_CALL_H
#define WEFT_CALL_H

#ifdef __cplusplus
#define WEFT_EXTERN_C extern "C"
#else
#define WEFT_EXTERN_C extern
#endif

/* A call passes the variables that the loops assign, and those may have no value yet. */
#ifdef __clang__
#define WEFT_MAYBE_UNINITIALIZED "GCC diagnostic ignored \"-Wconditional-uninitialized\""
#else
#define WEFT_MAYBE_UNINITIALIZED "GCC diagnostic ignored \"-Wmaybe-uninitialized\""
#endif
#define WEFT_PRAGMA(text) _Pragma(text)
#define WEFT_BEGIN_CALL                                                                                                \
  _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wuninitialized\"")                                 \
      WEFT_PRAGMA(WEFT_MAYBE_UNINITIALIZED)
#define WEFT_END_CALL _Pragma("GCC diagnostic pop")

/* The outcomes of a call to a translated stretch. */
#define WEFT_RUN_ORIGINAL 0 /* Nothing has changed: run the original loops. */
#define WEFT_DONE 1         /* Memory holds the results. */
#define WEFT_COMPARE 2      /* WEFT_VERIFY put the results aside: run the original loops, then weft_compare(). */

/* Compares memory with the results that this thread's latest call put aside, and ends the program if they differ. */
WEFT_EXTERN_C void weft_compare(void);

/* The calls inside a scope leave their arrays on a device or on other ranks, for the next call. The program's memory
 * is made current where the code between them may use it, and on every way out. */
struct weft_scope {
  void* away;  /* The runtime's. Null while the program's memory is current. */
  double work; /* Of the calls since the arrays were last needed there. */
};

WEFT_EXTERN_C void weft_bring_back(struct weft_scope* scope);
WEFT_EXTERN_C void weft_bring_back_if_held(struct weft_scope* scope, unsigned long address, unsigned long bytes);

static __inline__ void weft_make_current(struct weft_scope* scope) {
  if (scope->away)
    weft_bring_back(scope);
}

/* The next statement may use any memory. */
static __inline__ void weft_use_anything(struct weft_scope* scope) {
  weft_make_current(scope);
  scope->work = 0;
}

static __inline__ void weft_use_bytes(struct weft_scope* scope, unsigned long address, unsigned long bytes) {
  if (scope->away)
    weft_bring_back_if_held(scope, address, bytes);
}

#ifdef __cplusplus
#define WEFT_SCOPE(name) weft_scope name __attribute__((cleanup(weft_make_current))) = {}
#define WEFT_ADDRESS(...) reinterpret_cast<unsigned long>(__builtin_addressof(__VA_ARGS__))
#else
#define WEFT_SCOPE(name) struct weft_scope name __attribute__((cleanup(weft_make_current))) = {0, 0}
#define WEFT_ADDRESS(...) ((unsigned long)&(__VA_ARGS__))
#endif

/* The next statement uses this object, which might lie inside an array. */
#define WEFT_USE(scope, ...) weft_use_bytes(&(scope), WEFT_ADDRESS(__VA_ARGS__), sizeof(__VA_ARGS__))

#ifdef __cplusplus
/* A region in a template has one call, which picks the driver of its instantiation by these tags. */
namespace weft {
template <unsigned long long> struct value {};
template <class Type, Type> struct constant {};
template <class...> struct Tag {
  static char id;
};
template <class... Types> char Tag<Types...>::id;
template <class... Types> inline unsigned long tag() { return reinterpret_cast<unsigned long>(&Tag<Types...>::id); }

/* A lambda's type has no name, so numbered<Key>(lambda) gives it the tag of another type at start-up. */
template <class Lambda> struct Lambdas {
  static unsigned long number;
  template <class Key> struct Record {
    static const unsigned long done;
  };
};
template <class Lambda> unsigned long Lambdas<Lambda>::number;
template <class Lambda>
template <class Key>
const unsigned long Lambdas<Lambda>::Record<Key>::done = (Lambdas<Lambda>::number = tag<Key>());
template <class Lambda> struct Lambdas<const Lambda> : Lambdas<Lambda> {};
template <class Lambda> struct Lambdas<Lambda&> : Lambdas<Lambda> {};
template <class Lambda> struct Lambdas<Lambda&&> : Lambdas<Lambda> {};
template <class Lambda> inline unsigned long lambda_tag() { return Lambdas<Lambda>::number; }
template <class Key, class Lambda> constexpr Lambda numbered(Lambda lambda) {
  return static_cast<void>(&Lambdas<Lambda>::template Record<Key>::done), static_cast<Lambda&&>(lambda);
}

/* The value of a declaration or `return`. The stretch stores its bytes, or `keep` does for the original expression. */
class ValueBytes {
public:
  template <class T> T keep(T value) {
    __builtin_memcpy(bytes_, __builtin_addressof(value), sizeof value);
    return value;
  }

  template <class T> operator T() const {
    union Storage {
      Storage() {}
      T value;
    } storage;
    __builtin_memcpy(static_cast<void*>(__builtin_addressof(storage.value)), bytes_, sizeof(T));
    return storage.value;
  }

private:
  alignas(16) unsigned char bytes_[64] = {};
};
} // namespace weft
#endif

#endif
