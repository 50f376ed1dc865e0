target_sources(proposals_helpers PRIVATE "${CMAKE_CURRENT_LIST_DIR}/../workbooks/made_workbook.c")
