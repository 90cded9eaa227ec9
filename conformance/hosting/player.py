"""A QuakeWorld player who stands still, and decodes no more than it needs to come in."""
from __future__ import annotations

import binascii
import re
import socket
import struct
import sys
import time

HOST = "127.0.0.1"
MSEC = 14
PATIENCE = 1.0  # seconds to wait for an answer before sending anyway
RATE = "100000000"
OUT_OF_BAND = b"\xff\xff\xff\xff"
RELIABLE = 1 << 31
CLC_MOVE, CLC_STRINGCMD = b"\x03", b"\x04"
# FTEX: client programs, float coordinates. FTE2: replacement deltas, 255 players, prediction info.
EXTENSIONS = ["0x58455446 0x40008000", "0x32455446 0x38"]
FRAGMENTS = "0x47415246 1440"  # without it, FTE drops a client whose list of players outgrows a packet
SERVERDATA = re.compile(rb"\x0bFTEX.{4}FTE2.{4}\x1c\0\0\0(.{4})", re.DOTALL)


def next_sequence(last: int) -> int:
    """Skip the numbers for which a move's checksum needs the protocol's table of salts.

    The salt is 0 where the number modulo 1020 is 512 or more. To the server the skipped numbers
    are commands that never arrived, and it has no packet of its own among them.
    """
    return last + 1 + max(0, 512 - (last + 1) % 1020)


def still_move(sequence: int) -> bytes:
    body = bytes([0, *[0, MSEC] * 3])  # no loss, then three commands with no field but their length
    checksum = binascii.crc_hqx(body + bytes([sequence & 255, 0, sequence >> 8 & 255, 0]), 0xFFFF)
    return CLC_MOVE + bytes([checksum & 255]) + body


class Player:
    """One client. It finds its cues in the reliable messages by their bytes, and decodes nothing else."""

    def __init__(self, number: int, port: int) -> None:
        self.number, self.server = number, (HOST, port)
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.bind((HOST, 0))
        self.stage = "challenge"  # then: connect, new, lists, spawn, begun, playing
        self.commands: list[str] = []
        self.level = self.sent = self.received = self.reliable_bit = 0
        self.wait_until = 0.0
        self.fragmenting, self.payload = False, b""

    def fileno(self) -> int:
        return self.socket.fileno()

    def send(self, now: float) -> None:
        if now < self.wait_until:
            return
        if self.stage in ("challenge", "connect"):
            self.socket.sendto(OUT_OF_BAND + b"getchallenge\n", self.server)
            self.stage, self.wait_until = "challenge", now + 0.1
            return
        self.sent = next_sequence(max(self.sent, self.received))
        header = struct.pack("<IIH", self.sent | (RELIABLE if self.commands else 0),
                             self.received | self.reliable_bit, self.number) + b"\0\0" * self.fragmenting
        text = b"".join(CLC_STRINGCMD + command.encode() + b"\0" for command in self.commands)
        self.socket.sendto(header + text + (still_move(self.sent) if self.stage == "playing" else b""), self.server)
        self.commands, self.wait_until = [], now + PATIENCE

    def receive(self) -> None:
        packet, sender = self.socket.recvfrom(65536)
        if sender != self.server or len(packet) < (5 if packet.startswith(OUT_OF_BAND) else 8):
            return
        if packet.startswith(OUT_OF_BAND):
            self.handshake(packet[4:])
            return
        sequence, answered = struct.unpack_from("<II", packet)
        fragment = int.from_bytes(packet[8:10], "little") if self.fragmenting else 0
        self.payload = (self.payload if fragment > 1 else b"") + packet[8 + 2 * self.fragmenting:]
        if fragment & 1:  # more of it follows
            return
        self.received = sequence & ~RELIABLE
        self.reliable_bit ^= sequence & RELIABLE
        if self.received >= self.sent:  # a server numbers its answer as the packet that it answers
            self.wait_until = 0.0
        if self.stage == "begun" and not self.commands and answered & ~RELIABLE == self.sent:
            self.stage = "playing"
        self.sign_on(self.payload if sequence & RELIABLE else b"")

    def handshake(self, reply: bytes) -> None:
        if self.stage == "challenge" and (challenge := re.match(rb"c(-?\d+)", reply)):
            info = rf"\name\player{self.number}\rate\{RATE}"
            self.fragmenting = b"FRAG" in reply
            lines = [f'connect 28 {self.number} {int(challenge[1])} "{info}"', *EXTENSIONS,
                     *[FRAGMENTS] * self.fragmenting, ""]
            self.socket.sendto(OUT_OF_BAND + "\n".join(lines).encode(), self.server)
            self.stage, self.wait_until = "connect", time.monotonic() + PATIENCE
        elif self.stage in ("challenge", "connect") and reply.startswith(b"j"):
            self.stage, self.commands, self.wait_until = "new", ["new"], 0.0
        elif reply.startswith(b"n"):
            print(f"players: player {self.number} is refused: {reply[1:]!r}", file=sys.stderr)

    def sign_on(self, reliable: bytes) -> None:
        if serverdata := SERVERDATA.search(reliable):
            self.stage, self.commands, self.level = "lists", [], struct.unpack("<i", serverdata[1])[0]
        elif b"\x09changing" in reliable:
            self.stage, self.commands = "new", []
        elif self.stage == "new" and b"\x09cmd pext\n" in reliable:
            self.commands = [" ".join(["pext", *EXTENSIONS])]
        elif self.stage == "new" and b"\x09reconnect" in reliable:
            self.commands = ["new"]
        elif self.stage == "lists" and not reliable:  # the sound and model lists have ended
            self.stage, self.commands = "spawn", [f"prespawn {self.level} 0 0"]
        elif self.stage == "spawn" and b"\x09cmd spawn " in reliable:
            self.commands = [f"spawn {self.level} 0"]
        elif self.stage == "spawn" and b"\x09skins\n" in reliable:
            self.stage, self.commands = "begun", ["enablecsqc", f"begin {self.level}"]
