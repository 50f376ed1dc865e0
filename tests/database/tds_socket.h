/* The endpoint's side of its one connection, plain or in TLS. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Makes a self-signed certificate, and writes it to ca.pem. */
void tds_make_certificate(const char *name, int days_left);
void tds_free_certificate(void);

bool tds_accept(int listener);
/* Before TDS 8 the handshake is wrapped in packets. */
bool tds_start_tls(bool is_wrapped);
bool tds_receive(void *bytes, size_t size);
void tds_send(const void *bytes, size_t size);
void tds_hang_up(void);
