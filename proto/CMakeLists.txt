pkg_check_modules(PROTOBUF_C REQUIRED IMPORTED_TARGET GLOBAL libprotobuf-c)
find_program(PROTOC protoc HINTS /usr/bin REQUIRED)

file(GLOB_RECURSE protos CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.proto)
list(TRANSFORM protos REPLACE "(.*)\\.proto" "${GENERATED}/\\1.pb-c.c" OUTPUT_VARIABLE sources)
list(TRANSFORM protos REPLACE "(.*)\\.proto" "${GENERATED}/\\1.pb-c.h" OUTPUT_VARIABLE headers)

# The descriptor set is what server reflection serves.
file(MAKE_DIRECTORY ${GENERATED})
add_custom_command(
  OUTPUT ${sources} ${headers} ${GENERATED}/descriptors.pb
  COMMAND ${PROTOC} -I . --c_out=${GENERATED} --descriptor_set_out=${GENERATED}/descriptors.pb
          ${protos}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  DEPENDS ${protos})

add_library(shaped_proto STATIC ${sources})
target_include_directories(shaped_proto SYSTEM PUBLIC ${GENERATED})
target_link_libraries(shaped_proto PUBLIC PkgConfig::PROTOBUF_C)
