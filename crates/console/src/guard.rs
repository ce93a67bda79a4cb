//! Who may ask: only this host's own pages and programs, and only with a secret.

use hyper::header::{AUTHORIZATION, HOST, HeaderName, ORIGIN};
use hyper::http::request::Parts;
use maquette_api::{ErrorKind, Result};

use crate::keys::{Keys, Role};

pub const SESSION: &str = "/console/session";

/// A header that is there exactly once, as text.
pub fn header(head: &Parts, name: HeaderName) -> Option<&str> {
    let mut values = head.headers.get_all(name).iter();
    values.next().filter(|_| values.next().is_none())?.to_str().ok()
}

/// Any port will do, so that a tunnel may have another.
fn is_loopback(host: &str) -> bool {
    let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    ["127.0.0.1", "localhost", "[::1]"].iter().any(|own| own.eq_ignore_ascii_case(name))
}

/// Refuses a name that someone else's DNS has pointed at this host, and any page but the console.
pub fn check_place(head: &Parts) -> Result<()> {
    let Some(host) = header(head, HOST).filter(|host| is_loopback(host)) else {
        return Err(ErrorKind::Forbidden
            .because("the Host header must be 127.0.0.1 or localhost; from afar, use an SSH tunnel"));
    };
    let origin = header(head, ORIGIN).and_then(|origin| origin.strip_prefix("http://"));
    if head.headers.contains_key(ORIGIN) && !origin.is_some_and(|origin| origin.eq_ignore_ascii_case(host)) {
        return Err(
            ErrorKind::Forbidden.because("the Origin header is another site's; only the console's own pages may call")
        );
    }
    Ok(())
}

pub fn bearer(head: &Parts) -> Option<&str> {
    let (scheme, secret) = header(head, AUTHORIZATION)?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(secret.trim())
}

/// A ticket is good for nothing but starting a session.
pub fn role(head: &Parts, keys: &Keys) -> Result<Role> {
    let unknown = |message: &str| ErrorKind::Unauthorized.because(message);
    let secret = bearer(head)
        .ok_or_else(|| unknown("send the header `Authorization: Bearer TOKEN`, with a token from the state folder"))?;
    let signs_in = head.method == hyper::Method::POST && head.uri.path() == SESSION;
    match keys.role(secret) {
        Some(role) => Ok(role),
        None if signs_in => {
            keys.redeem(secret).ok_or_else(|| unknown("that is no token of this centre, or a link that is spent"))
        }
        None => Err(unknown("the token is not this centre's, or the centre has started again since you signed in")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_names_of_loopback_pass() {
        for host in ["127.0.0.1", "127.0.0.1:80", "LocalHost:8080", "[::1]", "[::1]:9"] {
            assert!(is_loopback(host), "{host}");
        }
        for host in
            ["", "localhost.example", "127.0.0.1.example:80", "localhost:80@example", "localhost:", "0.0.0.0:80"]
        {
            assert!(!is_loopback(host), "{host}");
        }
    }
}
