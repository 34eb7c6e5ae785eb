#include "cli/terminal.h"

#include <fmt/core.h>
#include <histedit.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <clocale>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <memory>

#include "cli/shell/interpreter.h"

namespace hblite::shell {
namespace {

constexpr int kHistoryLines = 1000;

class LineEditor {
 public:
  LineEditor() {
    // In the C locale libedit would drop the bytes of other scripts without a word.
    std::setlocale(LC_CTYPE, "");
    if (MB_CUR_MAX == 1) std::setlocale(LC_CTYPE, "C.UTF-8");

    // It edits on stderr, which leaves stdout free to be piped.
    editor_.reset(el_init("hblite", stdin, stderr, stderr));
    if (!editor_ || !history_) throw Error(ErrorCode::kIo, "Cannot set up the terminal");
    HistEvent event;
    history(history_.get(), &event, H_SETSIZE, kHistoryLines);
    history(history_.get(), &event, H_SETUNIQUE, 1);
    el_set(editor_.get(), EL_HIST, history, history_.get());
    el_set(editor_.get(), EL_CLIENTDATA, this);
    el_set(editor_.get(), EL_PROMPT, Prompt);
    el_set(editor_.get(), EL_EDITOR, "emacs");
    el_set(editor_.get(), EL_SIGNAL, 1);
    el_set(editor_.get(), EL_BIND, "^I", "ed-insert", nullptr);  // Pasted text may hold tabs.
    el_set(editor_.get(), EL_BIND, "^R", "em-inc-search-prev", nullptr);
    el_source(editor_.get(), nullptr);
  }

  // Empty at the end of input, or on a signal.
  std::optional<std::string> Read(bool continued) {
    prompt_ = continued ? "      * " : "hblite> ";
    int length = 0;
    const char* line = el_gets(editor_.get(), &length);
    if (line == nullptr) return std::nullopt;
    HistEvent event;
    std::string entry = line;
    if (entry.ends_with('\n')) entry.pop_back();
    if (!entry.empty()) history(history_.get(), &event, H_ENTER, entry.c_str());
    return line;
  }

 private:
  static char* Prompt(EditLine* editor) {
    void* self = nullptr;
    el_get(editor, EL_CLIENTDATA, &self);
    return static_cast<LineEditor*>(self)->prompt_.data();
  }

  std::unique_ptr<History, void (*)(History*)> history_{history_init(), history_end};
  std::unique_ptr<EditLine, void (*)(EditLine*)> editor_{nullptr, el_end};
  std::string prompt_;
};

// 0 unless stdout is a terminal.
std::size_t OutputWidth() {
  winsize size{};
  return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

}  // namespace

void RunTerminal(Session& session, std::atomic<int>& signal) {
  std::cerr << "hblite " HBLITE_VERSION ". Type help for the commands, and exit to leave.\n";
  LineEditor editor;
  Parser parser([&](bool continued) {
    std::optional<std::string> line = editor.Read(continued);
    if (!line) std::cerr << '\n';
    session.CheckInterrupt();
    session.out.set_width(OutputWidth());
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
