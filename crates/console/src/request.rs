//! A request that has been let in.

use hyper::http::request::Parts;
use maquette_api::{ErrorKind, Result};
use serde::de::DeserializeOwned;

use crate::keys::Role;

pub struct Request {
    pub head: Parts,
    pub role: Role,
    pub body: Vec<u8>,
}

impl Request {
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_slice(&self.body).map_err(|error| {
            ErrorKind::Invalid.because(format!("the body is not the JSON that {} takes: {error}", self.head.uri.path()))
        })
    }

    pub fn query<T: DeserializeOwned>(&self) -> Result<T> {
        let query = self.head.uri.query().unwrap_or_default();
        serde_urlencoded::from_str(query)
            .map_err(|error| ErrorKind::Invalid.because(format!("the query `{query:.80}` is wrong: {error}")))
    }
}
