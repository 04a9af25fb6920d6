//! Rules on requests in the controller's loop, and has what each ruling rests on read live.

use std::time::Duration;

use futures::{FutureExt, StreamExt, future::LocalBoxFuture, stream::FuturesUnordered};
use tokio::{
    sync::{mpsc, oneshot},
    time::sleep,
};

use super::{
    evidence::{Evidence, EvidenceReader},
    message::NoRuling,
    status::GuardStatus,
};
use crate::{
    impact::guard::{Attempt, Ruling, Verdict, rule},
    index::Index,
    model::{ClusterKind, Gap, kinds},
    source::live::{LiveReader, Plan},
    verdict::FindingCache,
};

/// After a failed read, or at a gap that could hide lost data. It doubles each time.
const FIRST_PAUSE: Duration = Duration::from_millis(50);
const MAX_RETRIES: u32 = 4;

pub type Answer = Result<Ruling, NoRuling>;

pub struct RulingRequest {
    pub attempt: Attempt,
    pub reply: oneshot::Sender<Answer>,
}

/// A request that is yet to be answered, with what has been read for it.
struct OpenRequest {
    ruling_request: RulingRequest,
    evidence: Evidence,
    retries: u32,
}

/// Something that a reviewer was waiting for: a request that is due for a ruling, or else room for more reads.
pub struct ReviewerEvent(Option<OpenRequest>);

pub struct Reviewer {
    inquiries: mpsc::Receiver<RulingRequest>,
    reader: EvidenceReader,
    status: GuardStatus,
    waiting: FuturesUnordered<LocalBoxFuture<'static, OpenRequest>>,
}

impl From<RulingRequest> for OpenRequest {
    fn from(ruling_request: RulingRequest) -> Self {
        Self { ruling_request, evidence: Evidence::default(), retries: 0 }
    }
}

impl Reviewer {
    pub(super) fn new(inquiries: mpsc::Receiver<RulingRequest>, reader: LiveReader, status: GuardStatus) -> Self {
        Self { inquiries, reader: EvidenceReader::new(reader), status, waiting: FuturesUnordered::new() }
    }

    /// Call it whenever the index has changed, once the first look is done.
    pub fn follow(&self, index: &Index) {
        let namespaces = index.evidence_status(&ClusterKind::local(&kinds::NAMESPACE), "");
        self.status.set_view(!namespaces.gap().is_some_and(Gap::is_passing));
    }

    /// Whether somebody is waiting for it.
    pub fn is_busy(&self) -> bool {
        !self.waiting.is_empty() || !self.inquiries.is_empty()
    }

    pub async fn next(&mut self) -> ReviewerEvent {
        ReviewerEvent(tokio::select! {
            Some(ruling_request) = self.inquiries.recv() => Some(ruling_request.into()),
            Some(open) = self.waiting.next() => Some(open),
            () = self.reader.until_more_can_be_sent() => None,
        })
    }

    /// Rules on all that is due, and then sends their reads together.
    pub fn handle(&mut self, ReviewerEvent(first): ReviewerEvent, index: &mut Index, findings: &mut FindingCache) {
        let mut due = Vec::from_iter(first);
        while let Some(Some(open)) = self.waiting.next().now_or_never() {
            due.push(open);
        }
        while let Ok(ruling_request) = self.inquiries.try_recv() {
            due.push(ruling_request.into());
        }
        for open in due.into_iter().filter(|open| !open.ruling_request.reply.is_closed()) {
            self.advance(open, index, findings);
        }
        self.reader.send(index);
    }

    /// The ruling is made anew with each answer, until it rests only on what has been read.
    fn advance(&mut self, mut open: OpenRequest, index: &mut Index, findings: &mut FindingCache) {
        let corrections = open.evidence.corrections_to(index);
        let ruling = rule(index, findings, &open.ruling_request.attempt, corrections);
        let Plan(mut reads) = Plan::for_ruling(index, &ruling.basis);
        let may_retry = open.retries < MAX_RETRIES;
        if let Some(error) = open.evidence.take_failure(&reads) {
            if may_retry && (error.is_passing() || error.is_outage()) {
                return self.retry(open, error.retry_after());
            }
            // Such a request passes whatever it takes, and the index's word will do for the record.
            let is_waived = open.ruling_request.attempt.allowed_because(&index.settings).is_some();
            return open.answer(if is_waived { Ok(ruling) } else { Err(NoRuling::ReadFailed(error)) });
        }
        reads.retain(|read| !open.evidence.has(read));
        if !reads.is_empty() {
            let reading = self.reader.ask(reads).map(|more| {
                open.evidence.extend(more);
                open
            });
            return self.waiting.push(reading.boxed_local());
        }
        // A new CRD, for one, takes a moment to be discovered.
        let is_held_up = ruling.verdict == Verdict::Unchecked { may_lose_data: true };
        if may_retry && is_held_up && open.ruling_request.attempt.is_irreversible {
            return self.retry(open, Duration::ZERO);
        }
        open.answer(Ok(ruling));
    }

    fn retry(&mut self, mut open: OpenRequest, at_least: Duration) {
        let pause = at_least.max(FIRST_PAUSE * 2_u32.pow(open.retries));
        open.retries += 1;
        self.waiting.push(sleep(pause).map(|()| open).boxed_local());
    }
}

impl OpenRequest {
    fn answer(self, answer: Answer) {
        drop(self.ruling_request.reply.send(answer));
    }
}
