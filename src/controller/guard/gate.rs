//! Answers one review: at once where it can, and otherwise by the reviewer's ruling. Without one in time, it refuses what
//! can't be undone, and allows the rest.

use std::{sync::Arc, time::Duration};

use serde_json::Value;
use tokio::{
    sync::{mpsc, oneshot},
    time::{Instant, timeout_at},
};

use super::{
    announcer::Notice,
    message::{self, NoRuling, RefusalCause},
    options::Mode,
    records::{Record, Records},
    review::Review,
    reviewer::{Answer, RulingRequest},
    status::{Decision, GuardStatus},
};
use crate::{
    controller::metrics::Instruments,
    impact::guard::{AllowedBecause, Attempt, Loss, Ruling, Verdict},
    model::{Interests, Settings, kinds, text::printable},
};

pub struct ReviewHandler {
    pub mode: Mode,
    pub fails_open: bool,
    pub settings: Arc<Settings>,
    pub interests: Arc<Interests>,
    pub status: GuardStatus,
    pub instruments: Instruments,
    pub records: Records,
    pub inquiries: mpsc::Sender<RulingRequest>,
    pub notices: mpsc::Sender<Notice>,
}

/// When each part of an answer must be done.
#[derive(Clone, Copy)]
pub struct Deadlines {
    ruling: Instant,
    /// For reading and writing records, which comes after the ruling.
    answer: Instant,
}

impl Deadlines {
    /// `patience` is how long the API server waits.
    pub fn starting_now(patience: Duration) -> Self {
        let now = Instant::now();
        Self { ruling: now + patience * 2 / 3, answer: now + patience * 9 / 10 }
    }
}

/// One request, decoded.
struct Request<'a> {
    review: &'a Review<'a>,
    attempt: &'a Attempt,
    deadlines: Deadlines,
}

type Response = (Decision, Value);

impl ReviewHandler {
    pub async fn answer(&self, review: &Review<'_>, deadlines: Deadlines) -> Response {
        if !review.is_deletion() {
            return (Decision::Allowed, review.allow(&[]));
        }
        let Some(attempt) = &review.attempt(&self.interests, &self.settings) else {
            return self.undecodable(review);
        };
        if attempt.needs_no_ruling() {
            return (Decision::Allowed, review.allow(&[]));
        }
        let request = Request { review, attempt, deadlines };
        let answer = timeout_at(deadlines.ruling, self.ask(attempt.clone())).await.unwrap_or(Err(NoRuling::Late));
        match (answer, attempt.allowed_because(&self.settings)) {
            (Ok(ruling), _) => self.carry_out(&request, ruling).await,
            (Err(_), Some(allowed_because)) => self.waive(&request, &allowed_because, None).await,
            (Err(lapse), None) => self.without_a_ruling(&request, lapse, None).await,
        }
    }

    async fn ask(&self, attempt: Attempt) -> Answer {
        if !self.status.has_looked() {
            return Err(NoRuling::Cold);
        }
        let (reply, answer) = oneshot::channel();
        self.inquiries.send(RulingRequest { attempt, reply }).await.map_err(|_| NoRuling::Late)?;
        answer.await.unwrap_or(Err(NoRuling::Late))
    }

    async fn carry_out(&self, request: &Request<'_>, ruling: Ruling) -> Response {
        let objects = matches!(ruling.verdict, Verdict::Refuse(_) | Verdict::Unchecked { may_lose_data: true });
        if objects && let Some(cascade) = &ruling.cascade {
            let permit = self.records.satisfy(|recorded| cascade.permit_uids.iter().any(|uid| recorded.contains(uid)));
            match timeout_at(request.deadlines.answer, permit).await {
                Ok(Ok(true)) => return self.waive(request, &AllowedBecause::Recorded, Some(&ruling)).await,
                Ok(Ok(false)) => {}
                Ok(Err(error)) => {
                    return self.without_a_ruling(request, NoRuling::NoRecords(error), Some(&ruling)).await;
                }
                Err(_) => return self.without_a_ruling(request, NoRuling::Late, Some(&ruling)).await,
            }
        }
        match &ruling.verdict {
            Verdict::Allow => (Decision::Allowed, request.review.allow(&[])),
            Verdict::AllowKnowingly(allowed_because) => self.waive(request, allowed_because, Some(&ruling)).await,
            Verdict::Unchecked { may_lose_data: true } => {
                self.without_a_ruling(request, NoRuling::Gap, Some(&ruling)).await
            }
            Verdict::Unchecked { may_lose_data: false } => unchecked(request, &NoRuling::Gap),
            Verdict::Refuse(counts) => self.refuse(request, &RefusalCause::RefusedFlags(counts), Some(&ruling)),
        }
    }

    fn fails_closed(&self, is_irreversible: bool) -> bool {
        is_irreversible && self.mode == Mode::Deny && !self.fails_open
    }

    fn undecodable(&self, review: &Review) -> Response {
        if self.fails_closed(review.is_irreversible()) {
            (Decision::FailedClosed, review.refuse(&[message::undecodable()]))
        } else {
            (Decision::Unchecked, review.allow(&[NoRuling::Undecodable.warning()]))
        }
    }

    async fn without_a_ruling(&self, request: &Request<'_>, lapse: NoRuling, ruling: Option<&Ruling>) -> Response {
        let own_namespace = self.records.own_namespace().await.unwrap_or_default();
        let passes = request.attempt.passes_without_a_ruling(&self.settings, &own_namespace);
        if self.fails_closed(request.attempt.is_irreversible) && !passes {
            self.refuse(request, &RefusalCause::NoRuling(lapse), ruling)
        } else {
            unchecked(request, &lapse)
        }
    }

    fn refuse(
        &self,
        Request { review, attempt, .. }: &Request,
        objection: &RefusalCause,
        ruling: Option<&Ruling>,
    ) -> Response {
        let lines = message::refusal(self.mode, &review.target(attempt), attempt.propagation(), objection, ruling);
        let (decision, response) = match (self.mode, objection) {
            (Mode::Deny, RefusalCause::RefusedFlags(_)) => (Decision::Refused, review.refuse(&lines)),
            (Mode::Deny, RefusalCause::NoRuling(_)) => (Decision::FailedClosed, review.refuse(&lines)),
            (Mode::Audit, _) => (Decision::WouldRefuse, review.allow(&lines)),
        };
        let id = &attempt.object.id;
        let user = printable(&attempt.requester.name);
        let dry_run = review.is_dry_run();
        let harm = objection.harm();
        tracing::warn!(object = %id, %user, decision = <&str>::from(decision), dry_run, harm, "deletion refused");
        if !dry_run {
            // If the queue is full, the rate limit would drop it too.
            drop(self.notices.try_send(Notice {
                target: id.clone(),
                regarding: review.reference(attempt),
                note: format!("Asked by {user}\n{}", lines.join("\n")),
            }));
        }
        (decision, response)
    }

    /// Lets data go, once that is on record. Nobody is locked in, so it does so without a record too.
    async fn waive(
        &self,
        request: &Request<'_>,
        allowed_because: &AllowedBecause,
        ruling: Option<&Ruling>,
    ) -> Response {
        let mut warnings = Vec::new();
        if !request.review.is_dry_run() {
            let recording = timeout_at(request.deadlines.answer, self.record(request, allowed_because, ruling)).await;
            if let Err(error) = recording.unwrap_or_else(|late| Err(late.into())) {
                self.instruments.count_error("event");
                let error = printable(&error.to_string()).into_owned();
                tracing::warn!(object = %request.attempt.object.id, error, "can't record an allowed deletion");
                warnings.push(message::UNRECORDED.into());
            }
        }
        (Decision::Allowed, request.review.allow(&warnings))
    }

    async fn record(
        &self,
        request: &Request<'_>,
        allowed_because: &AllowedBecause,
        ruling: Option<&Ruling>,
    ) -> anyhow::Result<()> {
        let Request { review, attempt, .. } = request;
        let loss = ruling.map(|ruling| &ruling.loss);
        if let Some(Ruling { cascade: Some(_), loss: Loss { uids, .. }, .. }) = ruling
            && self.records.satisfy(|recorded| uids.iter().all(|uid| recorded.contains(uid))).await.unwrap_or_default()
        {
            // The record of the deletion that it continues says it all.
            return Ok(());
        }
        let id = &attempt.object.id;
        let user = printable(&attempt.requester.name);
        let why = message::why_it_passed(allowed_because);
        let data = message::lost_data(loss);
        tracing::warn!(object = %id, %user, why, data, "deletion allowed");
        let own_uid = &attempt.object.facts.uid;
        let others = loss.iter().flat_map(|loss| &loss.uids).filter(|uid| *uid != own_uid);
        let record = Record {
            target: review.reference(attempt),
            note: format!(
                "Asked by {user}\nkube-ownership allowed the deletion of {id}: {why}.\nThe data that goes: {data}"
            ),
            uids: [own_uid].into_iter().chain(others).map(ToString::to_string).collect(),
            is_permit: ![&*kinds::VOLUME_CLAIM, &*kinds::VOLUME].contains(&id.kind()),
        };
        self.records.write(record).await
    }
}

fn unchecked(request: &Request, lapse: &NoRuling) -> Response {
    tracing::warn!(object = %request.attempt.object.id, cause = %lapse, "let a deletion through unchecked");
    (Decision::Unchecked, request.review.allow(&[lapse.warning()]))
}
