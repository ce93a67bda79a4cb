//! Answers, and the headers that keep a browser from making more of them than they are.

use std::convert::Infallible;
use std::pin::Pin;
use std::task::{Context, Poll};

use http_body_util::{Either, Full};
use hyper::body::{Body, Bytes, Frame};
use hyper::header::{self, HeaderValue};
use hyper::{Response, StatusCode};
use maquette_api::{Error, ErrorKind};
use serde::Serialize;
use tokio::sync::mpsc::Receiver;

/// For all but the console's own two documents.
const INERT: &str = "default-src 'none'; frame-ancestors 'none'; sandbox";
pub const TEXT: &str = "text/plain; charset=utf-8";
pub const HTML: &str = "text/html; charset=utf-8";

pub struct Stream(Receiver<Bytes>);

impl Body for Stream {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(mut self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        self.0.poll_recv(task).map(|part| part.map(|bytes| Ok(Frame::data(bytes))))
    }
}

type Content = Either<Full<Bytes>, Stream>;

pub struct Reply {
    status: StatusCode,
    media: &'static str,
    policy: &'static str,
    content: Content,
}

impl Reply {
    pub fn new(media: &'static str, content: impl Into<Bytes>) -> Self {
        Self { status: StatusCode::OK, media, policy: INERT, content: Either::Left(Full::new(content.into())) }
    }

    pub fn stream(parts: Receiver<Bytes>) -> Self {
        Self { content: Either::Right(Stream(parts)), ..Self::new("text/event-stream", "") }
    }

    pub fn json(value: &impl Serialize) -> Self {
        match serde_json::to_string(value) {
            Ok(text) => Self::new("application/json", text + "\n"),
            Err(error) => ErrorKind::Unavailable.because(format!("the answer has no form in JSON: {error}")).into(),
        }
    }

    pub fn with_status(self, status: StatusCode) -> Self {
        Self { status, ..self }
    }

    /// With another content security policy.
    pub fn with_policy(self, policy: &'static str) -> Self {
        Self { policy, ..self }
    }

    pub fn into_response(self) -> Response<Content> {
        let mut response = Response::new(self.content);
        *response.status_mut() = self.status;
        let headers = [
            (header::CONTENT_TYPE, self.media),
            (header::CONTENT_SECURITY_POLICY, self.policy),
            (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
            (header::CACHE_CONTROL, "no-store"),
        ];
        let challenge = (self.status == StatusCode::UNAUTHORIZED).then_some((header::WWW_AUTHENTICATE, "Bearer"));
        let headers = headers.into_iter().chain(challenge);
        response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
        response
    }
}

impl From<Error> for Reply {
    fn from(error: Error) -> Self {
        Self::json(&error).with_status(StatusCode::from_u16(error.kind.status()).unwrap_or(StatusCode::BAD_REQUEST))
    }
}
