//! The HTTP request by which a WebSocket opens, and its reply.

use base64::prelude::{BASE64_STANDARD, Engine};
use sha1::{Digest, Sha1};

const SUBPROTOCOL: &str = "fteqw";
/// What RFC 6455 has the key hashed with.
const KEY_SUFFIX: &str = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";

/// `None` until the request is whole. Then the reply, if it asks for a WebSocket of ours.
pub(crate) fn handshake(bytes: &[u8]) -> Option<Option<String>> {
    let mut headers = [httparse::EMPTY_HEADER; 64];
    let mut request = httparse::Request::new(&mut headers);
    let parsed = request.parse(bytes);
    if parsed.is_ok_and(|it| it.is_partial()) {
        return None;
    }
    let values = |name: &'static str| {
        let named = request.headers.iter().filter(move |it| it.name.eq_ignore_ascii_case(name));
        named.flat_map(|it| it.value.split(|&byte| byte == b',')).map(<[u8]>::trim_ascii)
    };
    let has = |name, value: &str| values(name).any(|it| it.eq_ignore_ascii_case(value.as_bytes()));
    let is_ours = parsed.is_ok()
        && has("Upgrade", "websocket")
        && has("Sec-WebSocket-Version", "13")
        && has("Sec-WebSocket-Protocol", SUBPROTOCOL);
    Some(values("Sec-WebSocket-Key").next().filter(|_| is_ours).map(|key| {
        let proof =
            BASE64_STANDARD.encode(Sha1::new_with_prefix(key).chain_update(KEY_SUFFIX).finalize());
        format!(
            "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\
             Sec-WebSocket-Accept: {proof}\r\nSec-WebSocket-Protocol: {SUBPROTOCOL}\r\n\r\n"
        )
    }))
}

#[test]
fn the_handshake_answers_the_key_of_rfc_6455_and_only_for_our_subprotocol() {
    let request = "GET /x HTTP/1.1\r\nupgrade: WebSocket\r\nSec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n\
        Sec-WebSocket-Protocol: chat, fteqw\r\nSec-WebSocket-Version: 13\r\n\r\n";
    let reply = handshake(request.as_bytes()).unwrap().unwrap();
    assert!(reply.contains("Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\n"));
    assert_eq!(handshake(request.replace("fteqw", "quake").as_bytes()), Some(None));
    assert!((0..request.len()).all(|end| handshake(&request.as_bytes()[..end]).is_none()));
    assert_eq!(handshake(b"\xff\xff\xff\xffstatus"), Some(None));
}
