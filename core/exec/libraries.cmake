weir_core_uses(liblz4)
