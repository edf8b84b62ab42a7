//! A server that answers `PUT` with the ETag and the SHA-256 of the body, which it does not keep.
//!
//! ```sh
//! cargo run --release -- 127.0.0.1:8080
//! curl --include --upload-file Cargo.toml http://127.0.0.1:8080/
//! ```
//!
//! With `--rustcrypto` after the address it is the same server with ordinary hashers, for comparison.

use std::error::Error;
use std::{env, io, net};

use abreast::Algorithm::{Md5, Sha256};
use abreast::{Digest, Pool};
use axum::Router;
use axum::body::Body;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::put;
use axum::serve::ListenerExt;
use http_body_util::BodyExt;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;

fn main() -> Result<(), Box<dyn Error>> {
    let address = env::args().nth(1).unwrap_or("127.0.0.1:8080".into());
    let listener = net::TcpListener::bind(address)?;
    println!("listening on {}", listener.local_addr()?);
    let uses_pool = env::args().nth(2).is_none_or(|flag| flag != "--rustcrypto");
    Ok(Runtime::new()?.block_on(serve(listener, uses_pool))?)
}

pub async fn serve(listener: net::TcpListener, uses_pool: bool) -> io::Result<()> {
    // One pool serves all connections. Only those that are in the same pool can share lanes.
    let pool = Pool::with_algorithms([Md5, Sha256]).map_err(io::Error::other)?;
    let handler = if uses_pool { put(upload) } else { put(upload_with_rustcrypto) };
    let app = Router::new().fallback(handler).with_state(pool);

    listener.set_nonblocking(true)?;
    let listener = TcpListener::from_std(listener)?.tap_io(|socket| drop(socket.set_nodelay(true)));
    axum::serve(listener, app).await
}

async fn upload(State(pool): State<Pool>, mut body: Body) -> Result<Response, StatusCode> {
    // If the client goes away, the stream is dropped, and the pool forgets its pieces.
    let mut stream = pool.stream();
    while let Some(frame) = body.frame().await {
        if let Ok(piece) = frame.map_err(|_| StatusCode::BAD_REQUEST)?.into_data() {
            // A real server would store a clone of the piece too. Cloning `Bytes` copies nothing.
            stream.update_async(piece).await;
        }
    }
    let digests = stream.finalize_async().await;
    Ok(answer(digests[0], digests[1]))
}

async fn upload_with_rustcrypto(mut body: Body) -> Result<Response, StatusCode> {
    use sha2::Digest as _;

    let (mut md5, mut sha256) = (md5::Md5::new(), sha2::Sha256::new());
    while let Some(frame) = body.frame().await {
        if let Ok(piece) = frame.map_err(|_| StatusCode::BAD_REQUEST)?.into_data() {
            md5.update(&piece);
            sha256.update(&piece);
        }
    }
    Ok(answer(md5.finalize().0.into(), sha256.finalize().0.into()))
}

fn answer(md5: Digest, sha256: Digest) -> Response {
    [("etag", format!("\"{md5}\"")), ("x-content-sha256", sha256.to_string())].into_response()
}
