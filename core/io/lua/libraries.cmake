weir_core_uses(lua5.4)
