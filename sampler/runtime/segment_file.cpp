#include "sampler/runtime/segment_file.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <boost/interprocess/mapped_region.hpp>
#include <boost/interprocess/shared_memory_object.hpp>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <system_error>

#include "sampler/runtime/warning.hpp"
#include "sampler/segment/environment.hpp"

namespace laggard::runtime {
namespace {

namespace ipc = boost::interprocess;
using segment::Segment;

// The program may clear its environment later. These are never freed, as exit handlers use them.
const std::string* segment_name = nullptr;
const std::string* output_folder = nullptr;

segment::Instant instant_now() {
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  return {read_cycles(), now.count()};
}

std::size_t offset_in(const Segment& segment, const void* part) {
  return static_cast<const char*>(part) - reinterpret_cast<const char*>(&segment);
}

void reserve(const ipc::shared_memory_object& object, std::size_t offset, std::size_t bytes) {
  int error = EINTR;
  while (error == EINTR) {
    error = posix_fallocate(object.get_mapping_handle().handle, static_cast<off_t>(offset),
                            static_cast<off_t>(bytes));
  }
  if (error != 0) {
    throw std::system_error(error, std::generic_category());
  }
}

Segment* map_new_segment() {
  // Growing a file past the limit would end the process with SIGXFSZ.
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < sizeof(Segment)) {
    throw std::system_error(EFBIG, std::generic_category());
  }
  ipc::shared_memory_object object(ipc::create_only, segment_name->c_str(), ipc::read_write,
                                   ipc::permissions(0600));
  const int descriptor = object.get_mapping_handle().handle;
  if (ftruncate(descriptor, sizeof(Segment)) != 0) {
    throw std::system_error(errno, std::generic_category());
  }
  static const auto* const region = new ipc::mapped_region(object, ipc::read_write);
  auto* const segment = static_cast<Segment*>(region->get_address());
  reserve(object, 0, offset_in(*segment, &segment->stacks.threads));

  segment::Header& header = segment->header;
  header.created = instant_now();
  header.site_count = header.channel_count = header.communicator_count = 1;
  header.partner_count = header.region_count = 1;
  segment->channels[0].latest = segment::kUnknownOperation;
  segment->channels[0].due = segment::kForever;
  segment::publish(header.magic, segment::kMagic);
  futimens(descriptor, nullptr);  // This wakes the agent.
  return segment;
}

}  // namespace

Segment* create_segment() {
  const char* const output = std::getenv(environment::kOutput);
  output_folder = output == nullptr ? nullptr : new std::string(output);
  segment_name = new std::string(segment::name_prefix(std::getenv(environment::kRun)) +
                                 std::to_string(getpid()));
  try {
    return map_new_segment();
  } catch (const std::exception& error) {
    remove_segment();
    warn_once(std::string("cannot create shared memory in /dev/shm (") + error.what() +
              "), so ranks on this node run without being measured");
    return nullptr;
  }
}

bool reserve_slot(segment::ThreadSlot& slot) {
  // The segment has no name any more. Where the kernel finds no memory it fails, with no signal.
  const int zeros = open("/dev/zero", O_RDONLY | O_CLOEXEC);
  if (zeros < 0) {
    return false;
  }
  std::size_t done = 0;
  for (ssize_t bytes = 1; bytes > 0 && done < sizeof slot;) {
    bytes = read(zeros, reinterpret_cast<char*>(&slot) + done, sizeof slot - done);
    done += std::max<ssize_t>(bytes, 0);
  }
  close(zeros);
  return done == sizeof slot;
}

void remove_segment() {
  ipc::shared_memory_object::remove(segment_name->c_str());
}

void save_totals(Segment& segment) {
  if (output_folder == nullptr) {
    return;
  }
  segment::Header& header = segment.header;
  header.saved = instant_now();
  gethostname(header.host.data(), header.host.size() - 1);
  std::string contents;
  const auto add = [&](const void* begin, const void* end) {
    const std::size_t offset = offset_in(segment, begin);
    const segment::SavedPart part{offset, offset_in(segment, end) - offset};
    contents.append(reinterpret_cast<const char*>(&part), sizeof part);
    contents.append(static_cast<const char*>(begin), part.bytes);
  };
  add(&header, segment.sites.data() + header.site_count);
  add(&segment.partners, segment.partners.data() + header.partner_count);
  add(&segment.regions, segment.regions.data() + header.region_count);
  const auto& modules = segment.stacks.rank.modules;
  add(&modules,
      modules.entries.data() + std::min<std::size_t>(modules.count, modules.entries.size()));
  for (std::uint32_t index = 0; index < header.thread_count; ++index) {
    const segment::ThreadSlot& thread = segment.threads[index];
    add(&thread, &thread.operations);
    add(&thread.message_sizes, thread.sites.data() + header.site_count);
  }
  add(&header, &header);

  const std::string path =
      *output_folder + "/rank-" + std::to_string(header.rank) + segment::kSavedTotalsExtension;
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (file < 0 || write(file, contents.data(), contents.size()) != std::ssize(contents)) {
    warn_once("cannot save totals in " + *output_folder + ": " + std::strerror(errno));
  }
  if (file >= 0) {
    close(file);
  }
}

}  // namespace laggard::runtime
