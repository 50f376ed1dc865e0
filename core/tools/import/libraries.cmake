weir_core_uses(expat)
