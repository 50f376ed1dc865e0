weir_core_uses(yaml-0.1)
