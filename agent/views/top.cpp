#include "exporters/top/top.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "agent/views/output.hpp"
#include "agent/views/views.hpp"
#include "exporters/store/store.hpp"

namespace laggard {
namespace {

constexpr std::uint32_t kShardsPerFrame = 16;

volatile std::sig_atomic_t is_interrupted = 0;

// Takes over the terminal, and hands it back as it was.
class FullScreen {
 public:
  FullScreen() : has_keyboard_(::tcgetattr(STDIN_FILENO, &saved_) == 0) {
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
      std::signal(signal, [](int) { is_interrupted = 1; });
    }
    if (has_keyboard_) {
      termios unbuffered = saved_;
      unbuffered.c_lflag &= ~(ICANON | ECHO);
      unbuffered.c_cc[VSUSP] = _POSIX_VDISABLE;
      ::tcsetattr(STDIN_FILENO, TCSANOW, &unbuffered);
    }
    std::fputs("\x1b[?1049h\x1b[?25l\x1b[?7l", stdout);  // second screen, no cursor, no wrapping
  }
  FullScreen(const FullScreen&) = delete;
  FullScreen& operator=(const FullScreen&) = delete;
  ~FullScreen() {
    std::fputs("\x1b[?7h\x1b[?25h\x1b[?1049l", stdout);
    std::fflush(stdout);
    if (has_keyboard_) {
      ::tcsetattr(STDIN_FILENO, TCSANOW, &saved_);
    }
  }

  // Overwrites the last frame, since clearing it first would flicker.
  static void draw(const std::string& frame) {
    print("\x1b[H" + boost::replace_all_copy(frame, "\n", "\x1b[K\n") + "\x1b[Jq quits");
  }

  /// False if the user quit meanwhile.
  bool pause(double seconds) {
    pollfd keyboard{.fd = has_keyboard_ ? STDIN_FILENO : -1, .events = POLLIN, .revents = 0};
    char key = 0;
    if (is_interrupted == 0 &&
        ::poll(&keyboard, 1, static_cast<int>(std::clamp(seconds, 0.1, 3600.0) * 1000)) > 0) {
      has_keyboard_ = ::read(STDIN_FILENO, &key, 1) == 1;
    }
    return key != 'q' && is_interrupted == 0;
  }

 private:
  termios saved_{};
  bool has_keyboard_;
};

Screen measure_terminal() {
  Screen screen;
  winsize size{};
  if (::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 && size.ws_row > 1) {
    screen = {.width = size.ws_col - 1U,
              .height = size.ws_row - 1U,
              .has_colour = std::getenv("NO_COLOR") == nullptr};
  }
  return screen;
}

std::string frame_of(TopView& view, const std::filesystem::path& folder, const Profile& profile,
                     const Screen& screen) {
  Analysis analysis = analyse(profile);
  // A live profile has only the stacks of ranks that stand still. The shards have all.
  if (analysis.stacks.empty() && analysis.ranks.empty() && analysis.job.nodes <= kShardsPerFrame) {
    analysis.stacks = analyse(load_result(folder)).stacks;
  }
  const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
  return view.frame(analysis, now.count() - to_seconds(profile.totals().end_ns()), screen);
}

void follow_job(TopView& view, const TopOptions& options) {
  FullScreen terminal;
  do {
    if (!has_result(options.folder)) {
      FullScreen::draw("Waiting for the job's first figures.\n");
      continue;
    }
    const Profile profile = load_live(options.folder);
    if (profile.job().state() != Job::RUNNING) {
      return;
    }
    FullScreen::draw(frame_of(view, options.folder, profile, measure_terminal()));
  } while (terminal.pause(options.refresh_seconds));
}

}  // namespace

int run_top(const TopOptions& options) {
  TopView view;
  if (!options.once && ::isatty(STDOUT_FILENO) != 0 &&
      std::filesystem::is_directory(options.folder)) {
    follow_job(view, options);
  }
  // The last frame stays in the terminal's history.
  Screen screen = measure_terminal();
  screen.height.reset();
  print(frame_of(view, options.folder, load_live(options.folder), screen));
  return 0;
}

}  // namespace laggard
