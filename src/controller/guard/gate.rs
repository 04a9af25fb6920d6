//! Answers one review: at once where it can, and otherwise with the reviewer's ruling, if that comes in time.

use std::{sync::Arc, thread::Thread, time::Duration};

use serde_json::Value;
use tokio::{
    sync::{mpsc, oneshot},
    time::timeout,
};

use super::{
    announcer::Notice,
    message::{self, Lapse},
    options::Mode,
    review::Review,
    reviewer::{Answer, Inquiry},
    status::{Decision, GuardStatus},
};
use crate::{
    impact::guard::{Attempt, Refusal},
    model::{Interests, Settings, text::printable},
};

/// The API server waits for three seconds, and then lets the request through without a word.
const DEADLINE: Duration = Duration::from_secs(2);

pub struct Gatekeeper {
    pub mode: Mode,
    pub settings: Arc<Settings>,
    pub interests: Arc<Interests>,
    pub status: GuardStatus,
    pub inquiries: mpsc::Sender<Inquiry>,
    pub notices: mpsc::Sender<Notice>,
    /// The controller's, which may be napping.
    pub reviewers_thread: Thread,
}

impl Gatekeeper {
    pub async fn answer(&self, review: &Review<'_>) -> (Decision, Value) {
        let allowed = || (Decision::Allowed, review.allow(&[]));
        let unchecked = |lapse: Lapse| (Decision::Unchecked, review.allow(&[lapse.warning()]));
        if !review.is_deletion() {
            return allowed();
        }
        let Some(attempt) = review.attempt(&self.interests, &self.settings) else {
            return unchecked(Lapse::Undecodable);
        };
        if attempt.needs_no_ruling(&self.settings) {
            return allowed();
        }
        match self.ask(attempt.clone()).await {
            Ok(None) => allowed(),
            Ok(Some(refusal)) => self.refuse(review, &attempt, &refusal),
            Err(lapse) => {
                tracing::warn!(object = %attempt.object.id, cause = lapse.cause(), "let a deletion through unchecked");
                unchecked(lapse)
            }
        }
    }

    async fn ask(&self, attempt: Attempt) -> Answer {
        if !self.status.is_warm() {
            return Err(Lapse::Cold);
        }
        let (reply, answer) = oneshot::channel();
        let asking = async {
            self.inquiries.send(Inquiry { attempt, reply }).await.ok()?;
            self.reviewers_thread.unpark();
            answer.await.ok()
        };
        timeout(DEADLINE, asking).await.ok().flatten().unwrap_or(Err(Lapse::Late))
    }

    fn refuse(&self, review: &Review, attempt: &Attempt, refusal: &Refusal) -> (Decision, Value) {
        let lines = message::refusal(self.mode, &review.resource(), attempt, refusal);
        let (decision, response) = match self.mode {
            Mode::Deny => (Decision::Refused, review.refuse(&lines)),
            Mode::Audit => (Decision::WouldRefuse, review.allow(&lines)),
        };
        let (id, user, dry_run) = (&attempt.object.id, printable(&attempt.user), review.is_dry_run());
        let harm = message::harm(refusal);
        tracing::warn!(object = %id, %user, decision = <&str>::from(decision), dry_run, harm, "deletion refused");
        if !dry_run {
            // If the queue is full, the rate limit would drop it too.
            drop(self.notices.try_send(Notice {
                target: id.clone(),
                uid: attempt.object.facts.uid.clone(),
                api_version: review.kind.api_version(),
                note: format!("{}\nAsked by {user}", lines.join("\n")),
            }));
        }
        (decision, response)
    }
}
