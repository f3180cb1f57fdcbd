# Cairo is loaded only to write a PNG, so the build takes just its header.
find_path(CAIRO_INCLUDE_DIR cairo/cairo.h REQUIRED)
layer(picture drawing png_writer svg_writer terminal_chart USES text_output system ${CMAKE_DL_LIBS})
target_include_directories(picture SYSTEM PRIVATE ${CAIRO_INCLUDE_DIR})
