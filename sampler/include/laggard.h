/* Marks a program's phases for Laggard. There is no library to link (only -ldl, before glibc 2.34),
 * and the file may be copied into a project. Without `laggard run` the calls do nothing.
 *
 *     laggard_begin("solve");
 *     for (step = 0; step < steps; ++step) {
 *       laggard_step();
 *       ...
 *     }
 *     laggard_end("solve");
 */
#ifndef LAGGARD_H
#define LAGGARD_H

#include <dlfcn.h>
#include <stddef.h>
#include <string.h>

/* Not for programs. A weak symbol would do, but linkers drop those from non-PIE programs. */
static __inline__ int laggard_find_(const char* symbol, void** cache, void* function) {
  void* address = __atomic_load_n(cache, __ATOMIC_RELAXED);
  if (__builtin_expect(address == cache, 1)) {
    return 0;
  }
  if (address == NULL) {
    address = dlsym(NULL, symbol); /* RTLD_DEFAULT, which strict C does not declare */
    __atomic_store_n(cache, address == NULL ? cache : address, __ATOMIC_RELAXED);
    if (address == NULL) {
      dlerror();
      return 0;
    }
  }
  memcpy(function, &address, sizeof address);
  return 1;
}

/* Begins a region of this rank. Regions nest, and the first 63 bytes of the name count. */
static __inline__ void laggard_begin(const char* name) {
  static void* cache;
  void (*begin)(const char*, size_t) = NULL;
  if (laggard_find_("laggard_sampler_begin", &cache, &begin)) {
    begin(name, name == NULL ? 0 : strlen(name));
  }
}

/* Ends the innermost region, which must have this name. */
static __inline__ void laggard_end(const char* name) {
  static void* cache;
  void (*end)(const char*, size_t) = NULL;
  if (laggard_find_("laggard_sampler_end", &cache, &end)) {
    end(name, name == NULL ? 0 : strlen(name));
  }
}

/* Begins a time step. It lasts until the next one, or the end of the region around it. */
static __inline__ void laggard_step(void) {
  static void* cache;
  void (*step)(void) = NULL;
  if (laggard_find_("laggard_sampler_step", &cache, &step)) {
    step();
  }
}

/* The job's load balance over the last few seconds, up to 1; or -1 while it is not known. Ranks may
 * get different answers at the same step, so let one of them decide for all. */
static __inline__ double laggard_load_balance(void) {
  static void* cache;
  double (*load_balance)(void) = NULL;
  return laggard_find_("laggard_sampler_load_balance", &cache, &load_balance) ? load_balance() : -1;
}

#endif
