//! Spaces out requests.

use std::{sync::Arc, time::Duration};

use tokio::{
    sync::Mutex,
    time::{Interval, MissedTickBehavior, interval},
};

/// So many turns a second, however often it is cloned. Idle time is not made up for by a burst.
#[derive(Clone)]
pub struct RateLimit(Arc<Mutex<Interval>>);

impl RateLimit {
    pub fn per_second(turns: u32) -> Self {
        let mut turns = interval((Duration::from_secs(1) / turns.max(1)).max(Duration::from_nanos(1)));
        turns.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Self(Arc::new(Mutex::new(turns)))
    }

    pub async fn wait_for_turn(&self) {
        self.0.lock().await.tick().await;
    }
}
