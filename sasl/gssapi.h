// sasl/gssapi.h: MIT Kerberos's GSS-API, loaded when first called.
//
// Linked in the usual way, its six shared libraries would slow every start, and be needed on
// machines that never use them. Debian has no static build.
#pragma once

#include <gssapi/gssapi.h>
#include <gssapi/gssapi_ext.h>

#include <string>
#include <string_view>
#include <utility>

namespace hblite::sasl::gss {

// Throws kUnsupported if the library cannot be loaded.
void* Find(const char* function);

struct Functions {
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is also a name that is declared.
#define HBLITE_GSS(name) \
  decltype(&gss_##name) name = reinterpret_cast<decltype(&gss_##name)>(Find("gss_" #name))
  // NOLINTEND(bugprone-macro-parentheses)
  HBLITE_GSS(accept_sec_context);
  HBLITE_GSS(acquire_cred_from);
  HBLITE_GSS(delete_sec_context);
  HBLITE_GSS(display_name);
  HBLITE_GSS(display_status);
  HBLITE_GSS(import_name);
  HBLITE_GSS(init_sec_context);
  HBLITE_GSS(inquire_cred);
  HBLITE_GSS(release_buffer);
  HBLITE_GSS(release_cred);
  HBLITE_GSS(release_name);
  HBLITE_GSS(unwrap);
  HBLITE_GSS(wrap);
  HBLITE_GSS(wrap_size_limit);
#undef HBLITE_GSS
};

const Functions& Api();

void Release(gss_buffer_desc& buffer);
void Release(gss_name_t& name);
void Release(gss_cred_id_t& credential);
void Release(gss_ctx_id_t& context);

// Something that the library allocated.
template <typename Handle>
struct Owned {
  Owned() = default;
  Owned(Owned&& other) noexcept : handle(std::exchange(other.handle, {})) {}
  Owned& operator=(Owned&& other) noexcept {
    std::swap(handle, other.handle);
    return *this;
  }
  // NOLINTNEXTLINE(bugprone-exception-escape): whoever got a handle has loaded the library.
  ~Owned() { Release(handle); }

  Handle handle{};
};

using Buffer = Owned<gss_buffer_desc>;
using Name = Owned<gss_name_t>;
using Credential = Owned<gss_cred_id_t>;
using Context = Owned<gss_ctx_id_t>;

inline std::string_view View(const Buffer& buffer) {
  return {static_cast<const char*>(buffer.handle.value), buffer.handle.length};
}

// The library only reads it, though its type does not say so.
inline gss_buffer_desc Input(std::string_view bytes) {
  return {bytes.size(), const_cast<char*>(bytes.data())};
}

// The two codes that every call returns.
struct Status {
  OM_uint32 major = GSS_S_COMPLETE;
  OM_uint32 minor = 0;

  [[nodiscard]] bool ok() const { return major == GSS_S_COMPLETE; }
  [[nodiscard]] std::string Cause() const;

  // Unless it is ok, throws kAccessDenied with `failure` and the cause.
  void Check(std::string_view failure) const;
};

template <typename... Parameters, typename... Arguments>
Status Call(OM_uint32 (*function)(OM_uint32*, Parameters...), Arguments... arguments) {
  Status status;
  status.major = function(&status.minor, arguments...);
  return status;
}

gss_OID KerberosMechanism();

// An empty principal gives no name, which stands for the default.
Name Import(const std::string& principal);
std::string Display(const Name& name);

}  // namespace hblite::sasl::gss
