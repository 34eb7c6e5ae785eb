#include "cli/transfer/options.h"

#include "cli/shell/refuse.h"
#include "model/attribute.h"

namespace hblite::transfer {

using shell::Invalid;
using shell::Quoted;

char Options::Separator() const {
  const std::string name = !format.empty()      ? format
                           : !separator.empty() ? "csv"
                                                : file.substr(file.find_last_of("./") + 1);
  const auto is = [&](const char* known) { return EqualsIgnoringCase(name, known); };
  if (is("jsonl") || is("ndjson")) {
    if (!separator.empty() || !columns.empty() || !types.empty() || !key.empty() ||
        !family.empty() || no_guard || no_quotes || trim) {
      Invalid(
          "--separator, --columns, --type, --key, --family, --trim, --no-quotes and --no-guard "
          "are for CSV and TSV, not JSON Lines");
    }
    return 0;
  }
  if (!is("csv") && !is("tsv")) {
    Invalid("Give --format csv, tsv or jsonl, as {} {}", Quoted(format.empty() ? file : format),
            format.empty() ? "has no such extension" : "is none of them");
  }
  if (separator.empty()) return is("csv") ? ',' : '\t';
  const std::string byte = separator == "\\t" ? "\t" : Bytes::ToBytesBinary(separator);
  // Numbers, escapes and the guard are written unquoted.
  const auto code = static_cast<unsigned char>(byte[0]);
  if (byte.size() != 1 || code == 0 || code >= 0x80 || std::isalnum(code) != 0 ||
      byte.find_first_of("\"'\r\n+-.") == 0) {
    Invalid("--separator takes one ASCII sign such as ';', '\\t' or '\\x01', not {}",
            Quoted(separator));
  }
  return byte[0];
}

void Options::CheckInterrupt() const {
  if (signal != nullptr && *signal != 0) throw Error(ErrorCode::kDoNotRetry, "Interrupted");
}

}  // namespace hblite::transfer
