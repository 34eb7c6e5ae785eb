// Debian ships fmt's compiled part only as a shared library, and its source in this header.
#include <fmt/format-inl.h>

namespace fmt::detail {
template std::locale locale_ref::get<std::locale>() const;
template char decimal_point_impl<char>(locale_ref);
template thousands_sep_result<char> thousands_sep_impl<char>(locale_ref);
}  // namespace fmt::detail
