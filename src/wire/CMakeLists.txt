# libmunge is loaded only to sign or verify, so the build takes just its header.
find_path(MUNGE_INCLUDE_DIR munge.h REQUIRED)
pkg_check_modules(nettle REQUIRED IMPORTED_TARGET nettle)
layer(wire_local wire hook_codec hook_notes USES system)
layer(wire_client wire accounted_codec history_routes http http_client signer
      USES history system nlohmann_json::nlohmann_json fmt::fmt CURL::libcurl PkgConfig::nettle ${CMAKE_DL_LIBS})
target_include_directories(wire_client SYSTEM PRIVATE ${MUNGE_INCLUDE_DIR})

if(SJOULE_CLIENT_ONLY)
  return()
endif()

find_package(Protobuf REQUIRED)
pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET libmicrohttpd)
find_path(ASIO_INCLUDE_DIR asio/io_context.hpp REQUIRED)
protobuf_generate_cpp(protocol_source protocol_header sjoule.proto checkpoint.proto)
add_library(protocol STATIC ${protocol_source})
target_include_directories(protocol SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(protocol PUBLIC protobuf::libprotobuf-lite)
target_compile_options(protocol PRIVATE -w)
layer(wire wire checkpoint_codec event_loop http_server link lobby messages records summary_codec uplink
      USES system wire_local wire_client protocol PkgConfig::microhttpd Threads::Threads)
target_include_directories(wire SYSTEM PRIVATE ${ASIO_INCLUDE_DIR})
