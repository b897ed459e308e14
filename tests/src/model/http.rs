//! Just enough HTTP: one request per connection, its length known in advance.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use serde_json::Value;

pub(crate) struct Request {
    pub path: String,
    /// Names are in lower case.
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

pub(crate) struct Response {
    status: u16,
    pub headers: Vec<(String, String)>,
    body: Vec<u8>,
    /// The body seems to go on, until the client hangs up.
    is_endless: bool,
}

impl Response {
    pub fn json(status: u16, body: &Value) -> Self {
        Self::new(status, "application/json", body.to_string().into())
    }

    pub fn file(bytes: Vec<u8>) -> Self {
        Self::new(200, "application/octet-stream", bytes)
    }

    /// Server-sent events, each named after its `type`.
    pub fn events(events: &[Value]) -> Self {
        let frame = |event: &Value| {
            format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap())
        };
        Self::new(200, "text/event-stream", events.iter().map(frame).collect::<String>().into())
    }

    pub fn endless(mut self) -> Self {
        self.headers.retain(|(name, _)| name != "content-length");
        Self { is_endless: true, ..self }
    }

    fn new(status: u16, content_type: &str, body: Vec<u8>) -> Self {
        let headers = vec![
            ("content-type".into(), content_type.into()),
            ("content-length".into(), body.len().to_string()),
            ("connection".into(), "close".into()),
        ];
        Self { status, headers, body, is_endless: false }
    }
}

pub(crate) fn serve(
    mut stream: TcpStream,
    answer: impl FnOnce(Request) -> Response,
) -> io::Result<()> {
    let Response { status, headers, body, is_endless } = answer(read(&stream)?);
    let headers: String =
        headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let head = format!("HTTP/1.1 {status} Scripted\r\n{headers}\r\n");
    stream.write_all(&[head.into_bytes(), body].concat())?;
    if is_endless {
        io::copy(&mut stream, &mut io::sink())?;
    }
    Ok(())
}

fn read(stream: &TcpStream) -> io::Result<Request> {
    let mut reader = BufReader::new(stream);
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        if reader.read_until(b'\n', &mut head)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    let mut slots = [httparse::EMPTY_HEADER; 100];
    let mut parsed = httparse::Request::new(&mut slots);
    parsed.parse(&head).map_err(io::Error::other)?;
    let headers: BTreeMap<_, _> = (parsed.headers.iter())
        .map(|header| (header.name.to_lowercase(), String::from_utf8_lossy(header.value).into()))
        .collect();
    let length = headers.get("content-length").map_or(Ok(0), |length: &String| length.parse());
    let mut body = vec![0; length.map_err(io::Error::other)?];
    reader.read_exact(&mut body)?;
    Ok(Request { path: parsed.path.unwrap_or_default().into(), headers, body })
}
