weir_core_uses(libpcre2-8)
weir_core_uses(nettle)
