// cli/shell/formatters.h: the methods of HBase's `Bytes` by which `get` and `scan` print values.
#pragma once

#include <string>
#include <string_view>

namespace hblite::shell {

// Throws kIllegalArgument for bytes that are too few for its type.
using Formatter = std::string (*)(std::string_view bytes);

// By a name such as "toLong" or "c(org.apache.hadoop.hbase.util.Bytes).toLong".
Formatter FindFormatter(std::string_view name);

// Throws kUnsupported unless it is `Bytes`.
void CheckFormatterClass(std::string_view name);

}  // namespace hblite::shell
