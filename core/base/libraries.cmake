weir_core_uses(libutf8proc)
