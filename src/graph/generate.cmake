add_custom_command(
  OUTPUT ${GENERATED}/graph/op_ids.h ${GENERATED}/graph/op_table.c
  COMMAND ${PYTHON} ${CMAKE_CURRENT_LIST_DIR}/compile_ops.py ${CMAKE_CURRENT_LIST_DIR}/ops.txt
          ${GENERATED}/graph
  DEPENDS ${CMAKE_CURRENT_LIST_DIR}/compile_ops.py ${CMAKE_CURRENT_LIST_DIR}/ops.txt)
target_sources(shaped_engine PRIVATE ${GENERATED}/graph/op_ids.h ${GENERATED}/graph/op_table.c)
