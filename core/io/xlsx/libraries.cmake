weir_core_uses(libzip)
weir_core_uses(expat)
