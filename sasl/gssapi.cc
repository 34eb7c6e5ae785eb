#ifdef HBLITE_KERBEROS
#include "sasl/gssapi.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include "hblite/error.h"

namespace hblite::sasl::gss {
namespace {

constexpr const char* kLibrary = "libgssapi_krb5.so.2";

// RFC 1964's identifiers, in DER: 1.2.840.113554.1.2.2, and .1 below it.
gss_OID_desc kerberos_mechanism{9, const_cast<char*>("\x2a\x86\x48\x86\xf7\x12\x01\x02\x02")};
gss_OID_desc principal_name{10, const_cast<char*>("\x2a\x86\x48\x86\xf7\x12\x01\x02\x02\x01")};

void* Loaded(void* address) {
  if (address != nullptr) return address;
  throw Error(ErrorCode::kUnsupported,
              fmt::format("Kerberos needs MIT's library, which Debian has as libgssapi-krb5-2: {}",
                          dlerror()));
}

}  // namespace

void* Find(const char* function) {
  static void* const library = Loaded(dlopen(kLibrary, RTLD_NOW | RTLD_LOCAL));
  return Loaded(dlsym(library, function));
}

const Functions& Api() {
  static const Functions functions;
  return functions;
}

void Release(gss_buffer_desc& buffer) {
  if (buffer.value != nullptr) Call(Api().release_buffer, &buffer);
}

void Release(gss_name_t& name) {
  if (name != nullptr) Call(Api().release_name, &name);
}

void Release(gss_cred_id_t& credential) {
  if (credential != nullptr) Call(Api().release_cred, &credential);
}

void Release(gss_ctx_id_t& context) {
  if (context != nullptr) Call(Api().delete_sec_context, &context, GSS_C_NO_BUFFER);
}

// Kerberos's own code says more than the general one, unless it is only the library's word for 0.
std::string Status::Cause() const {
  const auto describe = [](OM_uint32 code, int kind) {
    Buffer text;
    OM_uint32 more = 0;
    Call(Api().display_status, code, kind, GSS_C_NO_OID, &more, &text.handle);
    return std::string(View(text));
  };
  const std::string detail = minor == 0 ? "" : describe(minor, GSS_C_MECH_CODE);
  return detail.empty() || detail == "Success" ? describe(major, GSS_C_GSS_CODE) : detail;
}

void Status::Check(std::string_view failure) const {
  if (!ok()) throw Error(ErrorCode::kAccessDenied, fmt::format("{}: {}", failure, Cause()));
}

gss_OID KerberosMechanism() { return &kerberos_mechanism; }

Name Import(const std::string& principal) {
  Name name;
  if (principal.empty()) return name;
  gss_buffer_desc text = Input(principal);
  Call(Api().import_name, &text, &principal_name, &name.handle)
      .Check(fmt::format("'{}' is not a Kerberos principal", principal));
  return name;
}

std::string Display(const Name& name) {
  Buffer text;
  Call(Api().display_name, name.handle, &text.handle, nullptr).Check("A principal has no name");
  return std::string(View(text));
}

}  // namespace hblite::sasl::gss
#endif
