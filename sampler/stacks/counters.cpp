#include "sampler/stacks/counters.hpp"

#include <fcntl.h>
#include <link.h>
#include <papi.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "sampler/stacks/find_symbol.hpp"
#include "sampler/stacks/handler/state.hpp"

namespace laggard::stacks {
namespace {

struct PapiEntries {
  decltype(&PAPI_library_init) library_init;
  decltype(&PAPI_thread_init) thread_init;
  decltype(&PAPI_unregister_thread) unregister_thread;
  decltype(&PAPI_event_name_to_code) event_name_to_code;
  decltype(&PAPI_create_eventset) create_set;
  decltype(&PAPI_cleanup_eventset) empty_set;
  decltype(&PAPI_destroy_eventset) destroy_set;
  decltype(&PAPI_add_event) add_event;
  decltype(&PAPI_remove_event) remove_event;
  decltype(&PAPI_start) start;
  decltype(&PAPI_stop) stop;
  decltype(&PAPI_read) read;
};

PapiEntries papi{};
pthread_mutex_t papi_mutex = PTHREAD_MUTEX_INITIALIZER;
std::array<int, kCounterSlots> event_codes{};
std::uint64_t newest_event_id = 0;
/// Starting events takes far longer than starting a thread, and some programs never stop doing so.
std::atomic<int> thread_starts_left = 2 * kMaxThreads;

/// Copies a library into an anonymous file, under a soname that nothing will ask for.
int copy_under_other_name(const char* path, const char* soname) {
  const int original = open(path, O_RDONLY | O_CLOEXEC);
  const int copy = memfd_create("laggard-papi", MFD_CLOEXEC);
  const off_t size = lseek(original, 0, SEEK_END);
  // Writing past the limit on file sizes would raise a signal that kills.
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  off_t offset = 0;
  void* bytes = MAP_FAILED;
  if (size > 0 && static_cast<rlim_t>(size) <= limit.rlim_cur &&
      sendfile(copy, original, &offset, size) == size) {
    bytes = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, copy, 0);
  }
  close(original);
  if (bytes == MAP_FAILED) {
    close(copy);
    return -1;
  }
  if (void* name = memmem(bytes, size, soname, std::strlen(soname) + 1)) {
    *static_cast<char*>(name) = '_';
  }
  munmap(bytes, size);
  return copy;
}

/// PAPI runs one event set a thread, so a program that loaded it later and got our instance would
/// fail to start its own. The copy's descriptor stays open, as debuggers look it up by name.
void* load_private_papi() {
  std::array<char, 64> name{};
  std::snprintf(name.data(), name.size(), "libpapi.so.%d.%d", PAPI_VERSION_MAJOR(PAPI_VERSION),
                PAPI_VERSION_MINOR(PAPI_VERSION));
  void* shared = dlopen(name.data(), RTLD_LAZY | RTLD_LOCAL);
  if (shared == nullptr) {
    return nullptr;
  }
  link_map* loaded = nullptr;
  dlinfo(shared, RTLD_DI_LINKMAP, &loaded);
  void* library = nullptr;
  if (const int copy = copy_under_other_name(loaded->l_name, name.data()); copy >= 0) {
    std::snprintf(name.data(), name.size(), "/proc/%d/fd/./%d", process.pid, copy);
    library = dlopen(name.data(), RTLD_NOW | RTLD_LOCAL);
  }
  dlclose(shared);
  return library;
}

bool load_papi() {
  void* library = load_private_papi();
  return library != nullptr && find_symbol(library, "PAPI_library_init", papi.library_init) &&
         find_symbol(library, "PAPI_thread_init", papi.thread_init) &&
         find_symbol(library, "PAPI_unregister_thread", papi.unregister_thread) &&
         find_symbol(library, "PAPI_event_name_to_code", papi.event_name_to_code) &&
         find_symbol(library, "PAPI_create_eventset", papi.create_set) &&
         find_symbol(library, "PAPI_cleanup_eventset", papi.empty_set) &&
         find_symbol(library, "PAPI_destroy_eventset", papi.destroy_set) &&
         find_symbol(library, "PAPI_add_event", papi.add_event) &&
         find_symbol(library, "PAPI_remove_event", papi.remove_event) &&
         find_symbol(library, "PAPI_start", papi.start) &&
         find_symbol(library, "PAPI_stop", papi.stop) &&
         find_symbol(library, "PAPI_read", papi.read) &&
         papi.library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT &&
         papi.thread_init(pthread_self) == PAPI_OK;
}

void discard_set(int event_set) {
  std::array<long long, kCounterSlots> values{};
  papi.stop(event_set, values.data());
  papi.empty_set(event_set);
  papi.destroy_set(&event_set);
}

/// An event that is listed, or even added, may still be unable to count.
bool can_run(int event_set, int code) {
  if (papi.add_event(event_set, code) != PAPI_OK) {
    return false;
  }
  std::array<long long, kCounterSlots> values{};
  if (papi.start(event_set) == PAPI_OK && papi.stop(event_set, values.data()) == PAPI_OK) {
    return true;
  }
  papi.remove_event(event_set, code);
  return false;
}

/// Returns a bit for each of the named events that can run together.
std::uint32_t probe_events(const char* names) {
  int event_set = PAPI_NULL;
  if (papi.create_set(&event_set) != PAPI_OK) {
    return 0;
  }
  std::uint32_t running = 0;
  for (std::size_t slot = 0; slot < kCounterSlots && *names != '\0'; ++slot) {
    const std::size_t length = std::strcspn(names, ",");
    std::array<char, PAPI_HUGE_STR_LEN> name{};
    std::memcpy(name.data(), names, std::min(length, name.size() - 1));
    names += length + (names[length] == ',' ? 1 : 0);
    if (papi.event_name_to_code(name.data(), &event_codes[slot]) == PAPI_OK &&
        can_run(event_set, event_codes[slot])) {
      running |= 1U << slot;
    }
  }
  discard_set(event_set);
  return running;
}

int lowest_free_descriptor() {
  const int descriptor = open("/", O_PATH | O_CLOEXEC);
  close(descriptor);
  return descriptor;
}

/// PAPI does not say which descriptors it opened, but the kernel hands out the lowest free ones,
/// and numbers its events in order.
void find_descriptors(int first, CounterSet& counters) {
  const std::uint64_t known_until = newest_event_id;
  constexpr int kAllowanceForOtherThreads = 8;
  const int end = lowest_free_descriptor() + kAllowanceForOtherThreads;
  for (int number = std::max(first - kAllowanceForOtherThreads, 0);
       number < end && counters.descriptor_count < counters.descriptors.size(); ++number) {
    if (const std::uint64_t id = perf_event_id(number); id > known_until) {
      counters.descriptors[counters.descriptor_count++] = {number, id};
      newest_event_id = std::max(newest_event_id, id);
    }
  }
}

bool start_events(std::uint32_t wanted, CounterSet& counters) {
  const int first_descriptor = lowest_free_descriptor();
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  counters.event_set = PAPI_NULL;
  if (static_cast<rlim_t>(first_descriptor) > limit.rlim_cur / 2 ||
      papi.create_set(&counters.event_set) != PAPI_OK) {
    return false;
  }
  bool has_all = true;
  for (std::uint8_t slot = 0; slot < kCounterSlots; ++slot) {
    if (((wanted >> slot) & 1U) != 0) {
      has_all = has_all && papi.add_event(counters.event_set, event_codes[slot]) == PAPI_OK;
      counters.slots[counters.event_count++] = slot;
    }
  }
  if (has_all && papi.start(counters.event_set) == PAPI_OK) {
    find_descriptors(first_descriptor, counters);
  }
  // Other components than perf_event may lock or allocate when they are read.
  if (counters.descriptor_count == 0) {
    discard_set(counters.event_set);
    return false;
  }
  counters.read = papi.read;
  return true;
}

}  // namespace

void start_first_counters(const char* comma_separated_names, CounterSet& counters) {
  if (dlsym(RTLD_DEFAULT, "PAPI_library_init") != nullptr) {
    report(Trouble::program_uses_papi);
    return;
  }
  if (!load_papi()) {
    report(Trouble::no_papi);
    return;
  }
  const std::uint32_t running = probe_events(comma_separated_names);
  if (running != 0 && start_events(running, counters)) {
    process.area->rank.running_counters.store(running, std::memory_order_relaxed);
  }
}

void start_counters(CounterSet& counters) {
  const std::uint32_t running = process.area->rank.running_counters.load(std::memory_order_relaxed);
  if (running == 0 || papi.read == nullptr ||
      thread_starts_left.fetch_sub(1, std::memory_order_relaxed) <= 0) {
    return;
  }
  pthread_mutex_lock(&papi_mutex);
  if (!start_events(running, counters)) {
    papi.unregister_thread();
  }
  pthread_mutex_unlock(&papi_mutex);
}

void stop_counters(CounterSet& counters) {
  if (counters.read == nullptr) {
    return;
  }
  pthread_mutex_lock(&papi_mutex);
  if (counters.owns_its_descriptors()) {
    discard_set(counters.event_set);
    papi.unregister_thread();
  }
  pthread_mutex_unlock(&papi_mutex);
}

}  // namespace laggard::stacks
