//! Notices a report that somebody else keeps overwriting, so that the two don't take turns without end.

use std::{collections::HashMap, time::Duration};

use tokio::time::Instant;

use crate::{
    model::Name,
    report::{Digest, ReportKey},
};

/// An edit or a deletion is repaired at once, this many times.
const FREE_REPAIRS: u32 = 3;
const PAUSE: Duration = Duration::from_secs(60);
/// A report that has needed no repair for this long starts afresh. The other writer may pause too, so it is longer.
const MEMORY: Duration = Duration::from_secs(180);

/// What a write makes of a report: its content and owner. `None` deletes it.
pub type Content = Option<(Digest, Option<Name>)>;

struct LastWrite {
    content: Content,
    at: Instant,
    repairs: u32,
    repaired_at: Instant,
}

/// The recent writes. One that only repeats the last is a repair, since somebody must have undone that.
pub struct Contention {
    writes: HashMap<ReportKey, LastWrite>,
    swept_at: Instant,
}

impl Contention {
    pub fn new() -> Self {
        Self { writes: HashMap::new(), swept_at: Instant::now() }
    }

    /// When a report that keeps being overwritten may next be written.
    pub fn not_before(&self, key: &ReportKey) -> Option<Instant> {
        self.writes.get(key).filter(|last| last.repairs >= FREE_REPAIRS).map(|last| last.at + PAUSE)
    }

    /// Notes a write. Returns whether it was one repair too many.
    pub fn wrote(&mut self, key: &ReportKey, content: Content) -> bool {
        let now = Instant::now();
        if now - self.swept_at > MEMORY {
            self.writes.retain(|_, last| now - last.at < MEMORY);
            self.swept_at = now;
        }
        let Some(last) = self.writes.get_mut(key) else {
            self.writes.insert(key.clone(), LastWrite { content, at: now, repairs: 0, repaired_at: now });
            return false;
        };
        if now - last.repaired_at > MEMORY {
            last.repairs = 0;
        }
        let is_repair = last.content == content;
        if is_repair {
            last.repairs += 1;
            last.repaired_at = now;
        }
        last.content = content;
        last.at = now;
        is_repair && last.repairs >= FREE_REPAIRS
    }
}
