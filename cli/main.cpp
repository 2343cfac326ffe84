#include <unistd.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <iostream>

#include "commands.hpp"

namespace ndfuse::cli {
namespace {

enum class Exit : std::uint8_t {
  success = 0,
  different = 1,
  usage = 2,
  file = 3,
  linear_algebra = 4,
  memory = 5,
  other = 6,
  interrupted = 130,
};

constexpr const char* exit_codes =
    "Exit codes: 0 success, 1 the files differ, 2 wrong arguments, 3 a file is missing, damaged "
    "or\n"
    "cannot be written, 4 the matrix is singular, 5 out of memory, 6 other, 130 interrupted.";

template <class... Errors>
bool is_one_of(const std::exception& error) {
  return ((dynamic_cast<const Errors*>(&error) != nullptr) || ...);
}

Exit exit_for(const std::exception& error) {
  if (is_one_of<CLI::Error, ArgumentError, ShapeError, DTypeError, IndexingError>(error))
    return Exit::usage;
  if (is_one_of<FileError, FormatError, std::filesystem::filesystem_error>(error))
    return Exit::file;
  if (is_one_of<LinAlgError>(error)) return Exit::linear_algebra;
  if (is_one_of<MemoryLimitError, std::bad_alloc>(error)) return Exit::memory;
  return is_one_of<CancelledError>(error) ? Exit::interrupted : Exit::other;
}

/// The first signal cancels, so that a save ends cleanly. A second one kills.
void cancel_on_signals() {
  static Environment& root = env();
  for (const int number : {SIGINT, SIGTERM}) {
    std::signal(number, [](int caught) {
      std::signal(caught, SIG_DFL);
      root.cancel();  // NOLINT(bugprone-signal-handler): it is made for this
    });
  }
}

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", ndfuse::to_string(ndfuse::version()));
    app_.footer(exit_codes)->require_subcommand(1);
    add_output_flags(app_);
    add("info", "The devices, SIMD target, BLAS and limits",
        [](ProgressBar& /*bar*/) { return info(); });
    add_show();
    add_convert();
    add_diff();
    add_solve();
  }

  Exit run(int count, char** arguments) {
    try {
      app_.parse(count, arguments);
      cancel_on_signals();
      require_use(reading_, {first_, second_, system_.matrix, system_.right_side.value_or("")});
      const Report report = [&] {
        ProgressBar bar(!is_quiet_ && isatty(STDERR_FILENO) != 0);
        // Ops on a mapped file fuse only in this scope, and so need no memory of its size.
        const Deferred scope;
        return chosen_(bar);
      }();
      if (!(std::cout << (is_json_ ? as_json(report) : as_text(report)) << std::flush))
        return Exit::file;
      return report.value("equal", true) ? Exit::success : Exit::different;
    } catch (const CLI::Success& request) {
      app_.exit(request);
      return Exit::success;
    } catch (const std::exception& error) {
      const Exit code = exit_for(error);
      if (is_json_) std::cout << as_json({{"error", error.what()}, {"exit_code", code}});
      std::cerr << "ndfuse: " << printable(error.what())
                << (is_one_of<CLI::Error>(error) ? "; see --help\n" : "\n");
      return code;
    }
  }

 private:
  using Command = std::function<Report(ProgressBar&)>;

  void add_output_flags(CLI::App& app) {
    app.add_flag("--json", is_json_, "Print JSON")->trigger_on_parse();
    app.add_flag("-q,--quiet", is_quiet_, "Show no progress bar");
  }

  CLI::App& add(const char* name, const char* description, const Command& command) {
    CLI::App& app = *app_.add_subcommand(name, description);
    app.callback([this, command] { chosen_ = command; });
    add_output_flags(app);
    return app;
  }

  void add_reading(CLI::App& command) {
    CLI::App& app = *command.add_option_group("Reading");
    app.add_option("--format", reading_.format,
                   "npy, npz, safetensors, csv, tsv, mtx, b2nd, nd4j or dl4j");
    app.add_option("--name", reading_.names, "An array of an archive; may be repeated")
        ->allow_extra_args(false);
    app.add_option("--dtype", reading_.dtype, "Cast to this");
    app.add_option("--columns", reading_.columns,
                   "Of a table: names, or positions from 0; name:1960 is a name")
        ->delimiter(',')
        ->allow_extra_args(false);
    app.add_option("--delimiter", reading_.delimiter, "Of a table: one character, or tab");
    app.add_option("--decimal", reading_.decimal, "Of a table: . or ,");
    app.add_flag("--header,!--no-header", reading_.header, "Whether a line names the columns");
    app.add_option("--skiprows", reading_.skiprows, "Lines to pass over at a table's start");
    app.add_option("--skipfooter", reading_.skipfooter, "Lines to pass over at a table's end");
    app.add_option("--na-values", reading_.na_values,
                   "Of a table: a cell to read as NaN; may be repeated")
        ->allow_extra_args(false);
    app.add_option("--encoding", reading_.encoding, "Of a table: such as cp1252; by default utf-8");
  }

  void add_show() {
    CLI::App& app = add("show", "A file's shape, dtype, statistics and values",
                        [this](ProgressBar& bar) { return show(first_, reading_, bar); });
    app.add_option("FILE", first_)->required();
    add_reading(app);
  }

  void add_convert() {
    CLI::App& app = add("convert", "Write a file in another format", [this](ProgressBar& bar) {
      if (codec_ || level_ || lossy_) {
        CompressOptions& options = conversion_.compression.emplace();
        if (codec_ == "lz4") options.codec = Codec::lz4;
        if (lossy_) options.lossy = lossy_ == "int8" ? Lossy::int8 : Lossy::float16;
        options.level = level_.value_or(options.level);
      }
      return convert(first_, reading_, conversion_, bar);
    });
    app.add_option("IN", first_)->required();
    app.add_option("OUT", conversion_.output)->required();
    app.add_option("--to", conversion_.format, "The format of OUT, if its extension does not say");
    app.add_flag("--deflate", conversion_.deflate, "For .npz");
    app.add_option("--codec", codec_, "For .b2nd")->check(CLI::IsMember({"zstd", "lz4"}));
    app.add_option("--level", level_, "For .b2nd: from 1 to 9");
    app.add_option("--lossy", lossy_, "For .b2nd")->check(CLI::IsMember({"float16", "int8"}));
    add_reading(app);
  }

  void add_diff() {
    CLI::App& app =
        add("diff", "Whether |A - B| <= atol + rtol |B| everywhere; NaN equals NaN",
            [this](ProgressBar& bar) { return diff(first_, second_, reading_, tolerances_, bar); });
    app.add_option("A", first_)->required();
    app.add_option("B", second_)->required();
    app.add_option("--rtol", tolerances_.rtol)
        ->check(CLI::NonNegativeNumber)
        ->capture_default_str();
    app.add_option("--atol", tolerances_.atol)
        ->check(CLI::NonNegativeNumber)
        ->capture_default_str();
    add_reading(app);
  }

  void add_solve() {
    CLI::App& app = add("solve", "Solve A x = B, by least squares if A is not square",
                        [this](ProgressBar& bar) { return solve(system_, reading_, bar); });
    app.add_option("A", system_.matrix)->required();
    app.add_option("B", system_.right_side, "By default, A times ones");
    app.add_option("-o,--output", system_.output, "Where to save x");
    add_reading(app);
  }

  CLI::App app_{"Looks at, converts, compares and solves files of arrays.", "ndfuse"};
  Command chosen_;
  bool is_json_ = false;
  bool is_quiet_ = false;
  std::string first_;
  std::string second_;
  Reading reading_;
  Conversion conversion_;
  std::optional<std::string> codec_;
  std::optional<int> level_;
  std::optional<std::string> lossy_;
  CloseOptions tolerances_ = {.rtol = 0, .atol = 0, .equal_nan = true};
  System system_;
};

}  // namespace
}  // namespace ndfuse::cli

// NOLINTNEXTLINE(bugprone-exception-escape): only a mistake in the options' definitions throws
int main(int count, char** arguments) {
  return static_cast<int>(ndfuse::cli::CommandLine().run(count, arguments));
}
