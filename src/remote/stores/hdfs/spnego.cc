// libcurl calls the same library for SPNEGO, but cannot be told which ticket cache to use.
#include "remote/stores/hdfs/spnego.h"

#include <gssapi/gssapi.h>
#include <gssapi/gssapi_ext.h>

#include "kernel/base/error.h"
#include "kernel/base/text.h"

namespace nunatak {
namespace {

std::string take(gss_buffer_desc& buffer) {
  std::string text(static_cast<const char*>(buffer.value), buffer.length);
  OM_uint32 minor = 0;
  gss_release_buffer(&minor, &buffer);
  return text;
}

class Login {
 public:
  explicit Login(const std::string& host) : service_("HTTP@" + host) {}
  Login(const Login&) = delete;
  Login& operator=(const Login&) = delete;
  ~Login() {
    gss_delete_sec_context(&minor_, &context_, GSS_C_NO_BUFFER);
    gss_release_cred(&minor_, &credentials_);
    gss_release_name(&minor_, &name_);
  }

  std::string first_token(const std::string& ticket_cache) {
    char spnego_id[] = "\x2b\x06\x01\x05\x05\x02";  // 1.3.6.1.5.5.2
    gss_OID_desc spnego{sizeof(spnego_id) - 1, spnego_id};
    gss_OID_set_desc mechanisms{1, &spnego};
    gss_key_value_element_desc cache{"ccache", ticket_cache.c_str()};
    const gss_key_value_set_desc store{1, &cache};
    gss_buffer_desc service{service_.size(), service_.data()};
    gss_buffer_desc token{};
    check(gss_import_name(&minor_, &service, GSS_C_NT_HOSTBASED_SERVICE, &name_));
    check(gss_acquire_cred_from(&minor_, GSS_C_NO_NAME, GSS_C_INDEFINITE, &mechanisms,
                                GSS_C_INITIATE, ticket_cache.empty() ? nullptr : &store,
                                &credentials_, nullptr, nullptr));
    check(gss_init_sec_context(&minor_, credentials_, &context_, name_, &spnego, 0, 0,
                               GSS_C_NO_CHANNEL_BINDINGS, GSS_C_NO_BUFFER, nullptr, &token, nullptr,
                               nullptr));
    return take(token);
  }

 private:
  void check(OM_uint32 major) {
    if (GSS_ERROR(major) == 0) return;
    const OM_uint32 cause = minor_;
    OM_uint32 more = 0;
    gss_buffer_desc message{};
    gss_display_status(&minor_, cause != 0 ? cause : major,
                       cause != 0 ? GSS_C_MECH_CODE : GSS_C_GSS_CODE, GSS_C_NO_OID, &more,
                       &message);
    fail(kDenied,
         "the Kerberos login to {} failed: {}. Run kinit, or set hdfs.kerberos_ticket or "
         "hdfs.delegation-token",
         service_, printable(take(message)));
  }

  std::string service_;
  OM_uint32 minor_ = 0;
  gss_name_t name_ = GSS_C_NO_NAME;
  gss_cred_id_t credentials_ = GSS_C_NO_CREDENTIAL;
  gss_ctx_id_t context_ = GSS_C_NO_CONTEXT;
};

}  // namespace

std::string spnego_authorization(const std::string& host, const std::string& ticket_cache) {
  return "Negotiate " + to_base64(Login(host).first_token(ticket_cache));
}

}  // namespace nunatak
