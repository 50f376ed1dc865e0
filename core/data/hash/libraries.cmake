weir_core_uses(libxxhash)
