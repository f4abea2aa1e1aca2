#include "remote/http/authorities.h"

#include <unistd.h>

#include <cstdlib>

namespace nunatak {

std::string system_ca_file() {
  for (const char* variable : {"SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"}) {
    const char* path = std::getenv(variable);
    if (path != nullptr && *path != '\0') return path;
  }
  for (const char* path : {
           "/etc/ssl/certs/ca-certificates.crt",                 // Debian, Arch and Alpine.
           "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // Fedora and RHEL.
           "/etc/pki/tls/certs/ca-bundle.crt",
           "/etc/ssl/ca-bundle.pem",  // SUSE.
           "/etc/ssl/cert.pem",       // macOS and the BSDs.
       }) {
    if (access(path, R_OK) == 0) return path;
  }
  return "";
}

}  // namespace nunatak
