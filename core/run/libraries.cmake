weir_core_uses(liblz4)
weir_core_uses(jansson)
