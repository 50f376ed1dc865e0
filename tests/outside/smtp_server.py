#!/usr/bin/env python3
"""smtp_server.py none|starttls|implicit|silent COMMAND...

Runs the command with $PORT naming an SMTP server on loopback, and prints what the server was told, as Python's own
parser reads it. Exits as the command does. The certificate is server.pem, in the working folder.
"""
import base64
import email.message
import email.policy
import os
import socket
import ssl
import subprocess
import sys
import threading
from typing import BinaryIO


def describe(lines: list[bytes]) -> None:
    assert all(line.endswith(b"\r\n") and line.isascii() and len(line) < 1000 for line in lines)
    message = email.message_from_bytes(b"".join(line.removeprefix(b".") for line in lines), policy=email.policy.SMTP)
    print("headers:", *message.keys())
    for name in ("From", "To", "Cc", "Subject"):
        print(f"{name}: {message[name]}")
    for part in message.walk():
        if isinstance(part, email.message.EmailMessage) and not part.is_multipart():
            print(part.get_filename(), repr(part.get_content()))


def reply_to(line: str, reader: BinaryIO, peer: socket.socket) -> str:
    if line.startswith("AUTH"):
        peer.sendall(b"334 \r\n")
        _, user, password = base64.b64decode(reader.readline()).decode().split("\0")
        print("login:", user, "over TLS" if isinstance(peer, ssl.SSLSocket) else "in the clear")
        return "235 welcome" if password == "sesame 7" else f"535 {password} is wrong"
    if line == "DATA":
        peer.sendall(b"354 go on\r\n")
        describe(list(iter(reader.readline, b".\r\n")))
    elif line != "QUIT":
        print(line)
    return "550 no such mailbox" if "nobody" in line else "250 fine"


def serve(listener: socket.socket, mode: str) -> None:
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("server.pem", "server.key")
    try:
        peer = listener.accept()[0]
        if mode == "implicit":
            peer = tls.wrap_socket(peer, server_side=True)
        peer.sendall(b"" if mode == "silent" else b"220 ready\r\n")
        reader = peer.makefile("rb")
        while line := reader.readline().decode().rstrip():
            if line.startswith("EHLO"):
                peer.sendall(b"250-here\r\n" + (b"250-STARTTLS\r\n" if mode == "starttls" else b"") + b"250 AUTH PLAIN\r\n")
            elif line == "STARTTLS":
                peer.sendall(b"220 go on\r\n")
                peer = tls.wrap_socket(peer, server_side=True)
                reader = peer.makefile("rb")
            else:
                peer.sendall(reply_to(line, reader, peer).encode() + b"\r\n")
    except OSError:
        pass


def main() -> int:
    listener = socket.create_server(("127.0.0.1", 0))
    threading.Thread(target=serve, args=(listener, sys.argv[1]), daemon=True).start()
    return subprocess.run(sys.argv[2:], env={**os.environ, "PORT": str(listener.getsockname()[1])}).returncode


if __name__ == "__main__":
    sys.exit(main())
