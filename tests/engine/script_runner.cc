#include "tests/engine/script_runner.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>
#include <utility>

namespace hblite::test {
namespace {

constexpr std::string_view kRule = "----\n";
constexpr std::string_view kDoubleRule = "----\n----\n";

// Removes the lines of `text` before the first at which `stop` holds, and returns them.
std::string TakeLines(std::string_view& text, bool (*stop)(std::string_view rest)) {
  std::string lines;
  while (!text.empty() && !stop(text)) {
    const std::size_t length = text.find('\n') + 1;
    lines += text.substr(0, length);
    text.remove_prefix(length);
  }
  return lines;
}

bool Skip(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  if (found) text.remove_prefix(prefix.size());
  return found;
}

std::string TakeExpected(std::string_view& text) {
  if (!Skip(text, kRule)) return TakeLines(text, [](auto rest) { return rest[0] == '\n'; });
  std::string lines = TakeLines(text, [](auto rest) { return rest.starts_with(kDoubleRule); });
  Skip(text, kDoubleRule);
  return lines;
}

std::string EndingInNewline(std::string text) {
  if (!text.empty() && text.back() != '\n') text += '\n';
  return text;
}

std::string Framed(const std::string& output) {
  const bool has_blank = output.starts_with('\n') || output.find("\n\n") != std::string::npos;
  if (!has_blank && !output.starts_with(kRule)) return std::string(kRule) + output;
  return std::string(kDoubleRule).append(output).append(kDoubleRule);
}

class ScriptTest : public testing::Test {
 public:
  ScriptTest(std::string path, ScriptHandler handler)
      : path_(std::move(path)), handler_(std::move(handler)) {}

  void TestBody() override {
    std::ostringstream script;
    script << std::ifstream(path_).rdbuf();
    const ScriptResult result = RunScript(script.str(), handler_);
    if (std::getenv("HBLITE_REWRITE") != nullptr) {
      ASSERT_TRUE(std::ofstream(path_) << result.rewritten);
      GTEST_SKIP() << "Rewrote " << path_;
    }
    for (const std::string& failure : result.failures) ADD_FAILURE() << path_ << ':' << failure;
  }

 private:
  std::string path_;
  ScriptHandler handler_;
};

}  // namespace

ScriptResult RunScript(std::string_view script, const ScriptHandler& handler) {
  std::string whole = EndingInNewline(std::string(script));
  std::erase(whole, '\r');
  ScriptResult result;
  std::string_view text = whole;
  bool ran = false;
  while (true) {
    result.rewritten +=
        TakeLines(text, [](auto rest) { return rest[0] != '\n' && rest[0] != '#'; });
    if (text.empty()) break;
    const auto line = 1 + std::count(std::as_const(whole).data(), text.data(), '\n');
    const std::string command =
        TakeLines(text, [](auto rest) { return rest[0] == '\n' || rest.starts_with(kRule); });
    std::string failure = std::to_string(line) + ":\n" + command;
    result.rewritten += command;
    if (!Skip(text, kRule)) {
      result.failures.push_back(failure.append("has no ---- line"));
      continue;
    }
    const std::string expected = TakeExpected(text);
    std::string actual = expected;
    try {
      actual = EndingInNewline(handler(command));
    } catch (const std::exception& error) {
      result.failures.push_back(failure.append("threw: ").append(error.what()));
    }
    if (actual != expected) {
      failure.append("---- expected\n").append(expected).append("---- actual\n").append(actual);
      result.failures.push_back(failure);
    }
    result.rewritten += Framed(actual);
    ran = true;
  }
  if (!ran) result.failures.emplace_back("1: the script runs nothing");
  return result;
}

bool AddScripts(const char* suite, const std::string& folder,
                const std::function<ScriptHandler()>& new_handler) {
  std::error_code missing;
  const std::filesystem::directory_iterator files(HBLITE_SCRIPTS_FOLDER "/" + folder, missing);
  for (const auto& path : std::set<std::filesystem::path>(begin(files), end(files))) {
    if (path.extension() != ".txt") continue;
    testing::RegisterTest(suite, path.stem().c_str(), nullptr, nullptr, path.c_str(), 1,
                          [=] { return new ScriptTest(path, new_handler()); });
  }
  return true;
}

}  // namespace hblite::test
