#include "client/cli/CommandLine.h"

#include "client/cli/Completion.h"
#include "client/cli/commands/Commands.h"
#include "client/cli/io/ExitCode.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Error.h>

#include <set>

namespace kiln::cli {
namespace {

using Words = std::vector<std::string>;

/// Declares flags of a few kinds on one subcommand. Every value reaches CLI11
/// as text, which keeps this file quick to compile.
class Flags {
public:
  Flags(CLI::App &app, Arguments &arguments) : app(app), arguments(arguments) {}

  /// The heading in `--help` of the flags that follow.
  void group(const char *name) { app.option_defaults()->group(name); }

  void toggle(const char *name, std::function<void()> set, const char *help) {
    app.add_flag_callback(name, std::move(set), help);
  }
  /// `set` says whether it understood the value. The last value counts.
  CLI::Option *value(const char *name, const std::string &kind,
                     const std::function<bool(const std::string &)> &set,
                     const char *help) {
    CLI::callback_t read = [=](const Words &values) {
      for (const std::string &text : values)
        if (!set(text))
          throw CLI::ValidationError(name, "expected " + kind + ", found '" +
                                               text + "'");
      return true;
    };
    return app.add_option(name, read, help)->type_name(kind)->take_all();
  }
  template <typename Text>
  CLI::Option *text(const char *name, const char *kind, Text &target,
                    const char *help) {
    return value(
        name, kind,
        [&](const std::string &text) { return target = text, true; }, help);
  }
  /// Every value counts.
  void list(const char *name, const char *kind, Words &target,
            const char *help) {
    value(
        name, kind,
        [&](const std::string &text) { return target.push_back(text), true; },
        help);
  }
  /// Every value counts, and so does each part between commas.
  CLI::Option *commaList(const char *name, const char *kind,
                         const std::function<void(std::string)> &add,
                         const char *help) {
    return value(
        name, kind,
        [=](const std::string &text) {
          for (auto part : absl::StrSplit(text, ',', absl::SkipWhitespace()))
            add(std::string(absl::StripAsciiWhitespace(part)));
          return true;
        },
        help);
  }
  /// `set` gets the position of the value among `choices`.
  CLI::Option *choice(const char *name, const Words &choices,
                      const std::function<void(int)> &set, const char *help) {
    return value(
        name, absl::StrJoin(choices, "|"),
        [=](const std::string &text) {
          auto found = std::ranges::find(choices, text);
          if (found != choices.end())
            set(static_cast<int>(found - choices.begin()));
          return found != choices.end();
        },
        help);
  }
  void count(const char *name, int32_t &target, const char *help) {
    value(
        name, "1..1024",
        [&](const std::string &text) {
          return absl::SimpleAtoi(text, &target) && target >= 1 &&
                 target <= 1024;
        },
        help);
  }
  template <typename Real>
  void real(const char *name, const char *kind, Real &target,
            const char *help) {
    value(
        name, kind,
        [&](const std::string &text) {
          double number = 0;
          bool valid = absl::SimpleAtod(text, &number);
          target = number;
          return valid && number >= 0 && number <= 1e9;
        },
        help);
  }
  void bytes(const char *name, const std::function<void(uint64_t)> &set,
             const char *help) {
    value(
        name, "BYTES",
        [=](std::string text) {
          try {
            if (!text.starts_with('-'))
              CLI::AsSizeValue(/*kb_is_1000=*/true)(text);
          } catch (const CLI::ValidationError &) {
            return false;
          }
          uint64_t size = 0;
          return absl::SimpleAtoi(text, &size) && (set(size), true);
        },
        help);
  }
  CLI::Option *module(const char *help) {
    list("FILE", "", arguments.operands, help);
    return app.get_option("FILE")->required()->group("Options");
  }

  CLI::App &app;
  Arguments &arguments;
};

/// A build's unset variable must not stand for the default.
std::string refuseEmpty(const std::string &text) {
  return text.find_first_not_of(", ") == text.npos ? "the value is empty" : "";
}

void addServerFlags(Flags &flags) {
  Arguments &to = flags.arguments;
  flags.group("Server");
  flags
      .commaList(
          "--server", "ADDRESS,...",
          [&](std::string server) { to.client.servers.push_back(server); },
          "unix:PATH, HOST:PORT or tls://HOST:PORT; default: a private server")
      ->envname("KILN_SERVER");
  flags.text("--token-file", "FILE", to.tokenFile,
             "Holds the bearer token, which KILN_TOKEN gives otherwise");
  flags.text("--tls-ca", "FILE", to.client.tlsCa, "Vouches for the server")
      ->envname("KILN_TLS_CA");
  flags
      .text("--tls-cert", "FILE", to.client.tlsCertificate,
            "This client's certificate")
      ->envname("KILN_TLS_CERT");
  flags.text("--tls-key", "FILE", to.client.tlsKey, "Its private key")
      ->envname("KILN_TLS_KEY");
}

void addRequestFlags(Flags &flags) {
  Arguments &to = flags.arguments;
  flags
      .choice(
          "--fallback", {"none", "local"},
          [&](int local) { to.client.fallbackToLocal = local; },
          "Where to compile when no server answers")
      ->envname("KILN_FALLBACK");
  flags
      .text("--require-compiler", "ID", *to.policy.mutable_required_compiler(),
            "Use only servers with this compiler")
      ->envname("KILN_REQUIRE_COMPILER");
  flags.real("--timeout", "SECONDS", to.timeoutSeconds,
             "Give up on a compile after this long");
  flags.toggle(
      "--no-cache", [&] { to.policy.set_no_cache(true); },
      "Neither read nor write any cache");

  flags.group("Reporting");
  flags.choice(
      "--diagnostics", {"text", "json"},
      [&](int json) { to.jsonDiagnostics = json; },
      "The form of messages on standard error");
  flags.text("--report", "FILE.json", to.reportFile,
             "Write the signatures, kernels and decisions");
  flags.toggle(
      "--time-report", [&] { to.timeReport = true; },
      "Show the time of each phase and pass");
  flags.text("--trace", "FILE.json", to.traceFile,
             "Write those times in Chrome's trace format");
}

void addCodeFlags(Flags &flags) {
  v1::CompileOptions &to = flags.arguments.options;
  flags.group("Code");
  flags
      .commaList(
          "--cpu", "NAME,...", [&](std::string cpu) { to.add_cpus(cpu); },
          "From 'kiln targets'; several choose at run time; default: native")
      ->check(refuseEmpty);
  flags.commaList(
      "--features", "+A,-B", [&](std::string name) { to.add_features(name); },
      "Add or remove CPU features");
  flags.text("--triple", "TRIPLE", *to.mutable_triple(),
             "Default: Linux on the CPU's architecture");
  flags.bytes(
      "--stack-limit", [&](uint64_t size) { to.set_stack_limit(size); },
      "The most stack that a call may use; default: 32KiB");
  flags.bytes(
      "--code-size-limit", [&](uint64_t size) { to.set_code_size_limit(size); },
      "The most machine code; default: no limit");
  flags.choice(
      "--fp", {"default", "strict"}, [&](int on) { to.set_strict_fp(on); },
      "strict keeps the program's own order and rounding");
  flags.choice(
      "-O", {"0", "1", "2", "3"},
      [&](int level) { to.set_no_optimize(!level); },
      "-O0 is plain loops in program order; the others are the default");
  flags.toggle(
      "--zero-fill-elided", [&] { to.set_zero_fill_elided(true); },
      "Take elided constants as zeros");
  flags.toggle(
      "--no-data-tiling", [&] { to.set_no_data_tiling(true); },
      "Leave weights and temporaries in their own layouts");
  flags.toggle(
      "--no-microkernels", [&] { to.set_no_microkernels(true); },
      "Inline matmul tiles, rather than share them");
  flags.text("--prefix", "TEXT", flags.arguments.prefix,
             "Starts every symbol; default: the module's stem and '_'");
  addServerFlags(flags);
  addRequestFlags(flags);
}

void addCallFlags(Flags &flags) {
  Arguments &to = flags.arguments;
  flags.module("An MLIR module, as text or bytecode; - is standard input")
      ->multi_option_policy(CLI::MultiOptionPolicy::Throw);
  flags.text("--function", "NAME", to.function,
             "The function to call, if there are several");
  flags.list("--input", "TENSOR", to.inputs,
             "The next argument: X.npy, 8x64xf32=1, 2xi32=3,4 or random");
  flags.value(
      "--seed", "NUMBER",
      [&](const std::string &text) { return absl::SimpleAtoi(text, &to.seed); },
      "Chooses the random values");
  flags.count("--threads", to.threads, "Threads to run on; default: 1");
}

void addCompileFlags(Flags &flags) {
  Arguments &to = flags.arguments;
  flags.module("MLIR modules, as text or bytecode; - is standard input")
      ->expected(1, -1)
      ->allow_extra_args();
  CLI::Option *output =
      flags
          .text("-o", "DIR/X.o", to.output,
                "Also writes DIR/X.h; default: STEM.o, or stdout for text")
          ->check(refuseEmpty);
  flags
      .text("--output-dir", "DIR", to.outputDirectory,
            "Write each module's STEM.o and STEM.h here")
      ->excludes(output);
  flags.count("-j,--jobs", to.jobs,
              "Modules to compile at once; default: the number of CPUs");
  flags.choice(
      "--emit", {"obj", "so", "asm", "llvm", "mlir"},
      [&](int kind) {
        to.options.set_emit(v1::EmitKind(v1::EMIT_KIND_OBJECT + kind));
      },
      "The form of the output");
  flags.choice(
      "--stop-after", {"import", "graph", "host"},
      [&](int phase) {
        to.options.set_stop_after(v1::Phase(v1::PHASE_IMPORT + phase));
      },
      "Write the IR after this phase");
  addCodeFlags(flags);
}

void addRunFlags(Flags &flags) {
  Arguments &to = flags.arguments;
  addCallFlags(flags);
  flags.toggle(
      "--random", [&] { to.random = true; },
      "Make the arguments that no --input gives random");
  flags.list("--output", "Y.npy", to.outputs, "Where to save the next result");
  flags.list("--expect", "TENSOR", to.expected, "What the next result must be");
  flags.real("--rtol", "NUMBER", to.tolerance.relative,
             "Relative tolerance; default: 1e-4, or 1e-2 for f16 and bf16");
  flags.real("--atol", "NUMBER", to.tolerance.absolute,
             "Absolute tolerance; default: rtol times the mean magnitude");
  addCodeFlags(flags);
}

void addBenchFlags(Flags &flags) {
  addCallFlags(flags);
  flags.real("--seconds", "SECONDS", flags.arguments.seconds,
             "How long to time calls, and then to sample them; default: 0.5");
  addCodeFlags(flags);
}

void addExplainFlags(Flags &flags) {
  Arguments &to = flags.arguments;
  flags.text("--html", "FILE.html", to.htmlFile,
             "Write one self-contained page instead");
  flags.text("--kernel", "NAME", to.kernel,
             "Print one kernel's IR and schedule instead");
  flags.toggle(
      "--measure", [&] { to.measure = true; },
      "Also run it, as 'kiln bench' does");
  addBenchFlags(flags);
}

void addStatusFlags(Flags &flags) {
  flags.toggle(
      "--compiler-id", [&to = flags.arguments] { to.onlyCompilerId = true; },
      "Print only the compiler's ID, starting a private server if need be");
  addServerFlags(flags);
}

CLI::Option *addOperand(Flags &flags, const char *name, const Words &choices,
                        const char *help) {
  return flags.choice(
      name, choices,
      [&to = flags.arguments, choices](int i) { to.operands = {choices[i]}; },
      help);
}

void addCacheFlags(Flags &flags) {
  addOperand(flags, "ACTION", {"stats", "clear"}, "Default: stats");
  addServerFlags(flags);
}

void addCompletionFlags(Flags &flags) {
  addOperand(flags, "SHELL", {"bash", "zsh"}, "The shell")->required();
}

absl::Status completionCommand(Session &session);

struct Command {
  const char *name, *summary;
  void (*addFlags)(Flags &);
  absl::Status (*run)(Session &);
  const char *examples = nullptr;
};

constexpr Command kCommands[] = {
    {"compile", "Compile modules to objects and C headers", addCompileFlags,
     compileCommand,
     "  kiln compile model.mlir --cpu haswell -o build/model.o\n"
     "  kiln compile @modules.txt --cpu x86-64-v3 --output-dir build\n"
     "  kiln compile model.mlir --emit asm | less"},
    {"run", "Compile a module and call one of its functions", addRunFlags,
     runCommand,
     "  kiln run model.mlir --input x.npy --output y.npy\n"
     "  kiln run model.mlir --input x.npy --expect y.npy --threads 2\n"
     "  kiln run model.mlir --input 8x64xf32=1"},
    {"bench", "Time a function and each of its kernels", addBenchFlags,
     benchCommand,
     "  kiln bench model.mlir\n"
     "  kiln bench model.mlir --input 32x64xf32=random --threads 2"},
    {"explain", "Show a module's kernels, and why the cache missed",
     addExplainFlags, explainCommand,
     "  kiln explain model.mlir --cpu haswell\n"
     "  kiln explain model.mlir --measure --html model.html"},
    {"targets", "List the CPUs that --cpu accepts", addServerFlags,
     targetsCommand},
    {"status", "Describe the servers", addStatusFlags, statusCommand},
    {"cache", "Describe or clear the servers' caches", addCacheFlags,
     cacheCommand},
    {"shutdown", "Stop the servers", addServerFlags, shutdownCommand},
    {"completion", "Print a shell completion script", addCompletionFlags,
     completionCommand, "  source <(kiln completion bash)"}};

constexpr const char *kFooter = R"(Examples:
  kiln compile model.mlir --cpu haswell     writes model.o and model.h
  cc main.c model.o -lm
  kiln run model.mlir --input x.npy --expect y.npy

'kiln COMMAND --help' lists a command's flags. @FILE reads more words from FILE.
Exit codes: 0 done, 1 program rejected or results wrong, 2 wrong usage,
3 the service could not serve, 4 a fault in kiln.)";

absl::Status completionCommand(Session &session) {
  std::vector<CommandSyntax> commands;
  for (const Command &command : kCommands) {
    CLI::App app;
    Arguments unused;
    Flags flags(app, unused);
    command.addFlags(flags);
    CommandSyntax &syntax = commands.emplace_back(command.name);
    for (const CLI::Option *option : app.get_options()) {
      CommandSyntax::Flag &flag = syntax.flags.emplace_back(
          option->get_positional() ? "" : option->get_name());
      if (std::string kind = option->get_type_name();
          kind.find('|') != kind.npos)
        flag.choices = absl::StrSplit(kind, '|');
    }
  }
  return printData(
      completionScript(session.arguments.operands.front(), commands));
}

absl::StatusOr<Words> expandResponseFiles(std::span<char *const> words) {
  llvm::BumpPtrAllocator allocator;
  llvm::SmallVector<const char *> expanded(words.begin(), words.end());
  if (llvm::Error error = llvm::cl::ExpansionContext(
                              allocator, llvm::cl::TokenizeGNUCommandLine)
                              .expandResponseFiles(expanded))
    return failure(ExitCode::Usage, llvm::toString(std::move(error)));
  return Words(expanded.begin(), expanded.end());
}

} // namespace

absl::StatusOr<Request> parseCommandLine(std::span<char *const> given,
                                         Arguments &arguments) {
  absl::StatusOr<Words> words = expandResponseFiles(given);
  if (!words.ok())
    return words.status();
  if (!words->empty() &&
      std::set<std::string>{"help", "-h", "--help"}.contains(words->front())) {
    words->erase(words->begin());
    words->push_back("--help");
  }
  if (const char *token = std::getenv("KILN_TOKEN"))
    arguments.client.token = token;

  CLI::App app("kiln compiles MLIR tensor programs to native objects.", "kiln");
  app.set_version_flag("--version", "kiln " KILN_VERSION);
  app.require_subcommand(1)->get_formatter()->column_width(32);
  const Command *chosen = nullptr;
  for (const Command &command : kCommands) {
    Flags flags(*app.add_subcommand(command.name, command.summary), arguments);
    // Declaring every command's flags would slow each start.
    if (words->empty() || words->front() != command.name)
      continue;
    chosen = &command;
    command.addFlags(flags);
    if (command.examples)
      flags.app.footer(std::string("Examples:\n") + command.examples);
  }
  app.footer(kFooter);
  if (!chosen && !words->empty() && !words->front().starts_with('-'))
    return failure(ExitCode::Usage, "there is no command '" + words->front() +
                                        "'; see 'kiln --help'");

  std::ranges::reverse(*words);
  try {
    app.parse(*words);
  } catch (const CLI::CallForVersion &version) {
    return Request{nullptr, std::string(version.what()) + "\n"};
  } catch (const CLI::CallForHelp &) {
    return Request{nullptr, app.help()};
  } catch (const CLI::ParseError &error) {
    std::string message = error.what();
    if (absl::ascii_islower(message[1]) || message[1] == ' ')
      message[0] = absl::ascii_tolower(message[0]);
    return failure(ExitCode::Usage, absl::StrCat(message, "; see 'kiln ",
                                                 chosen ? chosen->name : "",
                                                 chosen ? " " : "", "--help'"));
  }
  if (!chosen)
    return failure(ExitCode::Usage, "the command must come first");
  return Request{chosen->run};
}

} // namespace kiln::cli
