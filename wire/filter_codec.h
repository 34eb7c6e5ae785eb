// wire/filter_codec.h: filters and comparators, to and from the messages that HBase's clients send.
#pragma once

#include <memory>
#include <string_view>

#include "hblite/comparator.h"
#include "hblite/filter.h"

namespace hbase::pb {
class Comparator;
class Filter;
}  // namespace hbase::pb

namespace hblite::wire {

inline constexpr std::string_view kFilterPackage = "org.apache.hadoop.hbase.filter.";

// Both throw kUnsupported for a class that is not built into HBase, and kDoNotRetry for a damaged
// message, a bad argument or nesting beyond kMaxFilterDepth.
std::shared_ptr<const Filter> DecodeFilter(std::string_view java_class,
                                           std::string_view serialized);
Comparator DecodeComparator(std::string_view java_class, std::string_view serialized);

// Throws kUnsupported for a filter that is not built in, or is nested beyond kMaxFilterDepth.
void EncodeFilter(const Filter& filter, hbase::pb::Filter& message);
void EncodeComparator(const Comparator& comparator, hbase::pb::Comparator& message);

}  // namespace hblite::wire
