cmake_minimum_required(VERSION 3.21)
project(sjoule VERSION 0.1.0 LANGUAGES C CXX)

option(SJOULE_CLIENT_ONLY "Build only the command line, without Slurm's headers, Asio or Protocol Buffers" OFF)
option(SJOULE_DEB "Lay the installation out as Debian packages, for cpack" OFF)
option(SJOULE_TESTS "Build the tests and benchmarks" OFF)
option(SJOULE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(SJOULE_FUZZ "Build the fuzzers, which needs Clang" OFF)

# Warnings are errors only where CI has shown that there are none: with Debian 12's compiler and libraries. Tests do not
# change this, since a change of flags would compile everything again.
set(toolchain "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION} ${CMAKE_LIBRARY_ARCHITECTURE}")
if(toolchain STREQUAL "GNU 12.2.0 x86_64-linux-gnu" AND NOT CMAKE_CXX_FLAGS AND NOT CMAKE_PREFIX_PATH)
  set(is_tested_toolchain ON)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Most of a small file's time goes on headers and templates that its neighbours use too. The size is limited
# because a one-line change compiles its whole batch again.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 12)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
include(GNUInstallDirs)

find_program(CCACHE ccache)
if(CCACHE)
  # With relative paths, a second checkout finds the first one's objects.
  add_compile_options(-ffile-prefix-map=${CMAKE_SOURCE_DIR}=.)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${CMAKE_SOURCE_DIR} ${CCACHE})
endif()

add_compile_options(-Wall -Wextra -Wconversion -Wshadow -ffunction-sections -fdata-sections -fstack-protector-strong)
# GCC 12 takes most uses of an inlined std::optional for uninitialised, and std::string assignment for an overlap.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized> $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
# In a unity build, GCC takes every source for a header, where a member of a file-local type would be a mistake.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
add_link_options(LINKER:--as-needed,--gc-sections,-z,relro,-z,now)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
if(is_tested_toolchain AND NOT DEFINED ENV{SJOULE_NO_WERROR})
  add_compile_options(-Werror)
endif()
if(SJOULE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()
if(SJOULE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(tl-expected REQUIRED)

add_subdirectory(src)
add_subdirectory(packaging)
if(NOT SJOULE_CLIENT_ONLY)
  add_subdirectory(tests/simulated)
endif()
if(SJOULE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
if(SJOULE_TESTS OR SJOULE_FUZZ)
  add_subdirectory(fuzz)
endif()
