#include "cli/terminal.h"

#include <fmt/core.h>
#include <histedit.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <clocale>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <memory>

#include "cli/shell/completion.h"
#include "cli/shell/interpreter.h"

namespace hblite::shell {
namespace {

constexpr int kHistoryLines = 1000;

using HistoryPointer = std::unique_ptr<History, void (*)(History*)>;

// 0 unless it is a terminal.
std::size_t WidthOf(int descriptor) {
  winsize size{};
  return ioctl(descriptor, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

// Empty if history is not to be kept.
std::string HistoryPath() {
  if (const char* path = std::getenv("HBLITE_HISTORY")) {
    // libedit would change the device's mode.
    return std::string_view(path) == "/dev/null" ? "" : path;
  }
  const char* home = std::getenv("HOME");
  return home != nullptr ? std::string(home) + "/.hblite_history" : "";
}

void PrintChoices(const std::vector<std::string>& choices) {
  const std::size_t width = std::ranges::max(choices, {}, &std::string::size).size() + 2;
  const std::size_t across =
      std::max<std::size_t>(1, std::max<std::size_t>(WidthOf(STDERR_FILENO), 40) / width);
  std::string text;
  for (std::size_t i = 0; i < choices.size(); ++i) {
    text += fmt::format("{}{:<{}}", i % across == 0 ? "\n" : "", choices[i], width);
  }
  std::cerr << text << '\n';
}

class LineEditor {
 public:
  explicit LineEditor(const Session& session) : session_(session) {
    // In the C locale libedit would drop the bytes of other scripts without a word.
    std::setlocale(LC_CTYPE, "");
    if (MB_CUR_MAX == 1) std::setlocale(LC_CTYPE, "C.UTF-8");

    // It edits on stderr, which leaves stdout free to be piped.
    editor_.reset(el_init("hblite", stdin, stderr, stderr));
    if (!editor_) throw Error(ErrorCode::kIo, "Cannot set up the terminal");
    el_set(editor_.get(), EL_HIST, history, history_.get());
    el_set(editor_.get(), EL_CLIENTDATA, this);
    el_set(editor_.get(), EL_PROMPT, Prompt);
    el_set(editor_.get(), EL_EDITOR, "emacs");
    el_set(editor_.get(), EL_SIGNAL, 1);
    el_set(editor_.get(), EL_ADDFN, "hblite-complete", "Complete a name", OnTab);
    el_set(editor_.get(), EL_BIND, "^I", "hblite-complete", nullptr);
    el_set(editor_.get(), EL_BIND, "^R", "em-inc-search-prev", nullptr);
    el_source(editor_.get(), nullptr);
  }

  // Empty at the end of input, or on a signal.
  std::optional<std::string> Read(bool continued) {
    prompt_ = continued ? "      * " : "hblite> ";
    if (!continued) earlier_lines_.clear();
    // Or keys that come just after the prompt would be taken by the terminal's own editing.
    el_set(editor_.get(), EL_PREP_TERM, 1);
    int length = 0;
    const char* line = el_gets(editor_.get(), &length);
    if (line == nullptr) return std::nullopt;
    earlier_lines_ += line;
    std::string entry = line;
    if (entry.ends_with('\n')) entry.pop_back();
    if (!entry.empty()) Remember(entry);
    return line;
  }

 private:
  static LineEditor& Of(EditLine* editor) {
    void* self = nullptr;
    el_get(editor, EL_CLIENTDATA, &self);
    return *static_cast<LineEditor*>(self);
  }

  static char* Prompt(EditLine* editor) { return Of(editor).prompt_.data(); }

  static unsigned char OnTab(EditLine* editor, int /*key*/) {
    const LineInfo* line = el_line(editor);
    const std::string typed(line->buffer, line->cursor);
    // A tab that indents is text, and so is one that was pasted with more behind it.
    int waiting = 0;
    ioctl(STDIN_FILENO, FIONREAD, &waiting);
    const std::string& earlier = Of(editor).earlier_lines_;
    if (waiting > 0 || (!earlier.empty() && typed.find_first_not_of(" \t") == std::string::npos)) {
      el_insertstr(editor, "\t");
      return CC_REFRESH;
    }
    const Completion completion = Complete(Of(editor).session_, earlier + typed);
    if (!completion.insertion.empty()) {
      el_insertstr(editor, completion.insertion.c_str());
      return CC_REFRESH;
    }
    if (completion.choices.empty()) return CC_ERROR;
    PrintChoices(completion.choices);
    return CC_REDISPLAY;
  }

  // The file is read afresh, so that shells side by side keep each other's lines.
  void Remember(const std::string& entry) {
    HistEvent event;
    history(history_.get(), &event, H_ENTER, entry.c_str());
    const HistoryPointer stored = NewHistory();
    history(stored.get(), &event, H_ENTER, entry.c_str());
    history(stored.get(), &event, H_SAVE, history_path_.c_str());  // For its owner alone.
  }

  [[nodiscard]] HistoryPointer NewHistory() const {
    HistoryPointer lines(history_init(), history_end);
    if (!lines) throw std::bad_alloc();
    HistEvent event;
    history(lines.get(), &event, H_SETSIZE, kHistoryLines);
    history(lines.get(), &event, H_SETUNIQUE, 1);
    history(lines.get(), &event, H_LOAD, history_path_.c_str());
    return lines;
  }

  const Session& session_;
  const std::string history_path_ = HistoryPath();
  HistoryPointer history_ = NewHistory();
  std::unique_ptr<EditLine, void (*)(EditLine*)> editor_{nullptr, el_end};
  std::string prompt_;
  std::string earlier_lines_;  // Of the statement being typed.
};

}  // namespace

void RunTerminal(Session& session, std::atomic<int>& signal) {
  std::cerr << "hblite " HBLITE_VERSION ". Type help for the commands, and exit to leave.\n";
  LineEditor editor(session);
  Parser parser([&](bool continued) {
    std::optional<std::string> line = editor.Read(continued);
    if (!line) std::cerr << '\n';
    session.CheckInterrupt();
    session.out.set_width(WidthOf(STDOUT_FILENO));
    return line;
  });
  for (bool more = true; more;) {
    try {
      more = RunNext(parser, session);
    } catch (const Error& error) {
      parser.DiscardLine();
      session.out.Flush();
      if (signal == 0) std::cerr << "ERROR: " << error.what() << '\n';
    }
    session.out.Flush();
    if (int interrupt = SIGINT; signal.compare_exchange_strong(interrupt, 0)) {
      parser.DiscardLine();
      std::cout.clear();  // The signal may have cut a write short.
      std::cerr << "Interrupted\n";
    }
    more = more && signal == 0;
  }
}

}  // namespace hblite::shell
