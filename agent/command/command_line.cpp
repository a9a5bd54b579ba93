// The only file that includes CLI11, which takes long to compile.
#include "agent/command/command_line.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <cstdio>

#include "agent/command/doctor.hpp"
#include "agent/command/fallback.hpp"
#include "agent/command/validation.hpp"
#include "agent/config/config_file.hpp"
#include "agent/config/counters.hpp"
#include "agent/config/plan.hpp"
#include "agent/launch/run.hpp"
#include "agent/system/installation.hpp"
#include "agent/views/views.hpp"

namespace laggard {
namespace {

constexpr int kHelpColumn = 31;

/// Shows the name of an option's value, and none of CLI11's remarks on it.
class HelpFormatter : public CLI::Formatter {
 public:
  HelpFormatter() { column_width(kHelpColumn); }

  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_expected_max() == 0 || option->get_positional()
               ? ""
               : " " + option->get_type_name();
  }

  std::string make_usage(const CLI::App* app, std::string name) const override {
    return app->get_name() == "run" ? "Usage: laggard run [OPTIONS] COMMAND [ARGUMENT...]\n"
                                    : CLI::Formatter::make_usage(app, name);
  }
};

auto in_range(double least, double most) {
  return [=](const std::string& text) { return check_range(text, least, most); };
}

/// The options of `run`, which are also the LAGGARD_* variables and the configuration's keys.
class RunOptions {
 public:
  explicit RunOptions(CLI::App& app) : app_(app) {
    app.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
    add_result_options();
    add_measuring_options();
    add_metrics_options();
    add_site_options();
  }

  /// Where the options end: at the first word that is no known option, or after "--".
  [[nodiscard]] Words::const_iterator find_end(Words::const_iterator word,
                                               Words::const_iterator end) const {
    while (word != end && word->starts_with('-')) {
      if (*word == "--") {
        return word + 1;
      }
      const CLI::Option* const option = app_.get_option_no_throw(word->substr(0, word->find('=')));
      if (option == nullptr) {
        break;
      }
      const bool takes_next =
          option->get_expected_min() > 0 && word->find('=') == std::string::npos;
      word += takes_next && word + 1 != end ? 2 : 1;
    }
    return word;
  }

  /// Call after parsing. Takes what the command line left open from variables and files.
  Plan complete() {
    for (const CLI::Option* option : app_.get_options()) {
      const std::string name = option->get_lnames().front();
      const std::string origin = variable_of_option(name);
      if (const std::string value = variable(origin.c_str()); !value.empty() && name != "help") {
        apply({name, value, origin});
      }
    }
    for (const auto& file : config_files(config_, installation_.prefix())) {
      for (const Setting& setting : read_config_file(file)) {
        if (setting.name == "config" || setting.name == "help") {
          throw std::runtime_error(setting.origin + ": '" + setting.name + "' is not a setting");
        }
        apply(setting);
      }
    }
    return to_plan();
  }

 private:
  template <typename Value>
  CLI::Option* add(const char* name, const char* type, Value& value, const char* description) {
    return app_.add_option(name, value, description)->type_name(type);
  }

  void add_result_options() {
    add("--output", "DIR", *plan_.mutable_output(), "Folder for the result (default: a new one)");
    add("--results-dir", "DIR", *plan_.mutable_results_dir(),
        "Where new result folders are made (default: here)");
    add("--name", "NAME", *plan_.mutable_job()->mutable_name(),
        "The job's name in reports (default: the program's)");
    app_.add_flag("--quiet", quiet_, "Print no summary, only warnings and deadlocks");
    add("--config", "FILE", config_, "Settings (default: ~/.config/laggard/config.toml)");
  }

  void add_measuring_options() {
    add("--interval", "SECONDS", interval_seconds_, "Time between updates (default: 1)")
        ->check(in_range(0.1, 3600));
    add("--sample-rate", "HZ", sample_rate_hz_, "Stack samples a second (default: 100)")
        ->check(in_range(1, 10000));
    add("--counters", "LIST", counters_,
        "PAPI events, or none (default: cycles, instructions and cache misses)")
        ->check(check_counters);
    app_.add_flag("--check", check_, "Run the dearer checks for MPI mistakes too");
    app_.add_flag("--kill-on-deadlock", kill_on_deadlock_,
                  "End a job that is proven deadlocked, with status 35");
    add("--rank-program", "NAME", *plan_.mutable_rank_program(),
        "Profile processes of this name as ranks, though they never call MPI_Init");
    add("--runtime-table", "FILE", *plan_.mutable_runtime_table(),
        "Which functions of runtimes mean waiting (default: the installed table)")
        ->check(CLI::ExistingFile.description(""));
  }

  void add_metrics_options() {
    add("--listen", "HOST:PORT", *plan_.mutable_listen(),
        "Address for metrics (default: loopback and a free port)")
        ->check(check_listen_address);
    add("--metrics-path", "PATH", *plan_.mutable_metrics_path(),
        "URL path for metrics (default: a secret one)")
        ->check(check_metrics_path);
    add("--targets-dir", "DIR", *plan_.mutable_targets_dir(),
        "Announce the job to Prometheus in this file_sd folder")
        ->check(check_writable_folder);
    add("--targets-group", "GROUP", *plan_.mutable_targets_group(),
        "The group that may read the announcement")
        ->check(check_group);
  }

  void add_site_options() {
    add("--fan-out", "N", fan_out_, "Children of each agent in the tree (default: 16)")
        ->check(in_range(2, 1024));
    add("--agent-memory", "MB", agent_memory_mb_,
        "An agent that has grown to this sheds detail (default: 400)")
        ->check(in_range(1, 1e6));
    app_.add_flag("--containers", containers_,
                  "Profile in containers too; they must be able to load the sampler");
    add("--agent-mpi", "NAME", agent_mpi_,
        "The agents' MPI: auto (default), openmpi, mpich or none")
        ->check(CLI::IsMember({"auto", "openmpi", "mpich", "none"}).description(""));
    add("--slurm-mpi", "PLUGIN", *plan_.mutable_slurm_mpi(),
        "srun's --mpi for the agents (default: pmix or pmi2)");
  }

  void apply(const Setting& setting) {
    CLI::Option* const option = app_.get_option_no_throw("--" + setting.name);
    if (option == nullptr) {
      throw std::runtime_error(
          fmt::format("{}: there is no option '{}' (`laggard run --help` lists them)",
                      setting.origin, setting.name));
    }
    try {
      if (option->empty()) {
        option->add_result(setting.value)->run_callback();
      }
    } catch (const CLI::Error& error) {
      throw std::runtime_error(setting.origin + ": " + error.what());
    }
  }

  Plan to_plan() {
    Job& job = *plan_.mutable_job();
    job.set_interval_seconds(interval_seconds_);
    job.set_sample_rate_hz(sample_rate_hz_);
    job.set_laggard_version(LAGGARD_VERSION);
    for (const std::string& name : split_counters(counters_)) {
      job.add_counters(name);
    }
    plan_.set_quiet(quiet_);
    plan_.set_check(check_);
    plan_.set_kill_on_deadlock(kill_on_deadlock_);
    plan_.set_containers(containers_);
    plan_.set_fan_out(fan_out_);
    plan_.set_agent_memory_mb(agent_memory_mb_);
    plan_.set_agent_mpi(agent_mpi_);
    plan_.set_prefix(installation_.prefix());
    if (plan_.runtime_table().empty()) {
      plan_.set_runtime_table(installation_.runtime_table());
    }
    // Ranks and agents may work in other folders.
    for (std::string* path :
         {plan_.mutable_output(), plan_.mutable_targets_dir(), plan_.mutable_runtime_table()}) {
      if (!path->empty()) {
        *path = (std::filesystem::absolute(*path) / "").parent_path();
      }
    }
    return plan_;
  }

  CLI::App& app_;
  Installation installation_ = Installation::of_this_command();
  Plan plan_;
  std::string config_;
  std::string counters_ = kDefaultCounters;
  std::string agent_mpi_ = "auto";
  double interval_seconds_ = 1;
  double sample_rate_hz_ = 100;
  int fan_out_ = 16;
  std::uint32_t agent_memory_mb_ = 400;
  bool containers_ = false;
  bool quiet_ = false;
  bool check_ = false;
  bool kill_on_deadlock_ = false;
};

CLI::App* add_report(CLI::App& app, ReportOptions& options) {
  CLI::App* const command =
      app.add_subcommand("report", "Print or export a result, also while the job runs");
  command->add_option("DIR", options.folder, "A result folder")->required();
  command
      ->add_option("--format", options.format,
                   fmt::format("One of {} (default: text)", fmt::join(report_formats(), ", ")))
      ->type_name("FORMAT")
      ->check(CLI::IsMember(report_formats()).description(""));
  command->add_option("--output", options.output, "Where to write (default: standard output)")
      ->type_name("PATH");
  command->add_flag("--full", options.full, "All findings and longer tables, not one screen");
  return command;
}

CLI::App* add_top(CLI::App& app, TopOptions& options) {
  CLI::App* const command = app.add_subcommand("top", "Watch a running job in the terminal");
  command->add_option("DIR", options.folder, "The job's result folder")->required();
  command->add_option("--refresh", options.refresh_seconds, "Time between frames (default: 1)")
      ->type_name("SECONDS")
      ->check(in_range(0.1, 3600));
  command->add_flag("--once", options.once, "Print one frame");
  return command;
}

CLI::App* add_diff(CLI::App& app, DiffOptions& options) {
  CLI::App* const command = app.add_subcommand("diff", "Compare runs with the first one");
  command->add_option("DIR", options.folders, "Two or more result folders")
      ->required()
      ->expected(2, -1);
  command->add_option("--format", options.format, "One of text, json (default: text)")
      ->type_name("FORMAT")
      ->check(CLI::IsMember({"text", "json"}).description(""));
  command
      ->add_option_function<double>(
          "--fail-above", [&options](double percent) { options.fail_above_percent = percent; },
          fmt::format("Exit with {} if a run is this much slower", kRegressionStatus))
      ->type_name("PERCENT")
      ->check(in_range(0, 1e6));
  return command;
}

void parse(CLI::App& app, Words::const_iterator begin, Words::const_iterator end) {
  app.parse(Words(std::reverse_iterator(end), std::reverse_iterator(begin)));
}

int run_profiled(CLI::App& app, RunOptions& options, const Words& arguments) {
  const auto end_of_options = options.find_end(arguments.begin() + 1, arguments.end());
  const Words command(end_of_options, arguments.end());
  if (!command.empty()) {
    obey_disabling(command);
  }
  try {
    parse(app, arguments.begin(), end_of_options - (end_of_options[-1] == "--" ? 1 : 0));
    if (command.empty()) {
      throw std::runtime_error("run needs a command, as in `laggard run mpirun -n 2 ./app`");
    }
    if (command.front().starts_with('-')) {
      throw std::runtime_error(fmt::format(
          "there is no option '{}' (`laggard run --help` lists them)", command.front()));
    }
    run_job(options.complete(), command);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const std::exception& error) {
    if (!command.empty() && is_unattended()) {
      fall_back(error.what(), command);
    }
    tell(error.what());
    return kUsageStatus;
  }
}

}  // namespace

int run_command_line(const Words& arguments) {
  CLI::App app("Shows who waits for whom in an MPI job, and which function is to blame.",
               "laggard");
  app.formatter(std::make_shared<HelpFormatter>());
  app.set_version_flag("--version", "laggard " LAGGARD_VERSION, "Print the version and exit");
  app.require_subcommand(0, 1);

  RunOptions run_options(
      *app.add_subcommand("run", "Profile a job: srun, mpirun or mpiexec, a script or a program"));
  ReportOptions report_options;
  const CLI::App* const report = add_report(app, report_options);
  TopOptions top_options;
  const CLI::App* const top = add_top(app, top_options);
  DiffOptions diff_options;
  const CLI::App* const diff = add_diff(app, diff_options);
  const CLI::App* const doctor =
      app.add_subcommand("doctor", "Check this machine, and say how to mend what is wrong");

  if (!arguments.empty() && arguments.front() == "run") {
    return run_profiled(app, run_options, arguments);
  }
  try {
    parse(app, arguments.begin(), arguments.end());
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    tell(fmt::format("{} (see --help)", error.what()));
    return kUsageStatus;
  }
  if (report->parsed()) {
    return run_report(report_options);
  }
  if (top->parsed()) {
    return run_top(top_options);
  }
  if (diff->parsed()) {
    return run_diff(diff_options);
  }
  if (doctor->parsed()) {
    return run_doctor([&run_options] { return run_options.complete(); });
  }
  std::fputs(app.help().c_str(), stderr);
  return kUsageStatus;
}

}  // namespace laggard
