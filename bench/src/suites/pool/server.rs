//! Loads `examples/upload-server` on the loopback address. The clients share the server's cores.

use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::time::Duration;

use anyhow::Result;
use axum::body::Bytes;

use super::load::{Load, Outcome};

#[allow(dead_code, reason = "its `main` is not used here")]
#[path = "../../../../examples/upload-server/src/main.rs"]
mod example;

const PATIENCE: Option<Duration> = Some(Duration::from_secs(20));

pub fn upload(load: &Load, uses_pool: bool) -> Result<Outcome> {
    let (runtime, listener) =
        (tokio::runtime::Runtime::new()?, TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?);
    let address = listener.local_addr()?;
    runtime.spawn(example::serve(listener, uses_pool));
    load.with_threads(|| {
        let mut socket = TcpStream::connect(address)?;
        socket.set_nodelay(true)?;
        socket.set_read_timeout(PATIENCE)?;
        socket.set_write_timeout(PATIENCE)?;
        let mut answers = BufReader::new(socket.try_clone()?).lines();
        Ok(move |pieces: &[Bytes]| {
            let head = format!(
                "PUT / HTTP/1.1\r\nhost: {address}\r\ncontent-length: {}\r\n\r\n",
                load.object_len
            );
            socket.write_all(head.as_bytes())?;
            pieces.iter().try_for_each(|piece| socket.write_all(piece))?;
            let mut digests = Vec::new();
            while let Some(line) = answers.next().transpose()?.filter(|line| !line.is_empty()) {
                if let Some(("etag" | "x-content-sha256", value)) = line.split_once(": ") {
                    digests.push(value.trim_matches('"').parse()?);
                }
            }
            Ok(digests)
        })
    })
}
