weir_core_uses(sqlite3)
