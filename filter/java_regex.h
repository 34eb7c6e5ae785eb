// filter/java_regex.h: rewrites a java.util.regex pattern so that PCRE2 reads it as Java 17 does.
//
// The two look alike but differ in line ends, in case, in nested classes and in which escapes
// exist. So nothing is passed through: we parse Java's syntax, apply its flags, and write each atom
// in a form that has one meaning.
#pragma once

#include <string>
#include <string_view>

namespace hblite {

// The result is for PCRE2_UTF | PCRE2_DOTALL. Throws kIllegalArgument where Java would refuse the
// pattern, and kUnsupported for what we do not translate. With `callouts`, one follows each group
// and quantifier, which are the only ways in which work can outgrow the pattern.
std::string TranslateJavaRegex(std::string_view pattern, int flags, bool callouts);

}  // namespace hblite
