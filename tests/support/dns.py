"""Stands in for Docker's DNS, inside a network namespace: one name, with an address for each replica."""

import socket
import socketserver
import struct
import threading

ADDRESS = "127.0.0.11"

_A = b"\0\1\0\1"
_NAME = b"\x08manyways\0"
_DOCKERS_TTL = 600


class _Answer(socketserver.BaseRequestHandler):
    def handle(self):
        query, sender = self.request
        question = query[12 : query.index(b"\0", 12) + 5]
        addresses = list(self.server.addresses) if question == _NAME + _A else []
        flags = 0x8180 if self.server.addresses else 0x8183  # The second says that there is no such name.
        reply = query[:2] + struct.pack("!5H", flags, 1, len(addresses), 0, 0) + question
        for address in addresses:
            reply += b"\xc0\x0c" + _A + struct.pack("!IH", _DOCKERS_TTL, 4) + socket.inet_aton(address)
        sender.sendto(reply, self.client_address)


class Dns(socketserver.UDPServer):
    def __init__(self, addresses):
        super().__init__((ADDRESS, 53), _Answer)
        self.addresses = addresses
        threading.Thread(target=self.serve_forever, daemon=True).start()
