layer(http history_routes http http_client site_route summary_page
      USES totals signer nlohmann_json::nlohmann_json CURL::libcurl)

if(SJOULE_CLIENT_ONLY)
  return()
endif()

pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET libmicrohttpd)
layer(http_server http_server USES http PkgConfig::microhttpd Threads::Threads)
