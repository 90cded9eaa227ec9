//! The Debug Adapter Protocol.

use std::io::Cursor;

use qs_debug::{Debugger, dap};
use serde_json::{Value, json};

use crate::games::{run, source_folder, sources};

fn exchange(input: Vec<u8>) -> std::io::Result<String> {
    let mut output = Vec::new();
    dap::serve(Cursor::new(input), &mut output, &|_| Debugger::new(run("burning"), sources()))?;
    let (mut rest, mut lines) = (&String::from_utf8(output).unwrap()[..], String::new());
    while let Some((header, after)) = rest.split_once("\r\n\r\n") {
        let body;
        (body, rest) = after.split_at(header["Content-Length: ".len()..].parse().unwrap());
        lines +=
            &(body.replace(&json!(source_folder()).to_string().replace('"', ""), "SRC") + "\n");
    }
    Ok(lines)
}

fn framed(requests: &[(&str, Value)]) -> Vec<u8> {
    let frame = |((command, arguments), seq): (&(&str, Value), u32)| {
        let body =
            json!({ "seq": seq, "type": "request", "command": command, "arguments": arguments })
                .to_string();
        format!("Content-Length: {}\r\n\r\n{body}", body.len()).into_bytes()
    };
    requests.iter().zip(1..).flat_map(frame).collect()
}

#[test]
fn an_editor_sets_a_breakpoint_reads_variables_and_goes_back() {
    let (thread, source) =
        (json!({ "threadId": 1 }), json!({ "path": source_folder().join("embers.qc") }));
    let requests = [
        ("initialize", json!({ "adapterID": "qs" })),
        ("next", thread.clone()),
        ("launch", json!({})),
        (
            "setBreakpoints",
            json!({ "source": source, "breakpoints": [{ "line": 30, "condition": "self.embers" }, { "line": 900 }] }),
        ),
        ("configurationDone", Value::Null),
        ("threads", Value::Null),
        ("stackTrace", thread.clone()),
        ("scopes", json!({ "frameId": 1 })),
        ("variables", json!({ "variablesReference": 1 })),
        ("dataBreakpointInfo", json!({ "variablesReference": 4, "name": "embers" })),
        ("evaluate", json!({ "expression": "hearth.origin", "frameId": 2 })),
        ("stepBack", thread.clone()),
        ("stackTrace", json!({ "threadId": 1, "levels": 1 })),
        ("setBreakpoints", json!({ "source": source })),
        ("continue", thread.clone()),
        (
            "setDataBreakpoints",
            json!({ "breakpoints": [{ "dataId": "server(entity(1).embers)" }] }),
        ),
        ("reverseContinue", thread),
        ("variables", json!({ "variablesReference": 99 })),
        ("scopes", json!({})),
        ("readMemory", json!({})),
    ];
    insta::assert_snapshot!(exchange(framed(&requests)).unwrap());
}

#[test]
fn what_is_not_the_protocol_is_an_error() {
    for input in [
        "hello\n",
        "Content-Length: 99999999999\r\n\r\n",
        "Content-Length: 2\r\n\r\n{}",
        "Content-Length: 9\r\n\r\n{",
    ] {
        assert!(exchange(input.into()).is_err(), "{input}");
    }
}
