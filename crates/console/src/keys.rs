//! The secrets that open the centre: its two tokens, browsers' sessions, and the tickets of links.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use subtle::ConstantTimeEq;

use crate::lock;
use crate::tokens::{Tokens, secret};

/// Of sessions, and of tickets, for each role. The oldest makes way.
const MOST: usize = 256;
const TICKET_LIFE: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Viewer,
    Operator,
}

struct Key {
    secret: String,
    role: Role,
    made: Instant,
}

fn is_same(one: &str, other: &str) -> bool {
    one.as_bytes().ct_eq(other.as_bytes()).into()
}

#[derive(Default)]
struct Ring(Mutex<VecDeque<Key>>);

impl Ring {
    fn issue(&self, role: Role) -> String {
        let (secret, mut keys) = (secret(), lock(&self.0));
        keys.push_front(Key { secret: secret.clone(), role, made: Instant::now() });
        let surplus = keys.iter().enumerate().filter(|(_, key)| key.role == role).nth(MOST).map(|(index, _)| index);
        surplus.and_then(|index| keys.remove(index));
        secret
    }

    fn take(&self, secret: &str) -> Option<Key> {
        let mut keys = lock(&self.0);
        let index = keys.iter().position(|key| is_same(&key.secret, secret))?;
        keys.remove(index)
    }
}

pub struct Keys {
    tokens: Tokens,
    sessions: Ring,
    tickets: Ring,
}

impl Keys {
    pub fn new(tokens: Tokens) -> Self {
        Self { tokens, sessions: Ring::default(), tickets: Ring::default() }
    }

    /// Of a token or a session.
    pub fn role(&self, secret: &str) -> Option<Role> {
        let tokens = [(&self.tokens.operator, Role::Operator), (&self.tokens.viewer, Role::Viewer)];
        let token = tokens.into_iter().find(|(token, _)| is_same(token, secret));
        let session = || lock(&self.sessions.0).iter().find(|key| is_same(&key.secret, secret)).map(|key| key.role);
        token.map(|(_, role)| role).or_else(session)
    }

    /// The ticket is in the fragment, which a browser sends to no one. By the time it is in the history it is spent.
    pub fn link(&self, host: &str, role: Role) -> String {
        format!("http://{host}/#ticket={}", self.tickets.issue(role))
    }

    pub fn redeem(&self, ticket: &str) -> Option<Role> {
        self.tickets.take(ticket).filter(|key| key.made.elapsed() < TICKET_LIFE).map(|key| key.role)
    }

    pub fn begin_session(&self, role: Role) -> String {
        self.sessions.issue(role)
    }

    pub fn end_session(&self, secret: &str) {
        self.sessions.take(secret);
    }
}
