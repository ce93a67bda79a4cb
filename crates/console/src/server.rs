//! Listens on loopback, and bounds what a client can make it hold.

use std::convert::Infallible;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use http_body_util::BodyExt;
use hyper::StatusCode;
use hyper::body::{Body, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use maquette_api::{ErrorKind, Result};
use maquette_centre::Centre;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use crate::keys::Role;
use crate::reply::Reply;
use crate::request::Request;
use crate::tokens::{Tokens, write_private};
use crate::{Console, assets, guard, routes};

const MOST_CONNECTIONS: usize = 512;
const LARGEST_HEAD: usize = 64 << 10;
const LARGEST_BODY: usize = 8 << 20;
const LARGEST_DISCARDED: u64 = 256 << 20;
/// For a request's head, which includes the time that a connection lies idle, and then for its body.
const PATIENCE: Duration = Duration::from_secs(30);

/// A centre's API and console. It serves until it is dropped.
pub struct Server {
    runtime: Option<Runtime>,
    address: SocketAddr,
    console: Arc<Console>,
}

impl Server {
    /// Listens on a port of 127.0.0.1, which the system picks if it is 0. Writes the tokens, and last the address.
    pub fn start(centre: Centre, port: u16) -> Result<Self> {
        let (runtime, listener, address) = listen(port).map_err(|error| {
            ErrorKind::Unavailable.because(format!("can't listen on port {port}: {error}; choose another with --port"))
        })?;
        let console = Arc::new(Console::new(centre.clone(), Tokens::of(centre.folder())?));
        runtime.spawn(accept(listener, console.clone()));
        write_private(&centre.folder().address(), &address.to_string())?;
        Ok(Self { runtime: Some(runtime), address, console })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// A link that opens the console as the operator, once. It holds no token.
    pub fn link(&self) -> String {
        self.console.keys.link(&self.address.to_string(), Role::Operator)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        fs::remove_file(self.console.centre.folder().address()).ok();
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_timeout(Duration::from_millis(200));
        }
    }
}

fn listen(port: u16) -> io::Result<(Runtime, TcpListener, SocketAddr)> {
    let runtime = Builder::new_multi_thread().worker_threads(1).thread_name("console").enable_all().build()?;
    let _entered = runtime.enter();
    let socket = TcpSocket::new_v4()?;
    socket.set_reuseaddr(true)?;
    socket.bind((Ipv4Addr::LOCALHOST, port).into())?;
    let address = socket.local_addr()?;
    Ok((runtime, socket.listen(4096)?, address))
}

async fn accept(listener: TcpListener, console: Arc<Console>) {
    let places = Arc::new(Semaphore::new(MOST_CONNECTIONS));
    while let Ok(place) = places.clone().acquire_owned().await {
        match listener.accept().await {
            Ok((stream, _)) => {
                let console = console.clone();
                tokio::spawn(async move { (converse(stream, console).await, place) });
            }
            // Out of descriptors, most likely, until a connection ends.
            Err(_) => sleep(Duration::from_millis(50)).await,
        }
    }
}

async fn converse(stream: TcpStream, console: Arc<Console>) {
    stream.set_nodelay(true).ok();
    let service = service_fn(|request| {
        let answered = answer(request, console.clone());
        async { Ok::<_, Infallible>(answered.await.unwrap_or_else(Reply::from).into_response()) }
    });
    let mut settings = http1::Builder::new();
    settings.timer(TokioTimer::new()).header_read_timeout(PATIENCE).max_buf_size(LARGEST_HEAD);
    settings.serve_connection(TokioIo::new(stream), service).await.ok();
}

async fn answer(request: hyper::Request<Incoming>, console: Arc<Console>) -> Result<Reply> {
    let (head, body) = request.into_parts();
    guard::check_place(&head)?;
    if let Some(asset) = assets::find(&head) {
        return Ok(asset);
    }
    let role = guard::role(&head, &console.keys)?;
    let Some(body) = read(body).await? else {
        let message = format!("a request holds at most {} MiB; stage large inputs as files", LARGEST_BODY >> 20);
        return Ok(Reply::from(ErrorKind::Invalid.because(message)).with_status(StatusCode::PAYLOAD_TOO_LARGE));
    };
    let answered = tokio::task::spawn_blocking(move || routes::answer(&console, &Request { head, role, body })).await;
    answered.map_err(|_| ErrorKind::Unavailable.because("the centre failed to answer; its terminal says why"))?
}

/// What is too large is still read to its end, since a client that is cut off while it writes never sees the reason.
async fn read(mut body: Incoming) -> Result<Option<Vec<u8>>> {
    let broken = |cause: String| ErrorKind::Invalid.because(format!("the request's body did not arrive: {cause}"));
    if body.size_hint().lower() > LARGEST_DISCARDED {
        return Ok(None);
    }
    let whole = async {
        let mut kept = Some(Vec::new());
        while let Some(frame) = body.frame().await {
            let part = frame.map_err(|error| broken(error.to_string()))?.into_data().unwrap_or_default();
            kept = kept.filter(|bytes| bytes.len() + part.len() <= LARGEST_BODY);
            kept.iter_mut().for_each(|bytes| bytes.extend_from_slice(&part));
        }
        Ok(kept)
    };
    timeout(PATIENCE, whole).await.map_err(|error| broken(error.to_string()))?
}
