//! The centre's clock.

use std::time::{Duration, SystemTime};

use maquette_api::{ErrorKind, Result, Seconds};

const FASTEST: f64 = 100_000.0;

pub struct Clock {
    /// What it showed when the host's showed `since`.
    shown: f64,
    since: f64,
    speed: f64,
}

/// Unix seconds.
pub fn unix(time: SystemTime) -> f64 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs_f64()
}

pub fn host_time() -> f64 {
    unix(SystemTime::now())
}

pub fn check_speed(speed: f64) -> Result<f64> {
    let wrong =
        || ErrorKind::Invalid.because(format!("the clock can't run at {speed}: give a speed from 1 to {FASTEST}"));
    (1.0..=FASTEST).contains(&speed).then_some(speed).ok_or_else(wrong)
}

impl Clock {
    /// One that shows the host's time, unless that is before `earliest`.
    pub fn new(earliest: Seconds, speed: f64) -> Self {
        let since = host_time();
        Self { shown: since.max(earliest as f64), since, speed }
    }

    fn exactly(&self) -> f64 {
        self.shown + (host_time() - self.since).max(0.0) * self.speed
    }

    pub fn now(&self) -> Seconds {
        self.exactly() as Seconds
    }

    pub fn speed(&self) -> f64 {
        self.speed
    }

    pub fn set_speed(&mut self, speed: f64) {
        *self = Self { shown: self.exactly(), since: host_time(), speed };
    }

    /// Goes on from an earlier time.
    pub fn fall_back(&mut self, to: Seconds) {
        (self.shown, self.since) = (to as f64, host_time());
    }

    /// How long the host waits for a time.
    pub fn until(&self, time: Seconds) -> Duration {
        Duration::from_secs_f64(((time as f64 - self.exactly()) / self.speed).clamp(0.0, 86_400.0))
    }
}
