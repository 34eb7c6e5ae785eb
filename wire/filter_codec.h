// wire/filter_codec.h: filters and comparators from the messages that HBase's clients send.
#pragma once

#include <memory>
#include <string_view>

#include "hblite/comparator.h"
#include "hblite/filter.h"

namespace hblite::wire {

// Both throw kUnsupported for a class that is not built into HBase, and kDoNotRetry for a damaged
// message, a bad argument or nesting beyond kMaxFilterDepth.
std::shared_ptr<const Filter> DecodeFilter(std::string_view java_class,
                                           std::string_view serialized);
Comparator DecodeComparator(std::string_view java_class, std::string_view serialized);

}  // namespace hblite::wire
