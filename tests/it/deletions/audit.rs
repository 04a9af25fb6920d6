//! The guard's word under `audit`, against the files that a deletion really erased.

use serde_json::Value;

use super::Answer;

#[derive(Debug, Default)]
pub struct Audit {
    /// Deletions that erased a file. Each began with a would-be refusal.
    erasing: usize,
    /// Those that would have been refused for DataLoss and erased nothing. Each was predicted to hang, or might.
    refused_in_vain: usize,
    /// Those that erased nothing, and wouldn't have been refused for DataLoss.
    harmless: usize,
    pub mistakes: Vec<String>,
}

impl Audit {
    /// `refusals` are the log lines about one estate since its last deletion.
    pub fn note(&mut self, asked: &str, answer: &Answer, refusals: &[&Value], has_erased: bool) {
        let is_refused = refusals.iter().any(|line| line["harm"].as_str().unwrap().contains("DataLoss"));
        match (has_erased, is_refused) {
            (true, true) => self.erasing += 1,
            (false, false) => self.harmless += 1,
            (false, true) if answer.may_hang() => self.refused_in_vain += 1,
            (false, true) => self.mistakes.push(format!("{asked} erased nothing, but the guard said {refusals:?}")),
            (true, false) => self.mistakes.push(format!("{asked} erased a file without a word from the guard")),
        }
    }
}
