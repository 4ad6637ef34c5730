set(schemas ${CMAKE_CURRENT_LIST_DIR}/schema.txt ${CMAKE_CURRENT_LIST_DIR}/custom_ops_schema.txt)
add_custom_command(
  OUTPUT ${GENERATED}/load/schema_tables.c
  COMMAND ${PYTHON} ${CMAKE_CURRENT_LIST_DIR}/compile_schema.py ${GENERATED}/load/schema_tables.c
          ${schemas}
  DEPENDS ${CMAKE_CURRENT_LIST_DIR}/compile_schema.py ${schemas})
target_sources(shaped_engine PRIVATE ${GENERATED}/load/schema_tables.c)
