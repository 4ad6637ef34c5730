find_library(HTTP_PARSER http_parser REQUIRED)
target_link_libraries(shaped_service PUBLIC ${HTTP_PARSER})

# Reflection serves the descriptors from the program itself.
add_custom_command(
  OUTPUT ${GENERATED}/server/descriptors.inc
  COMMAND ${CMAKE_COMMAND} -DINPUT=${GENERATED}/descriptors.pb
          -DOUTPUT=${GENERATED}/server/descriptors.inc -P ${CMAKE_CURRENT_LIST_DIR}/embed.cmake
  DEPENDS shaped_proto ${CMAKE_CURRENT_LIST_DIR}/embed.cmake)
target_sources(shaped_service PRIVATE ${GENERATED}/server/descriptors.inc)
