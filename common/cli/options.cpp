#include "common/cli/options.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <csignal>

#include "common/core/error.hpp"
#include "common/core/text.hpp"
#include "common/results/provenance.hpp"

namespace fairspeed::cli {

Options::Options(const std::string& program, const std::string& description, unsigned taker)
    : app_(std::make_unique<CLI::App>(description, program)) {
  for (const DeclaredOption& option : declared_options()) {
    if ((option.takers & taker) == 0) continue;
    const std::string flag(option.flag);
    std::string help(option.help);
    if (!option.initial.empty()) help += " (default: " + option.initial + ')';
    if (option.is_flag) {
      app_->add_flag_callback(flag, [this, &option] { given_.emplace_back(option.name, ""); }, help);
      continue;
    }
    const auto take = [this, &option](const Arguments& texts) {
      for (const std::string& text : texts) given_.emplace_back(option.name, text);
      return true;
    };
    CLI::Option* const added = app_->add_option(flag, take, help)->type_name(std::string(option.value));
    if (option.repeated) added->expected(1, -1)->allow_extra_args(!flag.starts_with('-'))->take_all();
  }
}

Options::~Options() = default;

void Options::flag(const std::string& name, bool& target, const std::string& help) {
  app_->add_flag(name, target, help);
}

void Options::value(const std::string& name, const std::string& placeholder, const std::string& help,
                    std::string& target) {
  const auto take = [name, &target](const std::string& text) {
    if (text.empty()) throw InputError(name + " needs a value");
    target = text;
  };
  app_->add_option_function<std::string>(name, take, help)->type_name(placeholder);
}

void Options::list(const std::string& name, const std::string& help, std::vector<std::string>& target) {
  app_->add_option(name, target, help)->type_name("");
}

bool Options::parse(const Arguments& arguments) {
  try {
    app_->parse(Arguments(arguments.rbegin(), arguments.rend()));
    request_ = make_request(given_);
    request_.command = app_->get_name() + (arguments.empty() ? "" : " ") + shell_command(arguments);
    return true;
  } catch (const CLI::CallForHelp&) {
    fmt::print("{}", help());
    return false;
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{}; see {} --help", error.what(), app_->get_name()));
  }
}

std::string Options::help() const { return app_->help(); }

int guarded(const std::function<int()>& body) {
  // A limit on a file's size then fails the write, as a full disk does, and does not end the program.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    const int status = body();
    if (std::fflush(stdout) != 0) throw InputError("cannot write to standard output");
    return status;
  } catch (const std::exception& error) {
    const bool cut_short = std::ferror(stdout) != 0;
    const std::string message = cut_short ? "cannot write to standard output" : one_line(error.what());
    std::fputs(("fairspeed: " + message + '\n').c_str(), stderr);
    return cut_short || dynamic_cast<const InputError*>(&error) != nullptr ? 2 : 1;
  }
}

}  // namespace fairspeed::cli
