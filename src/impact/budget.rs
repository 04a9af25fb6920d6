//! A bound for whoever predicts each of many deletions by itself.

use crate::index::Index;

/// Nested managers reach the same objects again, and in a ring each reaches all.
const PER_OBJECT: usize = 8;
const AT_LEAST: usize = 10_000;

/// How many more objects may be predicted.
pub struct PredictionBudget(usize);

impl PredictionBudget {
    pub fn of(index: &Index) -> Self {
        Self(AT_LEAST + PER_OBJECT * index.live_objects())
    }

    pub fn is_spent(&self) -> bool {
        self.0 == 0
    }

    pub fn spend(&mut self, objects: usize) {
        self.0 = self.0.saturating_sub(objects);
    }
}
