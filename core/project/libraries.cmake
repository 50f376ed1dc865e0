weir_core_uses(jansson)
weir_core_uses(yaml-0.1)
