// hblite/filter_language.h: filters from the strings that HBase's shell and Thrift gateway take.
#pragma once

#include <memory>
#include <string_view>

#include "hblite/filter.h"

namespace hblite {

// For example "PrefixFilter('ann') AND SKIP ValueFilter(!=, 'binary:0')". Throws kIllegalArgument,
// naming the place and the cause, or kUnsupported for a regular expression that we cannot read.
std::unique_ptr<Filter> ParseFilter(std::string_view text);

}  // namespace hblite
