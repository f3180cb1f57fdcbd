# libmunge is loaded only to sign or verify, so the build takes just its header.
find_path(MUNGE_INCLUDE_DIR munge.h REQUIRED)
pkg_check_modules(nettle REQUIRED IMPORTED_TARGET nettle)
layer(wire_local wire hook_codec hook_notes USES system)
layer(signer wire signer USES system fmt::fmt PkgConfig::nettle ${CMAKE_DL_LIBS})
target_include_directories(signer SYSTEM PRIVATE ${MUNGE_INCLUDE_DIR})
layer(wire_client wire accounted_codec history_routes http http_client
      USES history signer nlohmann_json::nlohmann_json CURL::libcurl)

if(SJOULE_CLIENT_ONLY)
  return()
endif()

find_package(Protobuf REQUIRED)
pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET libmicrohttpd)
find_path(ASIO_INCLUDE_DIR asio/io_context.hpp REQUIRED)
protobuf_generate_cpp(protocol_source protocol_header sjoule.proto checkpoint.proto)
add_custom_target(protocol_headers DEPENDS ${protocol_header})
add_library(protocol STATIC ${protocol_source})
add_dependencies(protocol protocol_headers)
target_include_directories(protocol SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(protocol PUBLIC protobuf::libprotobuf-lite)
target_compile_options(protocol PRIVATE -w)
layer(wire wire checkpoint_codec event_loop link messages records summary_codec uplink
      USES history signer wire_local protocol Threads::Threads)
target_include_directories(wire SYSTEM PRIVATE ${ASIO_INCLUDE_DIR})
layer(http_server wire http_server lobby USES wire_client PkgConfig::microhttpd Threads::Threads)
