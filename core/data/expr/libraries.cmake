weir_core_uses(libpcre2-8)
